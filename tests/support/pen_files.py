"""Write a trace as each kind of pad would."""

import json
import struct

import numpy as np


def strokes_of(trace, *columns):
    """For each stroke, a row for each point."""
    return np.split(np.column_stack(columns), np.flatnonzero(np.diff(trace.stroke)) + 1)


def inkml(trace):
    columns = {"X": trace.x, "Y": trace.y, "T": trace.time_ms, "F": trace.pressure}
    present = {name: column for name, column in columns.items() if column is not None}
    channels = "".join(f'<channel name="{name}"/>' for name in present)
    traces = "".join(
        "<trace>" + ", ".join(" ".join(f"{value:.3f}" for value in point) for point in stroke) + "</trace>\n"
        for stroke in strokes_of(trace, *present.values())
    )
    return f'<ink xmlns="http://www.w3.org/2003/InkML"><traceFormat>{channels}</traceFormat>\n{traces}</ink>'.encode()


def signature_pad(trace):
    columns = (trace.x * 4, trace.y * 4, trace.time_ms.astype(float) + 1.7e12, trace.pressure)
    groups = [
        {"penColor": "black", "points": [dict(zip(("x", "y", "time", "pressure"), row, strict=True)) for row in rows]}
        for rows in (stroke.tolist() for stroke in strokes_of(trace, *columns))
    ]
    return json.dumps(groups).encode()


def svc(trace):
    button = np.diff(trace.stroke, prepend=-1) == 0
    angle = np.full(len(button), 500)
    time = trace.time_ms.astype(float) + 31_000_000
    rows = _lines(trace.x * 100, 9000 - trace.y * 100, time, button, angle, angle, 1 + trace.pressure * 1000)
    return f"{len(button)}\r\n{rows}".encode()


def susig(trace):
    ends = np.diff(trace.stroke, append=trace.stroke[-1]) != 0
    rows = _lines(trace.x * 300, trace.y * 300, trace.time_ms, trace.pressure * 255, ends)
    return f"X, Y, TStamp, Pres., EndPts\nDataSize: {len(ends)}\n{rows}".encode()


def iso(trace):
    """Channels X, Y, T, F and S, with a lifted point after each stroke."""
    header = b"SDI\0 10\0" + struct.pack(">H", 0b1100_0001_0110_0000)
    channels = b"\0\0" + struct.pack(">BH", 0x80, (25 << 11) | 1952) + b"\0\0"  # T counts 1000 to the second
    points = []
    for stroke in strokes_of(trace, 32768 + trace.x * 100, 32768 + trace.y * 100, trace.time_ms, trace.pressure * 999):
        rows = np.rint(stroke).astype(int).tolist()
        points += [struct.pack(">4HB", *row, 1) for row in rows] + [struct.pack(">4HB", *rows[-1], 0)]
    return header + channels + b"\0\0" + len(points).to_bytes(3, "big") + b"".join(points)


def _lines(*columns):
    return "".join(" ".join(f"{value:.0f}" for value in row) + "\r\n" for row in np.column_stack(columns))


WRITERS = {"inkml": inkml, "signature_pad": signature_pad, "svc": svc, "susig": susig, "iso": iso}
