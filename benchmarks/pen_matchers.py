"""Measure the pen matchers on the test writers: equal error rates, and what the default policy would do.

The references are a writer's first signatures; the sixth and later ones, every skilled forgery and five signatures of
other writers are questioned. Clocks are made even within each stroke, since their jitter gives the label away.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from inkaudit.models.bundle import SHIPPED
from inkaudit.models.metrics import equal_error_rate
from inkaudit.models.pen import MATCHER_NAMES
from inkaudit.models.pen.alignment import align
from inkaudit.models.pen.matcher import PenMatcher, chance, mixed_odds
from inkaudit.models.pen.motion import Motion, motion_of
from inkaudit.models.pen.training.corpus import PenWriter, load_writers, strangers
from inkaudit.models.pen.training.devices import on_grid, resampled
from inkaudit.schemas.policy import DEFAULT_ACCEPT, DEFAULT_REJECT
from inkaudit.schemas.records import PenTrace

Change = Callable[[PenTrace], PenTrace]
Scores = dict[tuple[str, str], list[float]]  # by data set and kind of signature

MOST_REFERENCES = 5
STRANGERS = 5
SETS = ("susig_visual", "svc_task2")
PADS: dict[str, Change] = {
    "same": lambda trace: trace,
    "coarse": lambda trace: on_grid(resampled(replace(trace, y=-trace.y, pressure=None), step_ms=20), cells=300),
    "untimed": lambda trace: replace(trace, time_ms=None, pressure=None),
}


def even_clock(trace: PenTrace) -> PenTrace:
    assert trace.time_ms is not None
    strokes = np.split(trace.time_ms, np.flatnonzero(np.diff(trace.stroke)) + 1)
    return replace(trace, time_ms=np.concatenate([np.linspace(times[0], times[-1], len(times)) for times in strokes]))


def trials_of(writers: Sequence[PenWriter], pad: str) -> list[tuple[str, list[Motion], dict[str, list[Motion]]]]:
    """For each writer: the data set, the references, and the questioned signatures by kind."""
    rng = np.random.default_rng(0)

    def motions(traces: Sequence[PenTrace], change: Change) -> list[Motion]:
        return [motion_of(change(even_clock(trace)), timed=pad != "untimed") for trace in traces]

    trials = []
    for writer in writers:
        others = list(islice(strangers(writer, writers, rng), STRANGERS))
        kinds = {"genuine": writer.genuine[MOST_REFERENCES:], "skilled": writer.forged, "random": others}
        questions = {kind: motions(traces, PADS[pad]) for kind, traces in kinds.items()}
        trials.append((writer.dataset, motions(writer.genuine[:MOST_REFERENCES], PADS["same"]), questions))
    return trials


def enroll(matcher: PenMatcher, name: str, references: Sequence[Motion], timed: bool) -> Callable[[Motion], float]:
    """The log odds of `PenMatcher.compare`, without its saliency and its search for copies."""
    if name != "fusion":
        return matcher.classic.enroll(name, references)
    return lambda motion: mixed_odds([matcher.fused(align(reference, motion), timed) for reference in references])


def table_row(labels: Sequence[object], scores: Scores) -> str:
    """Error rates are taken on log odds, where nothing is lost to rounding."""
    genuine, skilled = (np.concatenate([scores[name, kind] for name in SETS]) for kind in ("genuine", "skilled"))
    rates = [
        equal_error_rate(scores[name, "genuine"], scores[name, kind]) for kind in ("skilled", "random") for name in SETS
    ]
    rates += [np.mean(chance(group) >= DEFAULT_ACCEPT) for group in (genuine, skilled)]
    rates += [np.mean(chance(genuine) < DEFAULT_REJECT)]
    return "| " + " | ".join([*map(str, labels), *(f"{100 * rate:.1f}" for rate in rates)]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public data sets")
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--matchers", nargs="+", choices=MATCHER_NAMES, default=MATCHER_NAMES)
    parser.add_argument("--references", nargs="+", type=int, choices=range(1, MOST_REFERENCES + 1), default=[1, 5])
    parser.add_argument("--pad", choices=PADS, default="same", help="what records the questioned signatures")
    options = parser.parse_args()
    if options.pad != "same" and options.matchers != ["fusion"]:
        parser.error("another pad is measured with --matchers fusion")
    matcher = PenMatcher(options.model)
    trials = trials_of(load_writers(options.data / "pen", ["test"]), options.pad)
    print("| Matcher | References | Skilled, SUSIG | Skilled, SVC | Random, SUSIG | Random, SVC ", end="")
    print("| Genuine accepted | Skilled accepted | Genuine rejected |\n" + "|---" * 9 + "|")
    for name in options.matchers:
        for count in options.references:
            scores: Scores = defaultdict(list)
            for dataset, references, questions in trials:
                log_odds = enroll(matcher, name, references[:count], timed=options.pad != "untimed")
                for kind, motions in questions.items():
                    scores[dataset, kind] += map(log_odds, motions)
            print(table_row([f"`{name}`", count], scores), flush=True)


if __name__ == "__main__":
    main()
