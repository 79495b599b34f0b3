import contextlib
import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pen_files import WRITERS

from inkaudit.models.pen.motion import unit_points
from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.records import PenTrace
from inkaudit.transforms.read.pen import HEAD_BYTES, MAX_BYTES, is_pen_file, read_trace
from inkaudit.transforms.read.pen.points import MAX_POINTS, MAX_STROKES


def ink(body, channels=""):
    form = f"<traceFormat>{channels}</traceFormat>" if channels else ""
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{form}{body}</ink>'.encode()


XY = '<channel name="X"/><channel name="Y"/>'


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_gives_back_the_trace(write, signed):
    data, original = write(signed.specimen), signed.specimen
    trace = read_trace(data)
    assert is_pen_file(data[:HEAD_BYTES])
    assert np.abs(unit_points(trace) - unit_points(original)).max() < 0.002
    assert np.array_equal(np.diff(trace.stroke) != 0, np.diff(original.stroke) != 0)
    assert np.abs(trace.time_ms - (original.time_ms - original.time_ms[0])).max() <= 1
    assert np.corrcoef(trace.pressure, original.pressure)[0, 1] > 0.999


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["inkml", "signature_pad", "svc", "susig"])
def test_text_may_be_saved_by_a_windows_editor(name, encoding, signed):
    data = WRITERS[name](signed.specimen)
    assert np.array_equal(read_trace(f"\r\n{data.decode()}\r\n\r\n".encode(encoding)).x, read_trace(data).x)


def test_inkml_differences_wildcards_and_packed_values():
    trace = read_trace(ink("""<trace>10 50,'2'-3,"1"0,* *,0-1,!#20 !4e1</trace>"""))
    assert (trace.x + 10).tolist() == [10, 12, 15, 19, 23, 32]
    assert (trace.y + 37).tolist() == [50, 47, 44, 41, 37, 40]
    assert trace.time_ms is None


def test_inkml_units_resolution_and_orientation():
    channels = '<channel name="X" units="cm"/><channel name="Y" orientation="-ve"/><channel name="T" units="s"/>'
    source = f"""<inkSource><traceFormat>{channels}</traceFormat><channelProperties>
        <channelProperty channel="Y" name="resolution" value="100" units="1/mm"/></channelProperties></inkSource>"""
    body = f'<definitions><context xml:id="pad">{source}</context></definitions>'
    trace = read_trace(ink(body + '<traceGroup contextRef="#pad"><trace>0 0 0, 1 1000 0.02</trace></traceGroup>'))
    assert (trace.x.tolist(), trace.y.tolist(), trace.time_ms.tolist()) == ([0, 10], [10, 0], [0, 20])


def test_inkml_clock_from_a_sample_rate_and_offsets():
    context = '<context><inkSource><sampleRate uniform="true" value="200"/></inkSource></context>'
    trace = read_trace(ink(context + '<trace>0 0, 1 1</trace><trace timeOffset="300">2 2, 3 3</trace>'))
    assert trace.time_ms.tolist() == [0, 5, 300, 305]


def test_inkml_hovering_is_not_ink():
    body = '<trace>0 0 T, 1 1 T, 9 9 F, 2 2 T</trace><trace type="penUp">7 7 T, 8 8 T</trace>'
    trace = read_trace(ink(body, XY + '<channel name="S" type="boolean"/>'))
    assert (trace.x.tolist(), trace.stroke.tolist()) == ([0, 1, 2], [0, 0, 1])


def test_channels_that_say_nothing_are_dropped():
    strokes = [[{"x": x, "y": x * x, "time": start, "pressure": 0.5} for x in range(5)] for start in (0, 900)]
    trace = read_trace(json.dumps(strokes).encode())
    assert (trace.time_ms, trace.pressure) == (None, None)


def test_iso_with_a_constant_rate_behind_a_wrapper():
    record = b"SDI\0 10\0\xc0\x80\0\0\x84\xbc\x80\0\0\0\0\3" + struct.pack(">6H", 5, 5, 6, 7, 8, 9)
    assert read_trace(b"a wrapper" + record).time_ms.tolist() == [0, 5, 10]


BOMB = b'<!DOCTYPE ink [<!ENTITY a "1 2,"><!ENTITY b "&a;&a;&a;">]><ink><trace>&b; 3 4</trace></ink>'
MALFORMED = {
    "entities, which are never expanded": BOMB,
    "not well-formed XML": ink("<trace>1 2, 3 4"),
    "trace 2 .* point 2 has 1 values for 2 channels": ink("<trace>1 2</trace><trace>1 2, 3</trace>"),
    "point 1 is not all numbers": ink("<trace>1 two, 3 4</trace>"),
    "no X and Y": ink("<trace>1, 2</trace>", '<channel name="X"/>'),
    "'gone', which it does not define": ink('<trace contextRef="#gone">1 2, 3 4</trace>'),
    "contexts are nested": ink('<context xml:id="a" contextRef="#a"/><trace>1 2, 3 4</trace>'),
    "nested more than 64": ink("<traceGroup>" * 5000 + "</traceGroup>" * 5000),
    "x channel .* out of range": ink("<trace>1e999 2, 3 4</trace>"),
    "context of more than 256": ink("<trace>1 2</trace>", XY * 200),
    "0.02 ms apart": b'[[{"x": 1, "y": 2, "time": 5.0}, {"x": 2, "y": 3, "time": 5.02}]]',
    "single dot": ink("<trace>1 2, 1 2</trace>"),
    "100,000 points": ink("<trace>" + "1 2," * (MAX_POINTS + 1) + "</trace>"),
    "2,000 strokes": ink("<trace>1 2, 3 4</trace>" * (MAX_STROKES + 1)),
    "larger than 16 MB": ink(" " * MAX_BYTES),
    "holds no strokes": b"[]",
    "JSON is malformed": b'[{"points": [{"x": 1,',
    "nested too deeply": b'[{"x":' + b"[" * 200_000,
    'stroke 1 .* "y" is missing': b'[{"points": [{"x": 1}]}]',
    "eraser": b'[{"compositeOperation": "destination-out", "points": []}]',
    "declares 3 points and holds 2": b"3\n1 2 0 0\n3 4 10 1\n",
    "line 3 .* has 3 values, not 4": b"2\n1 2 0 0\n3 4 10\n",
    "line 4 .* not all numbers": b"X, Y, TStamp, Pres., EndPts\nDataSize: 2\n1 2 0 9 0\n1 b 0 9 0\n",
    "cut short": b"SDI\0 10\0\xc0\0\0\0\0\0\0\0\2\0\0",
    "only the 2007 full format": b"SDI\x00020\0" + bytes(40),
    "not a pen file": b"<html><link/></html>",
}


@pytest.mark.parametrize("cause", MALFORMED)
def test_a_malformed_file_is_refused_with_its_cause(cause):
    with pytest.raises(UnreadableError, match=cause):
        read_trace(MALFORMED[cause])


SMALL = PenTrace(
    *np.float32([[0, 1, 2, 4], [3, 1, 0, 2]]), np.int32([0, 0, 1, 1]), *np.float32([[0, 9, 70, 80], [0.1, 0.3, 1, 0.5]])
)
RICH_INKML = ink(
    f"""<definitions><inkSource xml:id="s"><traceFormat>{XY}<intermittentChannels><channel name="F"/>
    </intermittentChannels></traceFormat><sampleRate value="90"/><channelProperty channel="X" name="resolution"
    value="2"/></inkSource><context xml:id="c" inkSourceRef="#s"/></definitions>
    <trace contextRef="#c" timeOffset="4">1 2 ?,'1'#A,"0"-1 5,* *</trace>"""
)
SEEDS = [write(SMALL) for write in WRITERS.values()] + [RICH_INKML]
PIECES = st.binary(max_size=3) | st.sampled_from(
    [b"-", b"nan", b"1e999", b"null", b"[]", b'"', b",", b"\n", b"9" * 400]
)


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 6), PIECES), max_size=3))
def test_damaged_files_give_a_sound_trace_or_a_refusal(data, edits):
    for place, length, piece in edits:
        start = place % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    with contextlib.suppress(UnreadableError):
        trace = read_trace(data)
        for channel in (trace.x, trace.y, trace.time_ms, trace.pressure, trace.azimuth):
            assert channel is None or (channel.shape == trace.stroke.shape and np.isfinite(channel).all())


@pytest.mark.parametrize(
    ("name", "points", "strokes", "duration"),
    [
        ("001_1_1.sig", 174, 1, 1728),
        ("U1S1.TXT", 84, 6, 1212),
        ("iso19794-7/asNEW.sign", 134, 3, 675),
        ("iso19794-7/newA.sign", 148, 3, 745),
        ("signature_pad/face.json", 18, 3, 1815),
        ("inkml/10065.inkml", 281, 12, None),
        ("inkml/journal_output.xml", 7064, 116, None),
        ("inkml/onenote_multiple_contexts.xml", 8748, 555, None),
        ("inkml/word_output.xml", 237, 1, None),
    ],
)
def test_files_from_real_software(shared_data, name, points, strokes, duration):
    trace = read_trace((shared_data / "formats" / "pen" / name).read_bytes())
    assert (len(trace.x), trace.stroke[-1] + 1) == (points, strokes)
    assert (None if trace.time_ms is None else trace.time_ms[-1]) == duration
