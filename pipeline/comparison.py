"""Compare signatures outside any document: one pair, explained, or a CSV of pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike, fspath

from ..models.bundle import Models, load_models
from ..schemas.errors import UnreadableError, UsageError
from ..schemas.manifest import PairEntry
from ..schemas.policy import Policy, Thresholds
from ..schemas.records import Comparison, Ink, Methods
from ..schemas.verdicts import Decision, Reason, decision_for
from ..transforms import storage
from ..transforms.read.policy import read_policy
from ..transforms.read.user_csv import Row, csv_bytes, read_csv
from ..transforms.verify import compare_templates, describe
from .admission import Refusal
from .describing import FILES_PER_TASK, Packed, pack, read_file, sole_ink
from .workers import Progress, batches, map_on_cores, no_progress

PAIRS_PER_TASK = 128
ADDED_COLUMNS = ("score", "decision", "reason", "problem")
# A file in one role: True as the reference, which is described at several angles.
Side = tuple[str, bool]
Pair = tuple[str, str]


@dataclass(frozen=True, slots=True)
class PairResult:
    reference: Ink
    questioned: Ink
    comparison: Comparison
    thresholds: Thresholds

    @property
    def score(self) -> float:
        return self.comparison.score

    @property
    def reason(self) -> Reason:
        return _reason(self.score, self.comparison.copied, self.thresholds)

    @property
    def decision(self) -> Decision:
        return decision_for(self.reason)


@dataclass(frozen=True, slots=True)
class PairScores:
    """One score and one reason for each row of the CSV. A refused row has no score."""

    scores: list[float | None]
    reasons: list[Reason]
    refused: list[Refusal]


def compare(
    reference: str | PathLike[str],
    questioned: str | PathLike[str],
    *,
    model: str | None = None,
    policy: Policy | str | PathLike[str] | None = None,
    pen_matcher: str | None = None,
) -> PairResult:
    """Compare two images or pen files.

        result = compare("on-file.png", "questioned.png")
        print(result.decision, result.score, result.comparison.contributions)

    A pair has no amount, so the policy's strictest thresholds apply.
    """
    rules, models = read_policy(policy, pen_matcher), load_models(model)
    specimen, doubted = _ink_of(fspath(reference), models), _ink_of(fspath(questioned), models)
    question = describe([doubted], models)[0], describe([specimen], models, reference=True)
    [comparison] = compare_templates([question], models, methods=rules.methods)
    return PairResult(specimen, doubted, comparison, rules.thresholds_for(None))


def compare_pairs(
    pairs: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    model: str | None = None,
    policy: Policy | str | PathLike[str] | None = None,
    pen_matcher: str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> PairScores:
    """Score a CSV with the columns `reference,questioned`, and write it to `output` with the results added."""
    rules, table = read_policy(policy, pen_matcher), read_csv(fspath(pairs), PairEntry)
    if not table.rows:
        raise UsageError(f"{pairs} has no rows below its header.")
    load_models(model)  # a wrong folder is refused before any worker starts
    wanted = sorted({(row.value.reference, row.value.questioned) for row in table.rows if row.value})
    outcomes = _score_pairs(wanted, model, rules.methods, workers, progress)
    results = [_row_result(row, outcomes, rules.thresholds_for(None)) for row in table.rows]
    if output:
        kept = [column for column in table.columns if column.strip().casefold() not in ADDED_COLUMNS]
        rows = (
            [*(row.cells[column] for column in kept), score, decision_for(reason), reason, problem]
            for row, (score, reason, problem) in zip(table.rows, results, strict=True)
        )
        storage.write_bytes(fspath(output), csv_bytes([*kept, *ADDED_COLUMNS], rows))
    refused = [Refusal(row.line, problem) for row, (_, _, problem) in zip(table.rows, results, strict=True) if problem]
    return PairScores([score for score, _, _ in results], [reason for _, reason, _ in results], refused)


def _reason(score: float, copied: bool, thresholds: Thresholds) -> Reason:
    return "copied" if copied else thresholds.reason_for(score)


def _ink_of(path: str, models: Models) -> Ink:
    try:
        return sole_ink(read_file(path), models)
    except UnreadableError as error:
        raise UnreadableError(f"{path}: {error}") from error


def _row_result(
    row: Row[PairEntry], outcomes: Mapping[Pair, tuple[float, bool] | str], thresholds: Thresholds
) -> tuple[float | None, Reason, str | None]:
    outcome = outcomes[row.value.reference, row.value.questioned] if row.value else f"{row.problem}."
    if isinstance(outcome, str):
        return None, "unreadable", outcome
    return outcome[0], _reason(*outcome, thresholds), None


def _score_pairs(
    pairs: Sequence[Pair], model: str | None, methods: Methods, workers: int | None, progress: Progress
) -> dict[Pair, tuple[float, bool] | str]:
    """Each pair's score and whether it is a copy, or why it has none."""
    roles = defaultdict(set)
    for reference, questioned in pairs:
        roles[reference].add(True)
        roles[questioned].add(False)
    sides: dict[Side, Packed] = {}
    faults: dict[str, str] = {}
    files = batches(list(roles.items()), FILES_PER_TASK)
    for done, (described, failed) in enumerate(map_on_cores(partial(_describe_sides, model=model), files, workers), 1):
        sides |= described
        faults |= failed
        progress(min(done * FILES_PER_TASK, len(roles)), len(roles) + len(pairs))
    outcomes: dict[Pair, tuple[float, bool] | str] = {
        pair: fault for pair in pairs if (fault := faults.get(pair[0]) or faults.get(pair[1]))
    }
    tasks = _tasks([pair for pair in pairs if pair not in outcomes], sides)
    for scored in map_on_cores(partial(_compare_sides, model=model, methods=methods), tasks, workers):
        outcomes |= scored
        progress(len(roles) + len(outcomes), len(roles) + len(pairs))
    return outcomes


def _describe_sides(
    files: Iterable[tuple[str, set[bool]]], model: str | None
) -> tuple[dict[Side, Packed], dict[str, str]]:
    models, inks, faults = load_models(model), {}, {}
    for path, roles in files:
        try:
            ink = _ink_of(path, models)
            inks |= {(path, role): ink for role in roles}
        except UnreadableError as error:
            faults[path] = str(error)
    described = {}
    for role in (True, False):
        sides = [side for side in inks if side[1] == role]
        described |= dict(zip(sides, pack([inks[side] for side in sides], models, reference=role), strict=True))
    return described, faults


def _tasks(pairs: Sequence[Pair], sides: Mapping[Side, Packed]) -> Iterator[tuple[Sequence[Pair], dict[Side, Packed]]]:
    for batch in batches(pairs, PAIRS_PER_TASK):
        yield batch, {side: sides[side] for first, second in batch for side in ((first, True), (second, False))}


def _compare_sides(
    task: tuple[Sequence[Pair], dict[Side, Packed]], model: str | None, methods: Methods
) -> dict[Pair, tuple[float, bool]]:
    pairs, sides = task
    templates = {side: packed.unpack() for side, packed in sides.items()}
    questions = [(templates[questioned, False], [templates[reference, True]]) for reference, questioned in pairs]
    comparisons = compare_templates(questions, load_models(model), explain=False, methods=methods)
    return {pair: (each.score, each.copied) for pair, each in zip(pairs, comparisons, strict=True)}
