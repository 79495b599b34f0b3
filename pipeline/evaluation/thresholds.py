"""Choose a policy's thresholds so that the whole confidence interval of an error rate lies under a target."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import tomlkit

from ...schemas.errors import InkauditError, UsageError
from ...schemas.policy import Policy, Thresholds, parse_policy
from ...transforms.read.policy import read_policy, read_policy_text
from ..workers import Progress, no_progress
from .figures import Figures, measure
from .intervals import Scores, lowest_provable_rate, trials_to_prove
from .trials import Trial, Trials, score_trials

MIN_WRITERS = 10
_STEPS = 100_000


@dataclass(frozen=True)
class Calibration:
    """`policy` is the TOML text to save, and `figures` are the error rates at its new `thresholds`."""

    policy: str
    thresholds: Thresholds
    figures: list[Figures]
    trials: Trials


def calibrate(
    labels: str,
    far: float,
    *,
    frr: float | None = None,
    from_amount: Decimal | None = None,
    specimens: int = 1,
    split: str | None = None,
    policy: str | None = None,
    model: str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Calibration:
    """Set `accept` to let at most the fraction `far` of skilled forgeries through, and `reject` to reject at most
    `frr` of genuine signatures, in a copy of `policy`. With `from_amount` it is that band that is set."""
    if not all(0 < rate < 1 for rate in (far, frr) if rate is not None):
        raise UsageError("A target rate must be above 0% and below 100%.")
    text = read_policy_text(policy) if policy else ""
    methods = read_policy(policy).methods
    trials = score_trials(
        labels, [specimens], split=split, model=model, methods=methods, workers=workers, progress=progress
    )
    reject = None if frr is None else reject_threshold(trials.scored, frr)
    text = with_thresholds(text, accept_threshold(trials.scored, far), reject, from_amount)
    thresholds = _in_force(parse_policy(text), from_amount)
    return Calibration(text, thresholds, measure(trials.scored, thresholds), trials)


def accept_threshold(trials: Sequence[Trial], far: float) -> float:
    """The lowest threshold that holds skilled forgeries to `far` with confidence, and random ones as measured."""
    skilled, random = Scores(trials, "skilled"), Scores(trials, "random")
    _require_enough(skilled, far, "skilled forgeries", "false-accept")

    def holds(step: int) -> bool:
        threshold = step / _STEPS
        return skilled.error_rate(threshold).high <= far and (not random or random.error_rate(threshold).value <= far)

    step = bisect_left(range(_STEPS + 1), True, lo=1, key=holds)
    if step > _STEPS:
        raise InkauditError(f"No threshold holds false accepts to {far:.2%}: too many forgeries have the top score.")
    return step / _STEPS


def reject_threshold(trials: Sequence[Trial], frr: float) -> float:
    """The highest threshold that, with confidence, rejects at most `frr` of genuine signatures."""
    genuine = Scores(trials, "genuine")
    _require_enough(genuine, frr, "genuine signatures", "false-reject")
    return (bisect_left(range(_STEPS + 1), True, key=lambda s: genuine.error_rate(s / _STEPS).high > frr) - 1) / _STEPS


def _require_enough(scores: Scores, target: float, noun: str, rate: str) -> None:
    writers = len(scores.by_writer)
    if writers < MIN_WRITERS:
        raise UsageError(f"Too few data: {noun} of {writers} writers were scored, and at least {MIN_WRITERS} must be.")
    lowest = lowest_provable_rate(scores.independent_trials)
    if lowest > target:
        raise UsageError(
            f"Too few data for a {rate} rate of {target:.2%}. The {len(scores):,} {noun} of {writers} writers are "
            f"worth {scores.independent_trials:,.0f} independent trials, which support {lowest + 0.00005:.2%} at "
            f"best; the target needs {trials_to_prove(target):,}. Add writers, or choose a higher rate."
        )


def with_thresholds(text: str, accept: float, reject: float | None, from_amount: Decimal | None) -> str:
    """Edit a policy and keep its comments. Larger amounts never end up with laxer thresholds than smaller ones."""
    document = tomlkit.parse(text)
    if reject is None:
        reject = _in_force(parse_policy(text), from_amount).reject
    _section(document, from_amount).update(accept=accept, reject=min(reject, accept))
    floor = Thresholds().model_dump() | dict(document.get("thresholds", {}))
    for band in sorted(document.get("bands", []), key=_start):
        for key in floor.keys() & band.keys():
            floor[key] = band[key] = max(floor[key], band[key])
        if floor["reject"] > floor["accept"]:
            floor["accept"] = band["accept"] = floor["reject"]
    return tomlkit.dumps(document)


def _section(document: tomlkit.TOMLDocument, from_amount: Decimal | None) -> Any:
    if from_amount is None:
        return document.setdefault("thresholds", tomlkit.table())
    bands = document.setdefault("bands", tomlkit.aot())
    if from_amount not in map(_start, bands):
        bands.append({"from_amount": tomlkit.value(f"{from_amount:f}")})
    return next(band for band in bands if _start(band) == from_amount)


def _start(band: Any) -> Decimal:
    return Decimal(str(band["from_amount"].unwrap()))


def _in_force(policy: Policy, from_amount: Decimal | None) -> Thresholds:
    return policy.thresholds if from_amount is None else policy.thresholds_for(from_amount)
