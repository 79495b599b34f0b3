"""The public signature sets: for the reproductions, and as a labels CSV for `inkaudit evaluate`.

python benchmarks/public_data.py --data DATA --output DIR
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkaudit.models.bundle import load_models
from inkaudit.models.strokes import binarise, cropped
from inkaudit.models.training.corpus import decode_grey, read_rows
from inkaudit.schemas.records import Comparison, Page
from inkaudit.transforms.denoise import specimen_ink
from inkaudit.transforms.read.user_csv import csv_bytes
from inkaudit.transforms.verify import compare_templates, describe

Row = dict[str, Any]
SPLITS = ("train", "validation", "test")


def signature_rows(data: Path, dataset: str = "*", splits: Sequence[str] = SPLITS) -> list[Row]:
    """Each writer's genuine samples first, then each forger's, in ascending order."""
    rows = read_rows(data / "signatures", splits, dataset)
    return sorted(rows, key=lambda r: (r["dataset"], r["writer"], not r["genuine"], r["forger"] or "", r["sample"]))


def pipeline_comparisons(specimen: Row, questioned: Sequence[Row]) -> list[Comparison]:
    """What the default pipeline makes of each scan, given one specimen."""
    models = load_models()
    first, *rest = (specimen_ink([Page(1, decode_grey(row["image"]))], models)[0] for row in (specimen, *questioned))
    reference = describe([first], models, reference=True)
    return compare_templates([(template, reference) for template in describe(rest, models)], models, explain=False)


def percent(share: float) -> float:
    return round(100 * float(share), 2)


def write_labels(rows: Sequence[Row], folder: Path) -> None:
    """The images are saved as black strokes on white, since paper tone and canvas size give the label away."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for number, row in enumerate(rows):
        strokes = np.pad(cropped(binarise(decode_grey(row["image"]))), 16)
        cv2.imwrite(str(folder / f"{number}.png"), 255 - strokes)
        lines.append((f"{number}.png", row["writer"], "genuine" if row["genuine"] else "forged", row["dataset"]))
    (folder / "labels.csv").write_bytes(csv_bytes(("path", "writer", "label", "dataset"), lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the public sets as images and a labels.csv.")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--dataset", default="*")
    parser.add_argument("--split", default="test", choices=SPLITS)
    arguments = parser.parse_args()
    write_labels(signature_rows(arguments.data, arguments.dataset, [arguments.split]), arguments.output)
