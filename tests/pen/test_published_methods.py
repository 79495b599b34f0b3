from dataclasses import replace

import numpy as np
import pytest

from inkaudit.models.pen.dtw import warped_cost
from inkaudit.models.pen.local_features import FEATURE_COUNT, local_features
from inkaudit.models.pen.motion import motion_of
from inkaudit.models.pen.stability import StabilityRegions, genuine_margin, lone_similarity, similar_runs
from inkaudit.models.pen.strokes import cut_strokes
from inkaudit.schemas.records import PenTrace


def zigzag(corners, ms_each=200):
    """Straight strokes between corners, slowing into each as a hand does."""
    phase = np.linspace(0, len(corners) - 1, 20 * (len(corners) - 1) + 1)
    eased = phase - np.sin(2 * np.pi * phase) / (2 * np.pi)
    x, y = (np.interp(eased, np.arange(len(corners)), axis).astype(np.float32) for axis in np.transpose(corners))
    return cut_strokes(motion_of(PenTrace(x, y, np.zeros(len(x), np.int32), np.float32(phase * ms_each))))


CORNERS = [(0, 0), (1, 4), (2, 1), (3, 3.5), (4.5, -1), (5, 2), (7, 0)]


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (7, 4), (6, 9)])
def test_warping_equals_the_textbook_recurrence(shape):
    costs = np.random.default_rng(1).random(shape)
    total = np.full((shape[0] + 1, shape[1] + 1), np.inf)
    total[0, 0] = 0
    for (i, j), cost in np.ndenumerate(costs):
        total[i + 1, j + 1] = min(total[i, j + 1] + cost, total[i, j] + 2 * cost, total[i + 1, j] + cost)
    assert warped_cost(costs) == pytest.approx(total[-1, -1] / sum(shape))


def test_all_34_local_features_vary_on_a_pad_with_every_channel(signed):
    wave = np.sin(signed.specimen.time_ms / 300)
    features = local_features(motion_of(replace(signed.specimen, azimuth=(20 * wave) % 360, altitude=50 + wave)))
    assert features.shape[1] == FEATURE_COUNT == 34
    assert features.std(axis=0) == pytest.approx(1, abs=0.01)


def test_strokes_are_cut_at_corners():
    assert zigzag(CORNERS).duration_ms == pytest.approx([200] * 6, abs=30)


def test_a_slow_copy_matches_in_shape_but_not_in_time():
    first, second, slow = zigzag(CORNERS), zigzag(CORNERS, 220), zigzag(CORNERS, 400)
    regions = StabilityRegions.between(first, second, similar_runs(first, second))

    def ratios(questioned):
        return np.array(
            regions.ratios(questioned, [similar_runs(each, questioned) for each in (first, second)])
        ).tolist()

    assert ratios(zigzag(CORNERS, 210)) == [[1, 1], [1, 1]]
    assert ratios(slow) == [[1, 1], [0, 0]]
    assert lone_similarity(first, slow) < 0.1 < 0.8 < lone_similarity(first, second)


def test_the_circles_decide_inside_one_and_outside_both():
    points = np.array([[0.9, 0.9], [0.1, 0.1], [1.0, 0.1], [0.0, 0.95]])
    margin = genuine_margin(points, genuine=np.array([[0.6, 0.6]]), forged=np.array([[0.4, 0.4]]))
    assert (margin > 0).tolist() == [True, False, True, False]
