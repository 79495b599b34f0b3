"""The raw material of the locator's training: signatures, other handwriting, blank forms and real pages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...schemas.errors import UsageError
from ...schemas.records import Floats, Grey
from ..locator.views import to_patches
from ..strokes import binarise, cropped
from ..synthetic.checks import CheckDetails, blank_check, in_words
from ..synthetic.contracts import blank_contract_page
from ..synthetic.ornaments import rubber_stamp
from ..synthetic.sheet import BUILT_IN_FONTS, Field, Sheet, inked, pick, resized, turned
from ..synthetic.writers import Writer
from .corpus import decode_grey, read_rows

SAMPLES_PER_WRITER = 14
PAGE_SIDE_PX = 1900

# Families of the Debian font packages that docs/locating.md lists. Any that are absent are done without.
_PRINT_FONTS = ("liberation", "dejavus", "nimbus", "c059", "p052", "urw", "z003", "ocr")
_HAND_FONTS = (
    "dkg",
    "breip",
    "rufscript",
    "stevehand",
    "delphine",
    "humor",
    "ecolier",
    "becausewe",
    "kristi",
    "dancing",
)
_NOTES = (
    *("Read and approved", "Certified true copy", "please file", "Lu et approuve", "rent for March", "invoice 2041"),
    *("Bon pour accord", "see page 4", "call me about this", "thank you", "copy to accounts", "Done at the office on"),
)
_NAMES = ("Example Supply Company", "City Water Board", "Cash", "Sample Holdings Ltd", "Tax Office", "Self", "Garage")


class RealPage(NamedTuple):
    """A scanned page, with the left, top, right and bottom of each signature."""

    dataset: str
    pixels: Grey
    boxes: Floats


@dataclass(frozen=True, slots=True)
class Stock:
    """All at about 200 dpi. In signatures, writing and stamps, 255 is ink."""

    signatures: dict[str, list[Grey]]
    writing: dict[str, list[Grey]]
    stamps: list[Grey]
    checks: list[Sheet]
    contracts: list[Sheet]
    pages: list[RealPage]
    fonts: list[str]

    def signature(self, rng: np.random.Generator) -> Grey:
        """One at random, small sources favoured, bent so that it is never seen twice."""
        sources = list(self.signatures.values())
        shares = np.sqrt([len(source) for source in sources])
        cover = pick(rng, sources[rng.choice(len(sources), p=shares / shares.sum())])
        cover = cv2.resize(cover, None, fx=rng.uniform(0.85, 1.15), fy=rng.uniform(0.85, 1.15))
        cover = np.asarray(cv2.flip(cover, 1) if rng.random() < 0.15 else cover, np.uint8)
        return cropped(turned(cover, rng.normal(8, 14) if rng.random() < 0.12 else rng.normal(0, 2.5)))


def gather_stock(data: Path, fonts: Path, size: float = 1.0) -> Stock:
    """Read the `train` split under `data` and synthesise the rest. Real blank checks are left out, to validate on."""
    rng = np.random.default_rng(0)
    printing = [*BUILT_IN_FONTS, *_fonts_named(fonts, _PRINT_FONTS)]
    hands = [Writer(seed) for seed in range(10_000, 10_000 + _count(400, size))]
    rows = list(read_rows(data / "pages", ["train"]))
    scans = [row for row in rows if row["dataset"] not in ("blank_checks", "handwriting")]
    if not scans:
        raise UsageError(f"{data / 'pages'} has no `train` pages to learn from.")
    signatures = _real_signatures(data, _count(SAMPLES_PER_WRITER, size), rng)
    signatures["synthetic"] = [inked(hand.sign(rng), rng.uniform(1.8, 4)) for hand in hands]
    parties = [[f"Party {letter}" for letter in "ABCD"[: rng.integers(5)]] for _ in range(_count(120, size))]
    return Stock(
        signatures,
        _writing(hands, _fonts_named(fonts, _HAND_FONTS), [r for r in rows if r["dataset"] == "handwriting"], rng),
        [rubber_stamp(pick(rng, printing), rng) for _ in range(_count(150, size))],
        [blank_check(rng, _details(rng), 1 + (rng.random() < 0.08), printing) for _ in range(_count(600, size))],
        [blank_contract_page(rng, names, int(rng.integers(1, 4)), printing) for names in parties],
        [_real_page(row) for row in scans[:: round(1 / size)]],
        printing,
    )


def as_batch(images: Sequence[Grey]) -> Floats:
    return np.stack([to_patches(image) for image in images]) * np.float32(1 / 255)


def artwork(stock: Stock, rng: np.random.Generator) -> Grey:
    """Bold print that might pass for ink: display lettering, an emblem, or a piece of a real letterhead."""
    if rng.random() < 0.35:
        page = pick(rng, stock.pages).pixels
        top = page[: len(page) // 7, int(rng.uniform(0, 0.7) * page.shape[1]) :][:, :480]
        return cropped(binarise(top)).copy()
    strip = Sheet(np.zeros((160, 900), np.uint8), pick(rng, stock.fonts), pick(rng, (300, 500)), tone=255)
    if emblem := rng.random() < 0.6:
        _emblem(strip.pixels[10:150, 10:150], rng)
    if not emblem or rng.random() < 0.6:
        words = pick(rng, (str.upper, str))(pick(rng, (*_NAMES, "Signature", "Bank", "Sign here", "No. 0123456")))
        strip.text(words, 155, rng.uniform(80, 140), rng.uniform(24, 80), bold=rng.random() < 0.3)
    return resized(cropped(strip.pixels), rng.uniform(0.5, 1.1))


def _emblem(cover: Grey, rng: np.random.Generator) -> None:
    """Bars, polygons and rings, mirrored about the middle as most emblems are."""
    for _ in range(rng.integers(2, 7)):
        points, line = rng.integers(0, len(cover), (3, 2), np.int32), pick(rng, (-1, -1, 2, 4, 7))
        colour = (pick(rng, (255, 255, 255, 0)),)
        match rng.integers(3):
            case 0:
                cv2.rectangle(cover, points[0].tolist(), (int(points[0, 0]) + 12, int(points[1, 1])), colour, line)
            case 1:
                cv2.drawContours(cover, [points], 0, colour, line)
            case _:
                cv2.circle(cover, (70, 70), int(points[0, 0]) // 2, colour, line)
    cover |= cover[:, ::-1]
    cover[-6:] |= np.uint8(255 * (rng.random() < 0.3 or not cover.any()))


def fitted(cover: Grey, field: Field, rng: np.random.Generator) -> tuple[Grey, float, float]:
    """Size writing for a field and place it as people do, carelessly. Returns it with its left and top."""
    signed = field.purpose == "signature"
    room = min(field.width / cover.shape[1], field.height * (1.1 if signed else 1.2) / cover.shape[0])
    natural = rng.uniform(0.65, 1.2 if signed else 2.2)
    room *= pick(rng, (1, 1, 1, 1, 0.65))
    cover = resized(cover, min(natural, room * rng.uniform(0.55 if signed else 0.7, 1.35 if signed else 1.2)))
    height, width = cover.shape
    if not signed:
        left = field.x + rng.uniform(0, 0.4) * (field.width - width)
        return cover, left, field.y + field.height - height * rng.uniform(0.7, 1.1)
    left = field.x + rng.uniform(0.1, 0.9) * (field.width - width) + rng.normal(0, 0.06) * field.width
    return cover, left, field.y + field.height - height * rng.uniform(0.55, 1.05) + rng.normal(0, 0.1) * field.height


def _count(full: int, size: float) -> int:
    return max(round(full * size), 2)


def _fonts_named(folder: Path, families: Sequence[str]) -> list[str]:
    return [str(file) for file in sorted(folder.rglob("*.[ot]tf")) if file.name.lower().startswith(tuple(families))]


def _details(rng: np.random.Generator) -> CheckDetails:
    routing, account, serial = (str(rng.integers(10 ** (digits - 1), 10**digits)) for digits in (9, 10, 4))
    return CheckDetails(payer=pick(rng, _NAMES), routing=routing, account=account, serial=serial)


def _real_signatures(data: Path, per_writer: int, rng: np.random.Generator) -> dict[str, list[Grey]]:
    writers, signatures = defaultdict(list), defaultdict(list)
    for row in read_rows(data / "signatures", ["train"]):
        writers[row["dataset"], row["writer"]].append(row)
    for (dataset, _), rows in writers.items():
        for index in rng.permutation(len(rows))[:per_writer]:
            strokes = _without_frame(binarise(decode_grey(rows[index]["image"])))
            if np.count_nonzero(strokes) > 300:
                signatures[dataset].append(resized(cropped(strokes), 200 / rows[index]["dpi"]))
    return dict(signatures)


def _without_frame(strokes: Grey) -> Grey:
    """Some crops include the printed box of the form; those are of no use as pure ink, unless it stands apart."""
    lines = cv2.erode(strokes, np.ones((1, strokes.shape[1] // 3), np.uint8), borderValue=(0,))
    if not lines.any():
        return strokes
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strokes)
    framing = (
        (stats[:, 2] > 0.6 * strokes.shape[1]) | (stats[:, 3] > 12 * stats[:, 2]) | (stats[:, 2] > 20 * stats[:, 3])
    )
    return np.where(framing[labels], 0, strokes).astype(np.uint8)


def _writing(
    hands: Sequence[Writer], fonts: Sequence[str], sheets: Sequence[dict[str, Any]], rng: np.random.Generator
) -> dict[str, list[Grey]]:
    """Handwriting that is no signature, by purpose: from the motor model, script fonts and real sheets of words."""
    writing = defaultdict(list)
    for hand in hands:
        writing["initials"].append(inked(hand.initials(rng), rng.uniform(2, 3.5)))
        for purpose, text in _texts(rng).items():
            if fonts and rng.random() < 0.5:
                writing[purpose].append(_lettered(text, pick(rng, fonts), rng))
            else:
                writing[purpose].append(inked(hand.write(text, rng), rng.uniform(1.8, 3.5)))
    for row in sheets:
        image = decode_grey(row["image"])
        for box in row["boxes"]:
            word = cropped(binarise(image[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]))
            purpose = {"payee": "name", "amount_words": "words"}.get(box["kind"], box["kind"])
            writing[purpose] += [word] * (len(hands) // 40)
    return dict(writing)


def _texts(rng: np.random.Generator) -> dict[str, str]:
    day, month, year, amount = (
        rng.integers(1, 29),
        rng.integers(1, 13),
        rng.integers(10, 99),
        int(10 ** rng.uniform(1, 5)),
    )
    return {
        "name": pick(rng, _NAMES),
        "date": pick(rng, (f"{month}/{day}/{year}", f"{day:02}.{month:02}.20{year}", f"{day} March 20{year}")),
        "amount": f"{amount:,}.{year}",
        "words": pick(rng, (in_words(amount).capitalize(), pick(rng, _NOTES))),
    }


def _lettered(text: str, font: str, rng: np.random.Generator) -> Grey:
    """Text in a script font, warped so that no two letters are alike."""
    strip = Sheet(np.zeros((130, 1100), np.uint8), font, tone=255)
    strip.text(text, 20, 85, rng.uniform(40, 64))
    rows, columns = np.indices(strip.pixels.shape, dtype=np.float32)
    across, down = (cv2.resize(rng.normal(0, 2.2, (5, 36)).astype(np.float32), (1100, 130)) for _ in range(2))
    slant = np.float32(rng.uniform(-0.1, 0.4)) * (rows - 85)
    return cropped(
        np.asarray(cv2.remap(strip.pixels, columns + across + slant, rows + down, cv2.INTER_LINEAR), np.uint8)
    ).copy()


def _real_page(row: dict[str, Any]) -> RealPage:
    pixels = decode_grey(row["image"])
    scale = min(PAGE_SIDE_PX / max(pixels.shape), 1)
    corners = [(b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]) for b in row["boxes"]]
    return RealPage(row["dataset"], resized(pixels, scale), np.array(corners, np.float32).reshape(-1, 4) * scale)
