"""Synthetic inputs for the speed benchmark. Nothing here is timed."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from inkaudit.models.synthetic.cash_letter import CheckItem, group4, write_cash_letter
from inkaudit.models.synthetic.checks import draw_check
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.scanner import bitonal, specimen_scan
from inkaudit.models.synthetic.writers import Writer

DESIGNS = 24
LABELLED_WRITERS = 12
CONTRACT_PAGES = 4


def account_of(number: int) -> str:
    return f"{number + 1:010}"


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(header)
        csv.writer(file).writerows(rows)
    return path


class Inputs:
    """A specimen and a check for each of some writers; larger inputs repeat those images under new numbers."""

    def __init__(self, folder: Path, writers: int) -> None:
        self.folder, self.rng = folder, np.random.default_rng(0)
        self.writers = [Writer(seed) for seed in range(writers)]
        self.fronts = []
        for number, writer in enumerate(self.writers):
            Image.fromarray(specimen_scan(writer.sign(self.rng), number)).save(self.specimen(number))
            signature = writer.forge(self.rng) if number % 10 == 9 else writer.sign(self.rng)
            self.fronts.append(group4(bitonal(draw_check([signature], number % DESIGNS, seed=number).pixels)))
        drawn = draw_contract([self.writers[0].sign(self.rng)], pages=CONTRACT_PAGES)
        self.contract = [Image.fromarray(bitonal(page.pixels) > 0) for page in drawn]

    def specimen(self, number: int) -> Path:
        return self.folder / f"specimen-{number % len(self.writers)}.png"

    def specimens(self, accounts: int) -> Path:
        rows = ((account_of(n), f"Signer {n % len(self.writers)}", self.specimen(n)) for n in range(accounts))
        return write_csv(self.folder / f"specimens-{accounts}.csv", ("account", "signer", "path"), rows)

    def letters(self, checks: int, files: int = 1, accounts: int | None = None) -> Path:
        """Checks drawn on accounts that are spread over the whole store."""
        folder = self.folder / f"letters-{checks}-{files}-{accounts}"
        folder.mkdir(exist_ok=True)
        items = self._checks(accounts or len(self.writers))
        for number in range(files):
            with (folder / f"{number}.x937").open("wb") as file:
                write_cash_letter(file, islice(items, checks // files))
        return folder

    def _checks(self, accounts: int) -> Iterator[CheckItem]:
        for serial in range(1, 10**9):
            number = serial * 7919 % accounts
            front = self.fronts[number % len(self.fronts)]
            yield CheckItem(account_of(number), Decimal(100 + serial % 900), front, front, str(serial))

    def contracts(self, pages: int, files: int, suffix: str) -> Path:
        """A manifest of scanned contracts, on which every fourth page is signed."""
        first, *rest = islice(cycle(self.contract), pages // files)
        data = io.BytesIO()
        options = (
            {"format": "PDF", "resolution": 200} if suffix == "pdf" else {"format": "TIFF", "compression": "group4"}
        )
        first.save(data, save_all=True, append_images=rest, **options)
        name = f"contract-{pages}-{files}.{suffix}"
        (self.folder / name).write_bytes(data.getvalue())
        rows = ((name, account_of(0), number + 1) for number in range(files))  # another amount, another document
        return write_csv(self.folder / f"{name}.csv", ("path", "account", "amount"), rows)

    def labelled(self) -> tuple[Path, Path]:
        """A CSV of labelled signatures, and one of pairs among them."""
        rows = []
        for number, writer in enumerate(self.writers[:LABELLED_WRITERS]):
            for take, label in enumerate(["genuine"] * 5 + ["forged"] * 5):
                trace = writer.sign(self.rng) if label == "genuine" else writer.forge(self.rng)
                rows.append((self.folder / f"sample-{number}-{take}.png", number, label))
                Image.fromarray(specimen_scan(trace, take)).save(rows[-1][0])
        pairs = ((self.specimen(writer), path) for path, writer, _ in rows)
        return (
            write_csv(self.folder / "labels.csv", ("path", "writer", "label"), rows),
            write_csv(self.folder / "pairs.csv", ("reference", "questioned"), pairs),
        )
