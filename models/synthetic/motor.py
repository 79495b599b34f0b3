"""The sigma-lognormal model of handwriting: a pen's path is a sum of overlapping, curved movements.

Each movement heads for the next target with a lognormal speed profile. The sooner it starts after the one before,
the rounder the writing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...schemas.records import PenTrace
from .letters import Targets

_STEP_MS = 10.0
_LIFT_MS = 120.0
_LOG_SPREAD = 0.25
_MM_PER_X_HEIGHT = 3.0


@dataclass(frozen=True, slots=True)
class Motor:
    """How an arm moves. Lengths are in x-heights."""

    beat_ms: float
    overlap: float
    bend: float
    pressure: float
    taper_ms: float
    tremor: float


def _share_done(time: NDArray[np.float64], peaks: NDArray[np.float64], spreads: NDArray[np.float64]) -> NDArray:
    """The lognormal distribution function of each movement (columns) at each time (rows)."""
    elapsed = (1 + (time[:, None] - peaks) * (_LOG_SPREAD / spreads)).astype(np.float32)
    z = np.log(np.maximum(elapsed, 1e-3)) / _LOG_SPREAD
    return 0.5 + 0.5 * np.tanh(z * (0.7979 + 0.0357 * z * z))


def _move(targets: Targets, motor: Motor, rng: np.random.Generator) -> Targets:
    """One stroke's path, a point every 10 ms."""
    moves = np.diff(targets)
    # Long movements are made faster, so they take only a little more time.
    beats = motor.beat_ms * (0.35 + 0.65 * np.abs(moves) ** 0.4) * rng.lognormal(0, 0.06, len(moves))
    peaks = np.cumsum(beats) - beats / 2
    time = np.arange(-0.3 * beats[0], beats.sum() + 0.4 * beats[-1] + _STEP_MS, _STEP_MS)
    done = _share_done(time, peaks, motor.overlap * beats)
    return targets[0] + (done * moves).sum(axis=1) + (done * (1 - done) * (1j * motor.bend * moves)).sum(axis=1)


def _tremor(count: int, rng: np.random.Generator) -> Targets:
    """Unit noise of about 10 Hz, the band in which a hand shakes."""
    knots = np.arange(count // 5 + 2) * 5
    return np.interp(np.arange(count), knots, rng.normal(size=len(knots)) + 1j * rng.normal(size=len(knots)))


def _pressure(path: Targets, motor: Motor) -> NDArray[np.float64]:
    """Heavier on downstrokes; a fluent pen lands and leaves while it is moving."""
    velocity = np.gradient(path)
    downwards = -velocity.imag / (np.abs(velocity) + 0.02)
    time = np.arange(1, len(path) + 1) * _STEP_MS
    contact = (1 - np.exp(-2 * time / motor.taper_ms)) * (1 - np.exp(-time[::-1] / motor.taper_ms))
    return np.clip(motor.pressure * (1 + 0.25 * downwards) * (0.2 + 0.8 * contact), 0.05, 1)


def perform(strokes: list[Targets], motor: Motor, rng: np.random.Generator) -> PenTrace:
    """Move the pen through each stroke's targets. The trace is in millimetres, with pressure from 0 to 1."""
    paths = [_move(targets, motor, rng) for targets in strokes]
    stroke = np.repeat(np.arange(len(paths), dtype=np.int32), [len(path) for path in paths])
    points = (np.concatenate(paths) + motor.tremor * _tremor(len(stroke), rng)) * _MM_PER_X_HEIGHT
    return PenTrace(
        x=(points.real - points.real.min()).astype(np.float32),
        y=(points.imag.max() - points.imag).astype(np.float32),
        stroke=stroke,
        time_ms=(np.arange(len(stroke)) * _STEP_MS + stroke * _LIFT_MS).astype(np.float32),
        pressure=np.concatenate([_pressure(path, motor) for path in paths]).astype(np.float32),
    )
