"""Measure locating and denoising: on the real pages of a split, and on its signatures written on real blank checks."""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkaudit.models.bundle import Models, load_models
from inkaudit.models.locator.boxes import areas, shared_areas
from inkaudit.models.synthetic.scanner import bitonal
from inkaudit.models.synthetic.sheet import deposit, overlap, resized
from inkaudit.models.training.corpus import Sample, decode_grey, read_rows, read_signatures
from inkaudit.schemas.records import Grey, Kind, Page, Signature
from inkaudit.transforms.denoise import denoise
from inkaudit.transforms.locate import locate_signatures
from inkaudit.transforms.quality import page_kind

Row = dict[str, Any]


def find(pixels: Grey, kind: Kind, models: Models) -> list[Signature]:
    return denoise(locate_signatures(Page(1, np.ascontiguousarray(pixels)), kind, models), models)


def percent(part: float, whole: float) -> float:
    return round(100 * part / max(whole, 1), 1)


def labelled(row: Row, kind: str) -> np.ndarray:
    boxes = [(b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]) for b in row["boxes"] if b["kind"] == kind]
    return np.array(boxes, np.float32).reshape(-1, 4)


def matching(box: np.ndarray, truths: np.ndarray, loose: bool) -> np.ndarray:
    """Intersection over union of a half; against a loosely drawn box, lying mostly inside it."""
    shared = shared_areas(box, truths)
    if loose:
        return (shared >= 0.6 * areas(box)) & (shared >= 0.1 * areas(truths))
    return 3 * shared >= areas(box) + areas(truths)


def tally_page(row: Row, turns: int, models: Models) -> Counter[str]:
    pixels, truths = decode_grey(row["image"]), labelled(row, "signature")
    kind, start = page_kind(Page(1, pixels)), time.process_time()
    found = find(pixels, kind, models)
    tally = Counter(pages=1, signatures=len(truths), microseconds=round(1e6 * (time.process_time() - start)))
    for x, y, width, height in (signature.box for signature in found):
        box = np.array([x, y, x + width, y + height], np.float32) * (pixels.shape[::-1] * 2)
        if (hits := matching(box, truths, loose=row["dataset"] != "tobacco800")).any():
            tally["right"], truths = tally["right"] + 1, np.delete(truths, hits.argmax(), axis=0)
        else:
            tally["initials" if matching(box, labelled(row, "initials"), loose=True).any() else "wrong"] += 1
    again = find(np.rot90(pixels, turns), kind, models)
    tally["same"] = [s.ink.strokes.tobytes() for s in again] == [s.ink.strokes.tobytes() for s in found]
    return tally


def measure_pages(data: Path, split: str, models: Models) -> dict[str, Any]:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for number, row in enumerate(read_rows(data / "pages", [split])):
        if row["dataset"] not in ("blank_checks", "handwriting"):
            tallies[row["dataset"]].update(tally_page(row, 1 + number % 3, models))
    return {
        dataset: {
            "pages": tally["pages"],
            "signatures": tally["signatures"],
            "precision": percent(tally["right"], tally["right"] + tally["wrong"]),
            "recall": percent(tally["right"], tally["signatures"]),
            "initials_taken_for_signatures": tally["initials"],
            "same_ink_when_turned": percent(tally["same"], tally["pages"]),
            "ms": round(tally["microseconds"] / 1000 / tally["pages"], 1),
        }
        for dataset, tally in tallies.items()
    }


def signed(blank: Row, sample: Sample, rng: np.random.Generator) -> tuple[Grey, Grey]:
    """A blank check signed across its signature field and scanned bitonal at 200 dpi, and the signature's pixels."""
    pixels = decode_grey(blank["image"])
    scale = 1400 / pixels.shape[1]
    pixels, (field,) = resized(pixels, scale), labelled(blank, "signature_field") * scale
    room = 1.15 * (field[2:] - field[:2]) / sample.strokes.shape[::-1]
    cover = resized(sample.strokes, min(200 / sample.dpi, *room))
    left, top = field[:2] + rng.uniform(0.35, 0.7, 2) * (field[2:] - field[:2]) - np.divide(cover.shape[::-1], 2)
    deposit(pixels, cover, left, top, rng.uniform(0.7, 0.9))
    scan, ink = bitonal(pixels), np.zeros_like(pixels)
    np.copyto(*overlap(ink, cover, left, top))
    return scan, (ink > 50) & (scan == 0)


def ink_errors(signature: Signature, truth: Grey) -> tuple[float, float]:
    """The signature's pixels lost, and other pixels kept, as shares of the signature."""
    strokes, kept = signature.ink.strokes, np.zeros(truth.shape, np.uint8)
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(truth.astype(np.uint8), strokes, cv2.TM_CCORR))
    np.copyto(*overlap(kept, strokes, x, y))
    return (truth & (kept == 0)).sum() / truth.sum(), (~truth & (kept > 0)).sum() / truth.sum()


def measure_checks(data: Path, split: str, models: Models, count: int) -> dict[str, Any]:
    """No blank check is trained on, so the `train` designs serve for validation."""
    blanks = list(read_rows(data / "pages", ["test" if split == "test" else "train"], "blank_checks"))
    samples = [sample for sample in read_signatures(data, [split]) if sample.dataset != "chinese"]
    rng, errors, seconds = np.random.default_rng(0), [], 0.0
    for number, index in enumerate(rng.permutation(len(samples))[:count]):
        scan, truth = signed(blanks[number % len(blanks)], samples[index], rng)
        start = time.process_time()
        found = find(scan, "check", models)
        seconds += time.process_time() - start
        errors += [ink_errors(signature, truth) for signature in found[:1]]
    lost, extra = np.mean(errors, axis=0)
    checks = min(count, len(samples))
    figures = {"found": percent(len(errors), checks), "ink_lost": percent(lost, 1), "other_kept": percent(extra, 1)}
    return {"checks": checks, **figures, "ms": round(1000 * seconds / checks, 1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public data sets")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--model", help="a model folder; the shipped one by default")
    parser.add_argument("--checks", type=int, default=400)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    chosen = load_models(options.model)
    on_checks = measure_checks(options.data, options.split, chosen, options.checks)
    print(json.dumps({"blank_checks": on_checks, **measure_pages(options.data, options.split, chosen)}))
