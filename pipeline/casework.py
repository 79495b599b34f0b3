"""Examine a few disputed signatures with a network trained for their one writer, and write a case file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..models.bundle import Models, load_models
from ..models.casework.recipe import RECIPES, Recipe
from ..models.casework.scans import from_scan, from_strokes
from ..schemas.errors import UnreadableError, UsageError
from ..schemas.records import Comparison, Floats, Grey, Ink, Page
from ..transforms import storage
from ..transforms.denoise import specimen_signatures
from ..transforms.read import read_parts
from ..transforms.verify import compare_templates, describe, same_image
from .describing import read_file, sole_ink
from .report.case_file import write_exhibits
from .report.exhibit import Exhibit
from .report.pictures import MARGIN, png
from .workers import Progress, no_progress

CASE_FILE = "case.html"
_LEGEND = (
    "Saliency is the size of the gradient of the network's output at each pixel, from blue (no bearing) through green "
    "to red (the most). It shows where the network looked, not which way that spoke. The vote is a share of "
    "overlapping blocks, not a probability."
)


@dataclass(frozen=True, slots=True)
class Finding:
    """`vote` is the share of blocks for the writer. `pipeline_score` is the default pipeline's second opinion."""

    path: str
    sha256: str
    verdict: str
    vote: float
    blocks: int
    pipeline_score: float


class _Evidence(NamedTuple):
    path: str
    sha256: str
    ink: Ink
    image: Grey


def examine(
    specimen: str,
    questioned: Sequence[str],
    output: str,
    *,
    forgeries: Sequence[str] = (),
    recipe: Recipe = RECIPES["fast"],
    threshold: float = 0.5,
    progress: Progress = no_progress,
) -> list[Finding]:
    """Write `case.html` and `findings.json` to the folder `output`, which also keeps the network for the next call.

    The vote is for the writer when at least the share `threshold` of the blocks are. Where the default pipeline
    disagrees with it, the verdict is "open".
    """
    if not 0 < threshold <= 1:
        raise UsageError("The threshold is a share of the blocks: above 0, and at most 1.")
    if storage.is_remote(output):
        raise UsageError("Casework keeps its checkpoints in the output folder, which must be local.")
    models = load_models(recipe.weights if recipe.network == "fast" else None)
    genuine = _read(specimen, recipe, models)
    known, disputed = ([_read(path, recipe, models) for path in _files(paths)] for paths in (forgeries, questioned))
    if copies := [each.path for each in known if same_image(each.ink, genuine.ink)]:
        raise UsageError(f"{copies[0]} is given as a forgery, but is the same image as the specimen.")
    storage.make_folder(output, private=True)
    try:
        from ..models.casework.network import WriterNetwork
        from ..models.casework.tuning import tune
    except ModuleNotFoundError as error:
        raise UsageError(f"Casework needs {error.name}: install inkaudit with its `train` extra.") from error
    network = WriterNetwork(recipe)
    tune(network, genuine.image, [each.image for each in known], Path(output), progress)
    findings = [_finding(each, genuine, *network.vote(each.image), threshold, models) for each in disputed]
    exhibits = [
        _exhibit(finding, genuine.image, each.image, network.saliency(each.image))
        for finding, each in zip(findings, disputed, strict=True)
    ]
    facts = _facts(genuine, known, recipe, threshold)
    write_exhibits(storage.join(output, CASE_FILE), "Signature casework", exhibits, facts, _LEGEND)
    record = {"format": 1, "case": facts, "recipe": asdict(recipe), "findings": [asdict(each) for each in findings]}
    storage.write_bytes(storage.join(output, "findings.json"), json.dumps(record, indent=2).encode(), private=True)
    return findings


def _files(paths: Sequence[str]) -> list[str]:
    found = {path: storage.expand(path) for path in paths}
    if missing := [path for path, files in found.items() if not files]:
        raise UsageError(f"No file matches {missing[0]}.")
    return list(dict.fromkeys(file.uri for files in found.values() for file in files))


def _read(path: str, recipe: Recipe, models: Models) -> _Evidence:
    try:
        data = read_file(path)
        ink = sole_ink(data, models)
        image = (
            from_scan(_grey_crop(data, models), recipe.spread)
            if recipe.greys
            else from_strokes(ink.strokes, recipe.spread)
        )
    except UnreadableError as error:
        raise UsageError(f"Cannot use {path}: {error}") from error
    return _Evidence(path, hashlib.sha256(data).hexdigest(), ink, image)


def _grey_crop(data: bytes, models: Models) -> Grey:
    pages = (part for part in read_parts(data) if isinstance(part, Page))
    found = ((signature, page) for page in pages for signature in specimen_signatures(page, models))
    if (best := max(found, key=lambda each: each[0].confidence, default=None)) is None:
        raise UnreadableError("a pen trace has no greys; use --no-greys.")
    (x, y, width, height), pixels = best[0].box, best[1].pixels
    rows, columns = pixels.shape
    return pixels[round(y * rows) : round((y + height) * rows), round(x * columns) : round((x + width) * columns)]


def _finding(
    questioned: _Evidence, specimen: _Evidence, blocks: int, genuine: int, threshold: float, models: Models
) -> Finding:
    [template], reference = describe([questioned.ink], models), describe([specimen.ink], models, reference=True)
    [comparison] = compare_templates([(template, reference)], models)
    verdict = verdict_of(genuine / blocks >= threshold, comparison)
    return Finding(questioned.path, questioned.sha256, verdict, genuine / blocks, blocks, comparison.score)


def verdict_of(voted_genuine: bool, comparison: Comparison) -> str:
    """A network that has seen one genuine signature is often wrong, so its vote needs the pipeline's agreement."""
    if comparison.copied:  # a pasted specimen is what the network was taught to call genuine
        return "copied"
    if voted_genuine != (comparison.score >= 0.5):
        return "open"
    return "genuine" if voted_genuine else "forged"


def _exhibit(finding: Finding, specimen: Grey, questioned: Grey, saliency: Floats) -> Exhibit:
    facts = {
        "Blocks for the writer": f"{finding.vote:.1%} of {finding.blocks:,}",
        "Default pipeline's score": f"{finding.pipeline_score:.2f}",
        "SHA-256": finding.sha256,
    }
    specimen, questioned, saliency = np.pad(specimen, MARGIN), np.pad(questioned, MARGIN), np.pad(saliency, MARGIN)
    pictures = png(255 - specimen), png(255 - questioned), png(jet_over(questioned, saliency))
    return Exhibit(finding.path, *pictures, score=None, verdict=finding.verdict, facts=facts)


def jet_over(darkness: Grey, saliency: Floats) -> Grey:
    """An RGB picture of the saliency in the jet colour map, with the strokes showing through it."""
    colours = cv2.applyColorMap((255 * saliency).astype(np.uint8), cv2.COLORMAP_JET)[..., ::-1]
    strokes = darkness[..., None] / max(int(darkness.max()), 1)
    return ((0.75 * colours + 0.25 * 255) * (1 - 0.6 * strokes)).astype(np.uint8)


def _facts(specimen: _Evidence, forgeries: Sequence[_Evidence], recipe: Recipe, threshold: float) -> dict[str, str]:
    generated = "None known: generated from the specimen, which makes the vote weak evidence"
    return {
        "Specimen": f"{specimen.path} (SHA-256 {specimen.sha256})",
        "Forgeries": ", ".join(each.path for each in forgeries) or generated,
        "Network": f"{recipe.network}, starting weights: {recipe.weights or 'shipped'}",
        "Input": "The grey scans" if recipe.greys else "The denoised ink, without its greys",
        "Training": f"Epochs: {recipe.epochs}; blocks in each: {recipe.blocks or 'all'}; {recipe.window} pixels wide",
        "Threshold": f"At least {100 * threshold:g}% of the blocks must vote for the writer",
        "Verdict": "Open unless the vote and the default pipeline, at a score of 0.5, agree",
    }
