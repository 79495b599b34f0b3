"""Kao and Wen's protocol on SigComp2011 Dutch writers 014 and 016: one genuine signature trains, a new forger tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from public_data import Row, percent, pipeline_comparisons, signature_rows

from inkaudit.models.casework.blocks import VOTING_STEP, lift_paper, slice_rotated
from inkaudit.models.casework.recipe import Recipe, recipe_for
from inkaudit.models.casework.scans import from_scan, from_strokes
from inkaudit.models.metrics import equal_error_rate
from inkaudit.models.strokes import binarise
from inkaudit.models.training.corpus import decode_grey
from inkaudit.pipeline.cli.common import print_table, progress_bar
from inkaudit.schemas.policy import Thresholds
from inkaudit.schemas.records import Grey

if TYPE_CHECKING:
    from inkaudit.models.casework.network import WriterNetwork

WRITERS = ("014", "016")
FORGERS = {"fast": (3, 2, 1), "fast_ink": (3, 0)}
# What two cores get through in minutes.
THINNED = {"blocks": 1600, "epochs": 2, "voters": 48}


@dataclass(frozen=True)
class Protocol:
    specimen: Row
    forgeries: list[Row]
    validation: list[Row]
    test: list[Row]


def protocol(rows: Sequence[Row], writer: str, forgers: int) -> Protocol:
    genuine = [row for row in rows if row["writer"] == writer and row["genuine"]]
    forged = [row for row in rows if row["writer"] == writer and not row["genuine"]]
    names = sorted({row["forger"] for row in forged})
    known = [row for row in forged if row["forger"] in names[: forgers or 3]]
    return Protocol(
        specimen=genuine[0],
        forgeries=[row for row in known if forgers and row["sample"] <= 2],
        validation=genuine[1:4] + [row for row in known if row["sample"] > 2],
        test=genuine[4:8] + [row for row in forged if row["forger"] == names[3]],
    )


def reproduce(
    data: Path, networks: Sequence[str], forgers: Sequence[int] | None, paper: bool, weights: str | None, work: Path
) -> dict[str, Any]:
    """Return {network: {writer: {forgers: figures}}}, and the default pipeline under "pipeline"."""
    rows = signature_rows(data, "dutch", ["test"])
    results: dict[str, Any] = {}
    for name in networks:
        recipe = recipe_for(name.removesuffix("_ink"), paper=paper, weights=weights, greys=not name.endswith("_ink"))
        if recipe.network != "fast" and not paper:
            recipe = replace(recipe, **THINNED)
        grid = forgers or FORGERS.get(name, (3,))
        results[name] = {w: {count: _run(recipe, protocol(rows, w, count), work) for count in grid} for w in WRITERS}
    _print_runs(results)
    results["pipeline"] = {writer: _pipeline(protocol(rows, writer, 3)) for writer in WRITERS}
    lines = [(writer, *run.values()) for writer, run in results["pipeline"].items()]
    print_table("Default pipeline, one specimen, no forgeries", ("Writer", *results["pipeline"][WRITERS[0]]), lines)
    return results


def _image(row: Row, recipe: Recipe) -> Grey:
    """The paper's networks see the scan as the paper's did: grey, and at its own resolution."""
    grey = decode_grey(row["image"])
    if recipe.network != "fast":
        return lift_paper(grey)
    return from_scan(grey, recipe.spread) if recipe.greys else from_strokes(binarise(grey), recipe.spread)


def _run(recipe: Recipe, case: Protocol, work: Path) -> dict[str, Any]:
    from inkaudit.models.casework.network import WriterNetwork
    from inkaudit.models.casework.tuning import training_blocks, tune

    network = WriterNetwork(recipe)
    specimen, *forgeries = (_image(row, recipe) for row in (case.specimen, *case.forgeries))
    with progress_bar(f"{recipe.network}, writer {case.specimen['writer']}, {len(forgeries)} forgeries") as progress:
        tune(network, specimen, forgeries, work, progress)
    available = len(training_blocks(specimen, forgeries, recipe)[0])
    training = {"blocks_an_epoch": recipe.blocks or available, "of": available, "epochs": recipe.epochs}
    return _judge(network, case.test) | {"training": training, "validation": _judge(network, case.validation)}


def _judge(network: "WriterNetwork", rows: Sequence[Row]) -> dict[str, Any]:
    """When the voters are a sample, each signature still weighs as many blocks as it has."""
    images = [_image(row, network.recipe) for row in rows]
    votes = [network.vote(image) for image in images]
    shares: dict[bool, list[float]] = {True: [], False: []}
    total, wrong = {True: 0, False: 0}, {True: 0.0, False: 0.0}
    for row, image, vote in zip(rows, images, votes, strict=True):
        blocks = len(slice_rotated([image], network.recipe.window, network.recipe.stride, VOTING_STEP))
        total[row["genuine"]] += blocks
        wrong[row["genuine"]] += blocks * abs(row["genuine"] - vote.share)
        shares[row["genuine"]].append(percent(vote.share))
    return {
        "accuracy": percent(1 - sum(wrong.values()) / sum(total.values())),
        "frr": percent(wrong[True] / total[True]),
        "far": percent(wrong[False] / total[False]),
        "votes": {"genuine": shares[True], "forged": shares[False]},
        "signatures_right": sum((vote.share >= 0.5) == row["genuine"] for row, vote in zip(rows, votes, strict=True)),
        "blocks_voting": sum(vote.blocks for vote in votes),
        "of": sum(total.values()),
    }


def _pipeline(case: Protocol) -> dict[str, Any]:
    scores = [comparison.score for comparison in pipeline_comparisons(case.specimen, case.test)]
    genuine, forged = (
        [score for score, row in zip(scores, case.test, strict=True) if row["genuine"] == side]
        for side in (True, False)
    )
    return {
        "genuine": [round(score, 2) for score in genuine],
        "forged": [round(score, 2) for score in forged],
        "signatures_right": sum(score >= 0.5 for score in genuine) + sum(score < 0.5 for score in forged),
        "genuine_accepted": sum(score >= Thresholds().accept for score in genuine),
        "forged_accepted": sum(score >= Thresholds().accept for score in forged),
        "eer": percent(equal_error_rate(genuine, forged)),
    }


def _print_runs(results: dict[str, Any]) -> None:
    lines = [
        (name, writer, count, run["accuracy"], run["frr"], run["far"], *run["votes"].values())
        for name, by_writer in results.items()
        for writer, by_forgers in by_writer.items()
        for count, run in by_forgers.items()
    ]
    columns = ("Network", "Writer", "Forgers", "Accuracy", "FRR", "FAR", "Votes on genuine", "Votes on forged")
    print_table("Blocks of the test signatures, in percent", columns, lines)
