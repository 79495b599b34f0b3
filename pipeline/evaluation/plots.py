"""The DET and calibration plots of an evaluation, as PNG."""

from collections.abc import Sequence
from io import BytesIO
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from ...models.metrics import error_curve, error_rates
from ...schemas.policy import Thresholds
from .intervals import Scores
from .trials import Trial, TrialKind

_PERCENT_TICKS = np.array([0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80])
_BINS = np.linspace(0, 1, 11)
_LINES: dict[TrialKind, str] = {"skilled": "-", "random": "--"}
_COLOURS = {"genuine": "#0072b2", "skilled": "#d55e00", "random": "#777777"}


def det_plot(trials: Sequence[Trial], accept: float) -> bytes:
    """False rejects against false accepts on normal-deviate axes, where normal scores give a straight line."""
    figure = Figure(figsize=(6.4, 6.4), layout="constrained")
    axes = figure.subplots()
    for index, (count, subset) in enumerate(_by_specimens(trials).items()):
        genuine = Scores(subset, "genuine").values
        for kind, style in _LINES.items():
            if forged := Scores(subset, kind):
                _, far, frr = error_curve(genuine, forged.values)
                label = f"{kind} forgeries, specimens: {count}"
                axes.plot(_deviate(far), _deviate(frr), style, color=f"C{index}", label=label)
                axes.plot(*_deviate(error_rates(genuine, forged.values, accept)), "o", color=f"C{index}", clip_on=False)
    limits = _deviate([0, 1])
    axes.plot(limits, limits, ":", color="grey", linewidth=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviate(_PERCENT_TICKS / 100), [f"{tick:g}" for tick in _PERCENT_TICKS])
    axes.set(xlim=limits, ylim=limits, xlabel="Forgeries accepted (%)", ylabel="Genuine not accepted (%)")
    axes.set_title(f"Detection error trade-off; dots mark the accept threshold, {accept:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    return _png(figure)


def calibration_plot(trials: Sequence[Trial], thresholds: Thresholds) -> bytes:
    """Above, whether a score means what it says; below, where the scores with the fewest specimens lie."""
    figure = Figure(figsize=(6.4, 7.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    subsets = _by_specimens(trials)
    against = "skilled" if any(trial.kind == "skilled" for trial in trials) else "random"
    above.plot([0, 1], [0, 1], ":", color="grey", label="perfectly calibrated")
    for count, subset in subsets.items():
        points = reliability(Scores(subset, "genuine").values, Scores(subset, against).values)
        above.plot(*points, "o-", label=f"specimens: {count}")
    above.set(title="Calibration", ylabel=f"Share genuine, were {against} forgeries as common")
    above.legend()
    _draw_scores(below, subsets[min(subsets)], thresholds)
    return _png(figure)


def reliability(genuine: NDArray, forged: NDArray) -> tuple[NDArray, NDArray]:
    """The mean score and the share genuine in each occupied tenth of the scale, both classes weighing the same."""
    scores = np.concatenate([genuine, forged])
    is_genuine = np.arange(len(scores)) < len(genuine)
    weights = 1 / np.where(is_genuine, len(genuine), len(forged))
    mass, score_mass, genuine_mass = (
        np.histogram(scores, _BINS, weights=weights * factor)[0] for factor in (1, scores, is_genuine)
    )
    return score_mass[mass > 0] / mass[mass > 0], genuine_mass[mass > 0] / mass[mass > 0]


def _draw_scores(axes: Axes, trials: Sequence[Trial], thresholds: Thresholds) -> None:
    for kind in ("genuine", "skilled", "random"):
        if scores := Scores(trials, kind):
            counts, edges = np.histogram(scores.values, 25, (0, 1))
            axes.stairs(100 * counts / len(scores), edges, color=_COLOURS[kind], linewidth=1.5, label=kind)
    axes.axvline(thresholds.reject, color="black", linestyle=":", label="reject and accept thresholds")
    axes.axvline(thresholds.accept, color="black", linestyle=":")
    axes.set(xlabel="Score", ylabel="Trials (%)")
    axes.legend(loc="upper center")


def _by_specimens(trials: Sequence[Trial]) -> dict[int, list[Trial]]:
    counts = sorted({trial.specimens for trial in trials})
    return {count: [trial for trial in trials if trial.specimens == count] for count in counts}


def _deviate(rates: ArrayLike) -> NDArray:
    """Rates beyond the axes are drawn on their edge."""
    return np.vectorize(NormalDist().inv_cdf)(np.clip(rates, 0.0005, 0.9))


def _png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()
