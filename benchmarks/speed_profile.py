"""Processor time for each stage of the job, and for the two baselines, on one core."""

import datetime as dt
import io
import resource
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from inkaudit.models.bundle import load_models
from inkaudit.pipeline import ReferenceStore
from inkaudit.pipeline.workers import batches
from inkaudit.schemas.policy import Policy
from inkaudit.schemas.records import Page
from inkaudit.schemas.sources import Source
from inkaudit.transforms import sheets
from inkaudit.transforms.blocks import slice_blocks
from inkaudit.transforms.checks import front_of, presentment_keys
from inkaudit.transforms.denoise import denoise
from inkaudit.transforms.gather import judge_document
from inkaudit.transforms.identify import Reading, identify
from inkaudit.transforms.locate import locate_signatures
from inkaudit.transforms.pages import read_pages
from inkaudit.transforms.read.survey import survey
from inkaudit.transforms.read.x9 import read_checks
from inkaudit.transforms.units import plan_units
from inkaudit.transforms.write import write_batch

BLOCK, BLOCK_STRIDE = 64, 16


def processor_ms(work: Callable[[], Any], checks: int) -> tuple[Any, float]:
    started = time.process_time()
    result = work()
    return result, round(1000 * (time.process_time() - started) / checks, 3)


def stage_profile(letter: Path, references: Path, output: Path) -> dict[str, float]:
    """Milliseconds a check, from the stages' plain functions. What a whole run takes beyond their sum is Beam's."""
    models, policy, store, source = load_models(), Policy(), ReferenceStore(references), Source(uri=str(letter))
    units = plan_units(identify(source, Reading()), "profile", lambda _: dt.date.today())
    pieces = [piece for unit in units for piece in unit.pieces]
    checks = [check for piece in pieces for check in read_checks(source, piece.span)]

    def each(stage: Callable[..., Any], *arguments: Any) -> Callable[[list], list]:
        return lambda items: [stage(item, *arguments) for item in items]

    def batched(stage: Callable[..., list], *arguments: Any) -> Callable[[list], list]:
        return lambda items: [sheet for batch in batches(items, 16) for sheet in stage(batch, *arguments)]

    stages = {
        "plan": lambda _: (survey(source), list(presentment_keys(pieces, policy))),
        "decode (in the sandbox)": lambda _: sum(front_of(check).number for check in checks),
        "read": lambda _: [sheet for unit in units for sheet in read_pages(unit, policy, Reading())],
        "locate": each(sheets.locate_sheet, models),
        "denoise": each(sheets.denoise_sheet, models),
        "slice": each(sheets.slice_sheet),
        "network": batched(sheets.embed_sheets, models),
        "features": each(sheets.measure_sheet),
        "match": batched(sheets.match_sheets, store, models, policy.methods),
        "thumbnail": each(sheets.picture_sheet),
        "vote": each(judge_document, policy),
        "write": lambda judged: write_batch(units[0].batch, judged, str(output), str(output)),
    }
    profile = {}
    for _ in range(2):  # the first pass loads the models
        items = None
        for name, stage in stages.items():
            items, profile[name] = processor_ms(lambda stage=stage, items=items: stage(items), len(checks))
    return profile | {"all stages": round(sum(profile.values()), 3)}


def decode_floor(fronts: Sequence[bytes]) -> float:
    """Milliseconds to decode a front and do nothing else."""
    arrays = [np.frombuffer(front, np.uint8) for front in fronts] * 5
    return processor_ms(lambda: sum(len(cv2.imdecode(each, cv2.IMREAD_GRAYSCALE)) for each in arrays), len(arrays))[1]


def straightforward_build(fronts: Sequence[bytes]) -> float:
    """Milliseconds a check with pdf2image, float TensorFlow and a forward pass for each inked block.

    It is flattered: it borrows this project's locator, and does no comparing, explaining or writing.
    """
    import tensorflow as tf
    from pdf2image import convert_from_bytes

    from inkaudit.models.training.network import load_network

    models = load_models()
    network = tf.function(load_network(models.folder, (BLOCK, BLOCK)))
    network(np.zeros((1, BLOCK, BLOCK, 1), np.float32))

    def describe(pdf: bytes) -> None:
        page = Page(1, np.asarray(convert_from_bytes(pdf, dpi=200, grayscale=True)[0]))
        for signature in denoise(locate_signatures(page, "check", models), models):
            windows = np.lib.stride_tricks.sliding_window_view(slice_blocks(signature.ink)[0], (BLOCK, BLOCK))
            for block in windows[::BLOCK_STRIDE, ::BLOCK_STRIDE].reshape(-1, 1, BLOCK, BLOCK, 1):
                if block.any():
                    network(block / np.float32(255))

    pdfs = [io.BytesIO() for _ in fronts]
    for front, pdf in zip(fronts, pdfs, strict=True):
        Image.open(io.BytesIO(front)).save(pdf, "PDF", resolution=200)
    poppler_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    own = processor_ms(lambda: [describe(pdf.getvalue()) for pdf in pdfs], len(pdfs))[1]
    return round(own + 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - poppler_before) / len(pdfs), 1)
