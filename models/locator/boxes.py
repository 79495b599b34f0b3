"""Turn the detector's votes into one box for each signature."""

from collections.abc import Sequence

import numpy as np

from ...schemas.records import Floats

_LEAST_LEADER = 0.2
_SAME_SIGNATURE = 0.45  # intersection over union
_PART_OF_SIGNATURE = 0.55  # intersection over the smaller box


def areas(boxes: Floats) -> Floats:
    return np.multiply(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def shared_areas(box: Floats, boxes: Floats) -> Floats:
    sides = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0)
    return sides[:, 0] * sides[:, 1]


def merge_votes(looks: Sequence[tuple[Floats, Floats]]) -> list[tuple[Floats, float]]:
    """Boxes with their confidence, best first, from the boxes and chances of one or more looks at a page.

    A box is the weighted mean of the votes that agree on it; its confidence is each look's best vote, averaged.
    """
    boxes, chances = (np.concatenate(column) for column in zip(*looks, strict=True))
    look_of = np.repeat(np.arange(len(looks)), [len(votes) for _, votes in looks])
    sizes, found = areas(boxes), []
    while chances.max(initial=0) > _LEAST_LEADER:
        leader = int(chances.argmax())
        shared = shared_areas(boxes[leader], boxes)
        weights = chances**2 * (shared >= _SAME_SIGNATURE * (sizes + sizes[leader] - shared))
        spent = shared >= _PART_OF_SIGNATURE * np.minimum(sizes, sizes[leader])
        confidence = sum(chances[spent & (look_of == look)].max(initial=0) for look in range(len(looks))) / len(looks)
        found.append((weights @ boxes / weights.sum(), float(confidence)))
        chances[spent] = 0
    return sorted(found, key=lambda candidate: -candidate[1])
