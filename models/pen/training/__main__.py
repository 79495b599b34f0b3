"""Fit the pen matchers on the public pen sets, and write their weights into a model folder."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...bundle import seal
from ..matcher import CLASSIC_FILE, SHAPE_FILE, TIMED_FILE
from .corpus import PenWriter, load_writers
from .fit_classic import fit_classic
from .fit_fusion import fit_fusion
from .trials import draw_trials

PARTS = {"timed": TIMED_FILE, "shape": SHAPE_FILE, "classic": CLASSIC_FILE}
ROUNDS = {"timed": 140, "shape": 70}


def fit_part(part: str, writers: Sequence[PenWriter]) -> dict[str, Any]:
    if part == "classic":
        return fit_classic(writers)
    return fit_fusion(draw_trials(writers, part == "timed", ROUNDS[part]))[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m inkaudit.models.pen.training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the pen sets' Parquet files")
    parser.add_argument("output", type=Path, help="a copy of a model folder; its pen weights are replaced")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="leave these data sets out")
    parser.add_argument("--version", default="pen-retrained", help="the folder's new version")
    options = parser.parse_args()
    writers = [w for w in load_writers(options.data, ("train", "validation")) if w.dataset not in options.without]
    if not writers:
        parser.error(f"{options.data} holds no pen sets to train on")
    options.output.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        (options.output / PARTS[part]).write_text(json.dumps(fit_part(part, writers), separators=(",", ":")) + "\n")
    seal(options.output, options.version)


if __name__ == "__main__":
    main()
