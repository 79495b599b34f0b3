"""From labelled writers to a complete model folder."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..bundle import weight_files
from ..locator import Locator
from .batches import Batches
from .calibrate import fit_calibration
from .classifiers import fit_classifiers
from .corpus import WriterSamples, by_writer, read_signatures
from .drawn import pen_writers, synthetic_writers
from .lifting import CheckSorter, signatures_on_pages
from .verifier import train_network

SYNTHETIC_WRITERS = 60
BOXED_SETS = ("chinese",)  # their crops hold the form's printed box


def hold_out(writers: Sequence[WriterSamples], every: int) -> tuple[list[WriterSamples], list[WriterSamples]]:
    """Split into writers to train on and writers to calibrate on: every so many of each set who have forgeries."""
    seen: dict[str, int] = defaultdict(int)
    training, held = [], []
    for writer in writers:
        seen[writer.dataset] += writer.can_calibrate
        (held if writer.can_calibrate and seen[writer.dataset] % every == 0 else training).append(writer)
    return training, held


def corpus_writers(data: Path, locator: Locator) -> tuple[list[WriterSamples], list[WriterSamples]]:
    """The writers behind the shipped verifier. The `test` split is never read."""
    train, validation = (
        by_writer(sample for sample in read_signatures(data, [split]) if sample.dataset not in BOXED_SETS)
        for split in ("train", "validation")
    )
    training, held = hold_out([writer for writer in train if writer.genuine], 7)
    training += [writer for writer in by_writer(signatures_on_pages(data, locator)) if len(writer.genuine) > 2]
    rng = np.random.default_rng(0)
    drawn = [*pen_writers(data, rng), *synthetic_writers(SYNTHETIC_WRITERS, rng)]
    return training + drawn, held + [writer for writer in validation if writer.can_calibrate]


def copy_weights(base: Path, output: Path) -> None:
    """Fill `output` with the base model's files, but keep those that an interrupted training has already made."""
    output.mkdir(parents=True, exist_ok=True)
    for file in weight_files(base):
        if not (output / file.name).exists():
            shutil.copyfile(file, output / f"{file.name}.part").replace(output / file.name)


def train_verifier(
    training: Sequence[WriterSamples],
    held: Sequence[WriterSamples],
    base: Path | None,
    output: Path,
    steps: int,
    progress: Callable[[int, int], None],
) -> None:
    """Train the network and the feature classifiers, then calibrate their fusion. `output` must hold a locator."""
    sorter = CheckSorter(Locator(output))
    train_network(Batches(training, sorter), base, output, steps, progress)
    fit_classifiers([writer for writer in training if not writer.drawn], sorter, output, np.random.default_rng(0))
    fit_calibration(held, sorter, output, np.random.default_rng(0))
