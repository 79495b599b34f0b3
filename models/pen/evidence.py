"""What the fusion sees of an aligned pair: a summary of the whole, and a row for each of 64 places along it."""

from typing import NamedTuple

import numpy as np

from ...schemas.records import Floats
from .alignment import COLUMN, Alignment
from .global_features import COMPLEXITY, global_features
from .motion import Series, affine_fit, derivative, lengths, smoothed, transformed

PLACES = 64

_VECTORS = COLUMN["turning"]  # the columns before it are pairs of x and y
_UNSIGNED = COLUMN["speed"]  # from here on, a mirror changes nothing
_CORRELATED = [COLUMN[name] for name in ("speed", "pressure", "pressing harder")]


class Evidence(NamedTuple):
    summary: Floats
    places: Floats


def evidence_of(alignment: Alignment) -> Evidence:
    known, unknown = alignment.specimen, alignment.questioned
    gaps = np.abs(unknown.channels - known.channels)
    on_paper = known.channels[:, COLUMN["down"]] * unknown.channels[:, COLUMN["down"]] + 1e-3
    on_paper /= on_paper.sum()
    slowness = np.column_stack([_slowness(alignment, sigma) for sigma in (2.0, 6.0)])
    cost = smoothed(alignment.cost, 3.0)
    summary = [
        _channel_distances(gaps),
        _cost_levels(cost),
        _warp(alignment, slowness, on_paper),
        _misfit(alignment),
        _decorrelation(known.channels[:, _CORRELATED], unknown.channels[:, _CORRELATED], on_paper),
        _wholes(alignment),
    ]
    at = np.linspace(0, len(cost) - 1, PLACES).round().astype(int)
    here, there = known.channels[at], unknown.channels[at]
    context = [(there - here)[:, _UNSIGNED:], here[:, _UNSIGNED:], np.abs(here[:, 2:_UNSIGNED])]
    places = [gaps[at], *context, slowness[at], np.abs(slowness[at]), cost[at], np.linspace(-1, 1, PLACES)]
    return Evidence(np.concatenate(summary).astype(np.float32), np.column_stack(places).astype(np.float32))


def _slowness(alignment: Alignment, sigma: float) -> Series:
    """The log of how much longer the questioned pen took than the specimen's, around each step."""
    known, unknown = (
        (smoothed(derivative(side.frames.astype(np.float64)), sigma) + 0.1) * side.motion.step_ms
        for side in (alignment.specimen, alignment.questioned)
    )
    return np.log(unknown / known)


def _channel_distances(gaps: Series) -> Series:
    vectors = lengths(gaps[:, :_VECTORS].reshape(len(gaps), -1, 2))
    return np.log(np.concatenate([vectors.mean(axis=0), gaps[:, _VECTORS:].mean(axis=0)]) + 0.02)


def _cost_levels(cost: Series) -> Series:
    """Overall, in the best third and in the worst eighth: even a genuine signature has a stroke that strays."""
    ordered = np.sort(cost)
    return np.log(np.array([cost.mean(), ordered[: len(cost) // 3].mean(), ordered[-len(cost) // 8 :].mean()]) + 0.02)


def _warp(alignment: Alignment, slowness: Series, on_paper: Series) -> Series:
    """How far time had to be bent: as a whole, and from place to place."""
    i, j = alignment.specimen.frames, alignment.questioned.frames
    overall = on_paper @ slowness
    bends = [[np.abs(i / i[-1] - j / j[-1]).mean()], on_paper @ np.abs(slowness), on_paper @ np.abs(slowness - overall)]
    detours = [len(i) / (max(i[-1], j[-1]) + 1), len(i) / (i[-1] + j[-1] + 2)]
    return np.concatenate([np.log(np.concatenate(bends) + 0.01), detours, [overall[-1], abs(overall[-1])]])


def _misfit(alignment: Alignment) -> Series:
    """What is left of the difference in place and in velocity once slant, turn and proportions are allowed for."""
    sides = (alignment.specimen, alignment.questioned)
    here, there = (side.channels[:, :2] for side in sides)
    moving, moved = (side.motion.velocity[side.frames] for side in sides)
    fit = affine_fit(here, there)
    place = lengths(transformed(here, fit) - there).mean()
    velocity = lengths(transformed(moving, affine_fit(moving, moved)) - moved).mean() / (lengths(moved).mean() + 1e-9)
    return np.log(np.array([place, np.linalg.norm(fit[:2] - np.eye(2)), velocity]) + 0.02)


def _decorrelation(first: Series, second: Series, weights: Series) -> Series:
    first, second = first - weights @ first, second - weights @ second
    return np.log(1.02 - weights @ (first * second) / np.sqrt((weights @ first**2) * (weights @ second**2) + 1e-9))


def _wholes(alignment: Alignment) -> Series:
    """Global features: their differences, and the specimen's own, as a simple signature is easier to copy."""
    known, unknown = (
        np.append(global_features(side.motion), _pressure_activity(side.motion.pressure))
        for side in (alignment.specimen, alignment.questioned)
    )
    has_pressure = alignment.specimen.motion.pressure is not None
    return np.concatenate([unknown - known, np.abs(unknown - known), known[COMPLEXITY], [has_pressure]])


def _pressure_activity(pressure: Series | None) -> float:
    return 0.0 if pressure is None else float(np.log(np.abs(derivative(pressure)).mean() + 0.01))
