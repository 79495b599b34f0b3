"""Make a trace look as if another pad had recorded it."""

from dataclasses import replace

import numpy as np

from ....schemas.records import Floats, PenTrace


def resampled(trace: PenTrace, step_ms: float) -> PenTrace:
    """The trace at another rate, on an even clock. Each stroke keeps its first and last point."""
    assert trace.time_ms is not None
    clock = np.cumsum(np.r_[0, np.diff(trace.time_ms).clip(0.5, None)], dtype=np.float64)
    spans = [
        (float(times[0]), float(times[-1])) for times in np.split(clock, np.flatnonzero(np.diff(trace.stroke)) + 1)
    ]
    strokes = [np.r_[np.arange(start, end - 0.25, step_ms), end] for start, end in spans]
    ticks = np.concatenate(strokes)

    def at_ticks(values: Floats) -> Floats:
        return np.interp(ticks, clock, values).astype(np.float32)

    stroke = np.repeat(np.arange(len(strokes), dtype=np.int32), [len(times) for times in strokes])
    pressure = None if trace.pressure is None else at_ticks(trace.pressure)
    return PenTrace(at_ticks(trace.x), at_ticks(trace.y), stroke, ticks.astype(np.float32), pressure)


def on_grid(trace: PenTrace, cells: float) -> PenTrace:
    """The trace on a pad so coarse that its longer side spans this many cells."""
    cell = max(np.ptp(trace.x), np.ptp(trace.y)) / np.float32(cells)
    return replace(trace, x=np.rint(trace.x / cell), y=np.rint(trace.y / cell))


def on_random_pad(trace: PenTrace, rng: np.random.Generator) -> PenTrace:
    """Rate, grid, clock jitter and pressure curve are drawn whatever the label, so none of them can give it away."""
    if trace.time_ms is not None:
        if rng.random() < 0.3:
            trace = resampled(trace, rng.uniform(5, 25))
        assert trace.time_ms is not None
        jitter = rng.uniform(-1, 1, len(trace.x)) * rng.uniform(0, 5)
        trace = replace(trace, time_ms=np.maximum.accumulate(trace.time_ms + jitter).astype(np.float32))
    if trace.pressure is not None:
        trace = replace(trace, pressure=trace.pressure.clip(0) ** np.float32(np.exp(rng.normal(0, 0.2))))
    return on_grid(trace, rng.uniform(150, 600)) if rng.random() < 0.3 else trace
