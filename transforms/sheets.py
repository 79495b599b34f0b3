"""A page on its way through the models, and the stages that it passes. Each takes sheets and returns sheets.

A stage drops what later ones do not need, so pixels live only from reading to denoising.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from ..models.bundle import Models
from ..schemas.documents import Document, Finding
from ..schemas.errors import UnreadableError
from ..schemas.records import Floats, Grey, Methods, Page, PenTrace, Signature
from ..schemas.verdicts import Match, Reason
from .blocks import slice_blocks
from .denoise import denoise
from .locate import Located, locate_signatures
from .mandate import best_match
from .match import References, match_signatures
from .thumbnail import thumbnail
from .verify import Template, make_template

log = logging.getLogger(__name__)

# What a strange image can provoke. Failures of storage or memory are not the document's, and stop the job.
CAUSED_BY_CONTENT = (UnreadableError, ValueError, ArithmeticError, LookupError, cv2.error)
POOR_IMAGE_WORDS = {"blank": "is blank", "black": "is black", "cut_off": "is cut off"}


@dataclass(frozen=True, slots=True)
class Sheet:
    """One page or pen trace of `document`. The document's sheets stay in order, and the final one is `last`."""

    document: Document
    last: bool = False
    pages: int = 0
    problems: Mapping[Reason, str] = field(default_factory=dict)
    part: Page | PenTrace | None = None
    located: Located | None = None
    blank_pages: int = 0
    signatures: Sequence[Signature] = ()
    canvases: Sequence[Grey] = ()
    descriptors: Sequence[Floats] = ()
    templates: Sequence[Template] = ()
    matches: Sequence[Sequence[Match]] = ()
    findings: Sequence[Finding] = ()


def locate_sheet(sheet: Sheet, models: Models) -> Sheet:
    if sheet.part is None:
        return sheet
    kind = sheet.document.claim.kind or "contract"
    located = locate_signatures(sheet.part, kind, models)
    sheet = replace(sheet, part=None, located=located, blank_pages=sheet.pages * (located.problem == "blank"))
    if located.problem is None or (located.problem == "blank" and kind != "check"):
        return sheet
    where = "The front of the check" if kind == "check" else f"Page {located.page}"
    return replace(sheet, problems={**sheet.problems, "poor_image": f"{where} {POOR_IMAGE_WORDS[located.problem]}."})


def denoise_sheet(sheet: Sheet, models: Models) -> Sheet:
    return replace(sheet, located=None, signatures=denoise(sheet.located, models)) if sheet.located else sheet


def slice_sheet(sheet: Sheet) -> Sheet:
    if not sheet.document.claim.accounts:
        return sheet
    return replace(sheet, canvases=[slice_blocks(signature.ink) for signature in sheet.signatures])


def embed_sheets(sheets: Sequence[Sheet], models: Models) -> list[Sheet]:
    """Pass the canvases of all the sheets through the network in one call."""
    stacks = [stack for sheet in sheets for stack in sheet.canvases]
    if not stacks:
        return list(sheets)
    ends = np.cumsum([len(stack) for stack in stacks])
    descriptors = iter(np.split(models.verifier.embed(np.concatenate(stacks)), ends[:-1]))
    return [replace(sheet, descriptors=[next(descriptors) for _ in sheet.canvases]) for sheet in sheets]


def measure_sheet(sheet: Sheet) -> Sheet:
    described = zip(sheet.signatures, sheet.canvases, sheet.descriptors, strict=False)
    templates = [make_template(signature.ink, canvases, descriptors) for signature, canvases, descriptors in described]
    return replace(sheet, canvases=(), descriptors=(), templates=templates)


def match_sheets(sheets: Sequence[Sheet], references: References, models: Models, methods: Methods) -> list[Sheet]:
    questions = [(sheet.document.claim, sheet.templates) for sheet in sheets if sheet.templates]
    answers = iter(match_signatures(questions, references, models, methods))
    return [replace(sheet, templates=(), matches=next(answers)) if sheet.templates else sheet for sheet in sheets]


def picture_sheet(sheet: Sheet, thumbnails: bool = True) -> Sheet:
    """Turn signatures into findings, after which no ink is left."""
    findings = []
    for signature, matches in zip(sheet.signatures, sheet.matches or [()] * len(sheet.signatures), strict=True):
        best = best_match(matches)
        picture = thumbnail(signature.ink, best.comparison if best else None) if thumbnails else None
        findings.append(Finding(signature.page, signature.box, signature.confidence, tuple(matches), picture))
    return replace(sheet, signatures=(), matches=(), findings=findings)


def guard(sheet: Sheet, stage: Callable[..., Sheet], *arguments: Any) -> Sheet:
    """Run a stage. A sheet that it fails on goes on as unreadable, so that one document cannot stop a night."""
    try:
        return stage(sheet, *arguments)
    except CAUSED_BY_CONTENT as error:
        return _failed(sheet, error)


def guard_batch(sheets: Sequence[Sheet], stage: Callable[..., list[Sheet]], *arguments: Any) -> list[Sheet]:
    """Run a batched stage; if it fails, find the sheet at fault by running them one at a time."""
    try:
        return stage(sheets, *arguments)
    except CAUSED_BY_CONTENT:
        return [guard(sheet, lambda alone: stage([alone], *arguments)[0]) for sheet in sheets]


def _failed(sheet: Sheet, error: Exception) -> Sheet:
    # The message could hold an account number, so it goes to the row and not to the log.
    log.warning("Document %s could not be analysed (%s).", sheet.document.document_id, type(error).__name__)
    cause = f"The image could not be analysed ({type(error).__name__}: {str(error).strip()})."
    return Sheet(sheet.document, sheet.last, sheet.pages, {"unreadable": cause, **sheet.problems})
