import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pen_files import WRITERS

from inkaudit.models.metrics import equal_error_rate
from inkaudit.models.pen import MATCHER_NAMES, PenMatcher
from inkaudit.models.pen.alignment import DIFFERS, MATCHES, MISTIMED
from inkaudit.models.pen.draw import draw_trace, point_pixels
from inkaudit.models.pen.training.corpus import load_writers
from inkaudit.models.pen.training.devices import on_grid, resampled
from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.policy import DEFAULT_ACCEPT, DEFAULT_REJECT
from inkaudit.schemas.records import PenTrace
from inkaudit.transforms.read.pen import read_trace


def untimed(trace):
    return replace(trace, time_ms=None)


def test_the_default_tells_the_signer_from_a_forger_and_a_stranger(matcher, signed):
    genuine, forged, other = (
        matcher.compare(t, [signed.specimen]) for t in (signed.genuine, signed.forged, signed.other)
    )
    assert genuine.score >= DEFAULT_ACCEPT
    assert max(forged.score, other.score) < DEFAULT_REJECT
    assert (genuine.method, genuine.pen_score) == ("pen", genuine.score)
    assert not (genuine.copied or forged.copied or other.copied)


@pytest.mark.parametrize("method", MATCHER_NAMES)
def test_each_matcher_prefers_the_signer_whichever_way_y_runs(matcher, signed, method):
    def score(questioned, specimen=signed.specimen):
        return matcher.compare(questioned, [specimen], method).score

    genuine = score(signed.genuine)
    assert genuine > max(score(signed.forged), score(signed.other))
    other_pad = replace(signed.specimen, x=signed.specimen.x * 64, y=signed.specimen.y * -64)
    assert score(signed.genuine, other_pad) == pytest.approx(genuine, abs=0.01)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_format_does_not_change_the_score(matcher, signed, write):
    expected = matcher.compare(signed.genuine, [signed.specimen]).score
    assert matcher.compare(read_trace(write(signed.genuine)), [signed.specimen]).score == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("step_ms", [4, 20])
def test_another_rate_and_no_pressure_keep_the_decisions(matcher, signed, step_ms):
    genuine, forged = (resampled(replace(t, pressure=None), step_ms) for t in (signed.genuine, signed.forged))
    assert matcher.compare(genuine, [signed.specimen]).score >= DEFAULT_ACCEPT
    assert matcher.compare(forged, [signed.specimen]).score < DEFAULT_REJECT


def test_without_timing_the_paths_are_compared(matcher, signed):
    genuine, other = (matcher.compare(untimed(trace), [signed.specimen]) for trace in (signed.genuine, signed.other))
    assert genuine.method == other.method == "pen_shape"
    assert other.score < DEFAULT_REJECT < genuine.score
    assert MISTIMED not in other.saliency


def test_shape_alone_is_never_accepted(matcher, signed):
    assert 0.5 < matcher.compare(untimed(signed.specimen), [signed.specimen] * 3).score < DEFAULT_ACCEPT


def test_the_best_timed_specimen_is_named(matcher, signed):
    comparison = matcher.compare(signed.genuine, [untimed(signed.specimen), signed.other, signed.specimen])
    assert (comparison.specimen, comparison.method) == (2, "pen")
    assert comparison.score >= DEFAULT_ACCEPT


REPLAYS = {
    "exact": lambda t: t,
    "stretched and mirrored": lambda t: replace(t, x=t.x * 1.4 + 50, y=t.y * -0.8),
    "turned": lambda t: replace(t, x=t.x * 0.94 - t.y * 0.34, y=t.x * 0.34 + t.y * 0.94),
    "retimed": lambda t: replace(t, time_ms=t.time_ms**1.05),
    "untimed": untimed,
    "on a slow, coarse pad": lambda t: on_grid(resampled(t, 16.7), 500),
}


@pytest.mark.parametrize("change", REPLAYS.values(), ids=REPLAYS)
def test_a_replay_is_a_copy(matcher, signed, change):
    comparison = matcher.compare(change(signed.specimen), [signed.genuine, untimed(signed.specimen)])
    assert (comparison.copied, comparison.specimen) == (True, 1)


def test_the_right_shape_is_not_enough(matcher, signed):
    trace, half = signed.genuine, slice(len(signed.genuine.x) // 3)
    part = PenTrace(trace.x[half], trace.y[half], trace.stroke[half], trace.time_ms[half], trace.pressure[half])
    for spoiled in (part, *(replace(trace, time_ms=trace.time_ms * factor) for factor in (0.1, 0.3, 3, 30))):
        assert matcher.compare(spoiled, [signed.specimen]).score < 0.5


def test_saliency_marks_the_part_that_was_slow_and_the_strokes_that_differ(matcher, signed):
    trace = signed.genuine
    middle = len(trace.x) // 2
    slow_end = replace(trace, time_ms=trace.time_ms + 1.5 * (trace.time_ms - trace.time_ms[middle]).clip(0))
    saliency = matcher.compare(slow_end, [signed.specimen]).saliency
    assert saliency.shape == trace.x.shape
    assert np.mean(saliency[:middle] == MATCHES) > 0.7
    assert np.mean(saliency[middle:] == MISTIMED) > 0.7
    assert np.mean(matcher.compare(signed.other, [signed.specimen]).saliency == DIFFERS) > 0.5


def test_each_point_lies_on_its_drawing(signed):
    columns, rows = np.rint(point_pixels(signed.specimen)).astype(int).T
    assert draw_trace(signed.specimen).strokes[rows, columns].all()


POINTS = st.tuples(st.sampled_from([0, 1, 2, 900, 1e12]), st.integers(0, 3), st.booleans(), st.integers(-20, 900))


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(points=st.lists(POINTS, min_size=2, max_size=9), timed=st.booleans(), method=st.sampled_from(MATCHER_NAMES))
def test_scribbles_get_a_score_and_the_default_accepts_none(matcher, signed, points, timed, method):
    x, y, lifts, waits = np.array(points, np.float32).T
    scribble = PenTrace(x, y, np.cumsum(lifts).astype(np.int32), np.cumsum(waits) if timed else None, y)
    assert draw_trace(scribble).strokes.any()
    assert matcher.compare(scribble, [signed.specimen]).score < DEFAULT_ACCEPT
    assert 0 <= matcher.compare(scribble, [scribble, scribble], method).score <= 1


def test_a_wrong_name_or_a_folder_without_weights_is_a_usage_error(matcher, signed, tmp_path):
    with pytest.raises(UsageError, match="Choose from fusion"):
        matcher.compare(signed.genuine, [signed.specimen], "best")
    with pytest.raises(UsageError, match=r"pen_timed\.json"):
        PenMatcher(tmp_path).compare(signed.genuine, [signed.specimen])


def test_serving_imports_no_training_library():
    code = "import sys, inkaudit.models.pen.matcher; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "scipy", "hmmlearn", "keras", "numba"} & set(loaded)


def test_accuracy_on_real_writers_never_trained_on(matcher, shared_data):
    writers = load_writers(shared_data / "pen", ["test"], "susig_visual")[::2]
    genuine, forged = (
        [matcher.compare(trace, w.genuine[:1]) for w in writers for trace in getattr(w, kind)[1::3]]
        for kind in ("genuine", "forged")
    )
    assert equal_error_rate([each.score for each in genuine], [each.score for each in forged]) < 0.06
    assert not any(each.copied for each in genuine)
