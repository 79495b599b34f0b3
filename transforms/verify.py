"""Describe signatures, and compare them with specimens."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..models.bundle import Models
from ..models.copies import is_copy
from ..models.template import Template, make_template
from ..schemas.records import Comparison, Ink, Methods
from .blocks import slice_blocks

__all__ = ["Template", "compare_templates", "describe", "make_template", "same_image"]


def describe(inks: Sequence[Ink], models: Models, reference: bool = False) -> list[Template]:
    sliced = ((ink, slice_blocks(ink, reference)) for ink in inks)
    return [make_template(ink, canvases, models.verifier.embed(canvases)) for ink, canvases in sliced]


def compare_templates(
    questions: Sequence[tuple[Template, Sequence[Template]]],
    models: Models,
    explain: bool = True,
    methods: Methods = Methods(),  # noqa: B008 (immutable)
) -> list[Comparison]:
    """Compare each questioned signature with one signer's specimens. Without `explain`, rely on the scores alone."""
    return [_compare(questioned, specimens, models, explain, methods) for questioned, specimens in questions]


def same_image(first: Ink, second: Ink) -> bool:
    """Tell whether two inks are one signature, scanned or scaled differently."""
    return is_copy(first.strokes, second.strokes)


def _compare(
    questioned: Template, specimens: Sequence[Template], models: Models, explain: bool, methods: Methods
) -> Comparison:
    traces = {index: each.ink.trace for index, each in enumerate(specimens) if each.ink.trace}
    if questioned.ink.trace and traces:
        comparison = models.pen.compare(questioned.ink.trace, list(traces.values()), methods.pen_matcher)
        return replace(comparison, specimen=list(traces)[comparison.specimen])
    comparison = models.verifier.compare(questioned, specimens, methods.feature_classifier, explain)
    if not questioned.ink.trace and not traces:
        return comparison
    # Some pads count y upwards without saying so, and their drawings come out upside down.
    [flipped] = describe([Ink(np.flipud(questioned.ink.strokes).copy())], models)
    other = models.verifier.compare(flipped, specimens, methods.feature_classifier, explain)
    drawn = questioned.ink.trace or other.specimen in traces
    if drawn and other.score > comparison.score:
        comparison = replace(other, saliency=np.flipud(other.saliency).copy(), copied=other.copied or comparison.copied)
    return replace(comparison, method="pen_shape")
