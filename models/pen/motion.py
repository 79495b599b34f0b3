"""A trace in a form that no longer depends on the device: even time steps, no units, no sampling noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ...schemas.records import Floats, PenTrace

Series = NDArray[np.float64]

STEP_MS = 20.0
MAX_FRAMES = 600
MIN_FRAMES = 8

_FINE_STEPS = 4
_SMOOTHING_STEPS = 0.9  # the blur's sigma: enough to hide a coarse grid and a jittery clock
_MAX_PAUSE_MS = 600.0
_UNKNOWN_PAUSE_MS = 120.0
_MS_PER_RADIUS = 120.0  # the even pace that stands in for a missing clock


@dataclass(frozen=True, slots=True)
class Motion:
    """One row for each frame. Between strokes the pen moves in a straight line, with `down` at 0.

    `xy` is centred on the ink and measured in its root-mean-square radius; `pressure` has mean 0 and deviation 1.
    `point_frames` is the frame of each point of the trace.
    """

    xy: Series
    down: Series
    pressure: Series | None
    azimuth: Series | None
    altitude: Series | None
    step_ms: float
    point_frames: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def velocity(self) -> Series:
        """In radii for each `STEP_MS`."""
        return derivative(self.xy) * (STEP_MS / self.step_ms)

    @property
    def direction(self) -> Series:
        """Unit vectors that fade to nothing where the pen rests, and its direction is only noise."""
        velocity = self.velocity
        speed = lengths(velocity)
        return velocity / (speed + 0.1 * np.sqrt(np.mean(speed**2)) + 1e-9)[:, None]

    @property
    def writing_ms(self) -> float:
        return float(self.down.sum()) * self.step_ms + STEP_MS

    @property
    def duration_ms(self) -> float:
        return len(self) * self.step_ms

    def mirrored(self) -> "Motion":
        """As a pad would give it whose y runs the other way."""
        return replace(self, xy=self.xy * (1, -1))


def motion_of(trace: PenTrace, timed: bool = True, step_ms: float = STEP_MS) -> Motion:
    """Resample a trace. If it has no clock, or `timed` is false, the pen moves at an even pace."""
    points = unit_points(trace)
    lifted = np.diff(trace.stroke) != 0
    steps = _clock_steps(trace.time_ms, lifted) if timed and trace.time_ms is not None else _even_steps(points)
    clock = np.r_[0.0, np.cumsum(steps)] + np.arange(len(points)) * 1e-6
    span = max(float(clock[-1]), 1e-3)
    frames = int(np.clip(round(span / step_ms) + 1, MIN_FRAMES, MAX_FRAMES))
    ticks = np.linspace(0, span, (frames - 1) * _FINE_STEPS + 1)

    def resample(values: Series | Floats | None) -> Series | None:
        return None if values is None else _blur(np.interp(ticks, clock, values))

    down = _blur(1.0 - np.r_[lifted, False][np.searchsorted(clock, ticks, "right") - 1])
    xy = np.column_stack([_blur(np.interp(ticks, clock, axis)) for axis in points.T])
    azimuth = None if trace.azimuth is None else np.unwrap(trace.azimuth, period=360)
    point_frames = np.rint(clock / span * (frames - 1)).astype(np.intp)
    pressure = _standard_pressure(resample(trace.pressure), down)
    return Motion(xy, down, pressure, resample(azimuth), resample(trace.altitude), span / (frames - 1), point_frames)


def with_shared_channels(motions: Sequence[Motion]) -> list[Motion]:
    """Drop from all the channels that any one lacks."""
    names = ("pressure", "azimuth", "altitude")
    absent = dict.fromkeys(name for name in names for motion in motions if getattr(motion, name) is None)
    return [replace(motion, **absent) for motion in motions]


def derivative(values: Series) -> Series:
    """Central differences along the first axis."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return (padded[2:] - padded[:-2]) / 2


def standardised(values: Series) -> Series:
    """Each column with mean 0 and deviation 1, or all 0 if it never changes."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)


def lengths(vectors: Series) -> Series:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def smoothed(values: Series, sigma: float) -> Series:
    blurred = cv2.GaussianBlur(np.ascontiguousarray(values)[None], (0, 1), sigma, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(blurred, np.float64)[0]


def distance_along(points: Series) -> Series:
    """How far along the path each point lies."""
    return np.concatenate([[0.0], np.cumsum(lengths(np.diff(points, axis=0)))])


def points_at(distances: Series, along: Series, points: Series) -> Series:
    """The places on a path at these distances from its start, given its points and how far `along` each is."""
    return np.stack([np.interp(distances, along, axis) for axis in points.T], axis=-1)


def affine_fit(source: Series, target: Series) -> Series:
    """The 3 by 2 matrix that takes the rows (x, y, 1) of `source` closest to `target`."""
    rows = np.column_stack([source, np.ones(len(source))])
    return np.asarray(np.linalg.solve(rows.T @ rows + 1e-6 * np.eye(3), rows.T @ target), np.float64)


def transformed(points: Series, affine: Series) -> Series:
    return points @ affine[:2] + affine[2]


def unit_points(trace: PenTrace) -> Series:
    """The points, centred and scaled. Each weighs as the ink around it, so the rate and a resting pen do not count."""
    points = np.column_stack([trace.x, trace.y]).astype(np.float64)
    ink = lengths(np.diff(points, axis=0)) * (np.diff(trace.stroke) == 0)
    weights = np.r_[ink, 0] + np.r_[0, ink] if ink.any() else np.ones(len(points))
    points -= weights @ points / weights.sum()
    return points / (np.sqrt(weights @ lengths(points) ** 2 / weights.sum()) or 1.0)


def _clock_steps(time_ms: Floats, lifted: NDArray[np.bool_]) -> Series:
    """Real clocks stall and step back. Points that share a time were sent together, so they share the wait before."""
    steps = np.diff(time_ms.astype(np.float64))
    steps = np.where(lifted & (steps < 0), _UNKNOWN_PAUSE_MS, steps).clip(0, _MAX_PAUSE_MS)
    burst = np.cumsum((steps > 0) | lifted | np.r_[False, lifted][:-1])
    return np.bincount(burst, steps)[burst] / np.bincount(burst)[burst]


def _even_steps(points: Series) -> Series:
    return lengths(np.diff(points, axis=0)) * _MS_PER_RADIUS


def _blur(fine: Series) -> Series:
    return smoothed(fine, _SMOOTHING_STEPS * _FINE_STEPS)[::_FINE_STEPS]


def _standard_pressure(pressure: Series | None, down: Series) -> Series | None:
    """Pads differ in the range of their pressure. A lifted pen counts as pressing two deviations below the mean."""
    if pressure is None or not down.any():
        return None
    centred = pressure - np.average(pressure, weights=down)
    deviation = np.sqrt(np.average(centred**2, weights=down))
    return down * centred / deviation - 2 * (1 - down) if deviation > 1e-9 else None
