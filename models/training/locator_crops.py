"""Training examples for the denoiser: a signature laid over print, scanned, and the truth about every pixel."""

from collections.abc import Iterator

import cv2
import numpy as np

from ...schemas.records import Floats, Grey
from ..locator.views import Corners, crop_scale, crop_view, darkness_on, paper_of, scaled, with_margin
from ..strokes import cropped
from ..synthetic.ornaments import print_barcode, print_micr, print_pattern
from ..synthetic.scanner import worn_scan
from ..synthetic.sheet import Field, Sheet, deposit, overlap, pick, resized
from .locator_stock import Stock, artwork, as_batch, fitted

WINDOW = (144, 384)

_PRINT = (
    *("Sincerely yours,", "AUTHORIZED SIGNATURE", "Vice President", "Very truly yours,", "Signature", "DOLLARS", "MP"),
    *("Managing Director", "SIGN HERE", "Security Features Details on Back", "0123456789", "Authorized signature", "X"),
)
_CLUTTER = ("text",) * 5 + ("rule", "stamp") * 4 + ("frame", "pattern", "art") * 2 + ("micr", "bars")


def crop_batches(stock: Stock, size: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Views, and for each pixel 1 for the signature, 0 for other marks and -1 for paper, which is not scored."""
    while True:
        views, truths = zip(*(_windowed(*crop_example(stock, rng), rng) for _ in range(size)), strict=True)
        yield as_batch(views), as_batch(truths) * 2 - 1


def crop_example(stock: Stock, rng: np.random.Generator) -> tuple[Grey, Grey]:
    """The denoiser's view of one crop, and its truth: 255 signature, 128 other marks, 0 paper."""
    grey, cover, printed, box = _scene(stock, rng)
    scale = crop_scale(grey.shape)
    grey, cover, printed = (scaled(layer, scale) for layer in (grey, cover, printed))
    darkness = darkness_on(grey, paper_of(grey))
    stroke = cover > 50
    halo = cv2.dilate(stroke.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & (printed < 50)
    truth = np.where(stroke | halo, np.uint8(255), np.uint8(128)) * (darkness > max(0.14 * int(darkness.max()), 14))
    return crop_view(darkness, box, scale), truth


def _scene(stock: Stock, rng: np.random.Generator) -> tuple[Grey, Grey, Grey, Corners]:
    """The scanned crop, the signature's ink, the darkness of all else, and the box as a detector might give it."""
    form = pick(rng, (_check,) * 10 + (_contract, _letter, _letter, _letter, _letter) + (_plain,) * 4)(stock, rng)
    field = pick(rng, [field for field in form.fields if field.purpose == "signature"])
    cover, left, top = fitted(stock.signature(rng), field, rng)
    left, top = (
        np.clip(at, 0, max(form.pixels.shape[axis] - cover.shape[axis], 0)) for axis, at in ((1, left), (0, top))
    )
    box, (x, y, right, bottom) = _framing(cover, left, top, form.pixels.shape, rng)
    paper = form.pixels[y:bottom, x:right].copy()
    if form.font:
        _surround(paper, form, field, (x, y), stock, rng)
    printed = darkness_on(paper, paper_of(paper))
    ink = np.zeros_like(paper)
    if rng.random() > 0.04:
        np.copyto(*overlap(ink, _penned(cover, rng), left - x, top - y))
    deposit(paper, ink, 0, 0, rng.uniform(0.42, 1) ** 0.6)
    return worn_scan(paper, rng), ink, printed, (box[0] - x, box[1] - y, box[2] - x, box[3] - y)


def _framing(
    cover: Grey, left: float, top: float, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[Corners, Corners]:
    """A box and a crop: a detector's rough box with its margin, or a person's loose crop, which is its own box."""
    height, width = cover.shape
    by_hand = rng.random() < 0.3
    slack = (
        rng.uniform(0, 45, 4) if by_hand else 4 + rng.normal(0, 0.045, 4) * (width, height * 1.4, width, height * 1.4)
    )
    sides = np.array([left, top, left + width, top + height]) + slack * (-1, -1, 1, 1)
    x, y = int(np.clip(sides[0], 0, shape[1] - 16)), int(np.clip(sides[1], 0, shape[0] - 16))
    box = x, y, int(np.clip(sides[2], x + 16, shape[1])), int(np.clip(sides[3], y + 16, shape[0]))
    return box, box if by_hand else with_margin(box, shape)


def _check(stock: Stock, rng: np.random.Generator) -> Sheet:
    return pick(rng, stock.checks)


def _contract(stock: Stock, rng: np.random.Generator) -> Sheet:
    return pick(rng, [sheet for sheet in stock.contracts if sheet.fields[0].purpose == "signature"] or stock.checks)


def _plain(stock: Stock, rng: np.random.Generator) -> Sheet:
    """A specimen's paper: mostly bare, which is marked by having no font."""
    paper = np.full((520, 900), rng.integers(190, 256), np.uint8)
    return Sheet(paper, pick(rng, ("", "", "", "sans")), fields=[Field("signature", 100, 90, 700, 300)])


def _letter(stock: Stock, rng: np.random.Generator) -> Sheet:
    """Some print of a real page, away from its own signatures and, on a check, from its other handwriting."""
    for _ in range(12):
        page = pick(rng, stock.pages)
        rows, columns = page.pixels.shape
        x, y = (
            int(rng.uniform(0, max(columns - 640, 0))),
            int(rng.uniform(0.52 if columns > 1.8 * rows else 0.15, 0.8) * rows),
        )
        area = page.pixels[y : y + 320, x : x + 640]
        clear = not ((page.boxes[:, :2] < (x + 640, y + 320)) & (page.boxes[:, 2:] > (x, y))).all(axis=1).any()
        if clear and min(area.shape) > 200 and 0.004 < (area[70:250:2, 100:540:2] < 128).mean() < 0.09:
            return Sheet(area, "", fields=[Field("signature", 90, 80, 460, 130)])
    return _plain(stock, rng)


def _surround(
    paper: Grey, form: Sheet, own: Field, origin: tuple[int, int], stock: Stock, rng: np.random.Generator
) -> None:
    """Add the neighbouring handwriting, and clutter that no design of ours has."""
    for field in form.fields:
        near = -field.height < field.y - origin[1] < paper.shape[0] and field.x + field.width > origin[0]
        if near and field is not own and field.purpose != "signature" and rng.random() < 0.7:
            cover, left, top = fitted(pick(rng, stock.writing[field.purpose]), field, rng)
            deposit(paper, cover, left - origin[0], top - origin[1], rng.uniform(0.6, 0.95))
    layer = Sheet(np.full_like(paper, 255), pick(rng, stock.fonts), pick(rng, (300, 400)), int(rng.uniform(0, 150)))
    for _ in range(pick(rng, (0, 0, 1, 1, 2, 3))):
        _clutter(layer, stock, rng)
    cv2.multiply(paper, layer.pixels, paper, 1 / 255)


def _clutter(layer: Sheet, stock: Stock, rng: np.random.Generator) -> None:
    rows, columns = layer.pixels.shape
    x, y = rng.uniform(-0.2, 0.8) * columns, rng.beta(0.9, 0.7) * rows
    match pick(rng, _CLUTTER):
        case "text":
            layer.text(pick(rng, _PRINT), x, y + 8, 12 * 3.6 ** rng.random(), bold=rng.random() < 0.2)
        case "rule":
            ends = (round(x - 0.3 * columns), round(y)), (round(x + columns), round(y + rng.normal(0, 0.015) * columns))
            cv2.line(layer.pixels, *ends, (layer.tone,), pick(rng, (1, 1, 2, 3)), cv2.LINE_AA)
        case "frame":
            x, y, right, bottom = (np.array([0, 0, 1, 1]) + rng.normal(0, 0.1, 4) + (0.05, 0.1, -0.05, -0.1)) * (
                (columns, rows) * 2
            )
            layer.frame(x, y, right - x, bottom - y, pick(rng, (1, 1, 2, 3, 6)))
        case "pattern":
            for seed in rng.integers(2**31, size=1).repeat(rng.integers(1, 4)):
                print_pattern(layer.pixels, np.random.default_rng(seed))
        case "stamp":
            stamp = cropped(resized(pick(rng, stock.stamps), rng.uniform(0.6, 1.1)))
            deposit(layer.pixels, stamp, x, y - stamp.shape[0] / 2, rng.uniform(0.4, 0.9))
        case "bars":
            print_barcode(
                layer, rng.beta(0.6, 0.5) * columns, rng.uniform(0, 0.4) * rows, rows, rng.uniform(12, 45), rng
            )
        case "micr":
            print_micr(
                layer,
                f"T{rng.integers(10**9)}U {rng.integers(10**5)}",
                x,
                rows * rng.uniform(0.65, 1),
                rng.uniform(2.3, 4),
            )
        case _:
            art = resized(artwork(stock, rng), rng.uniform(0.4, 1))
            deposit(layer.pixels, art, x, y - rng.random() * len(art), rng.uniform(0.4, 0.95))


def _penned(cover: Grey, rng: np.random.Generator) -> Grey:
    """Another pen: broader, finer, or one that skips."""
    if rng.random() < 0.15:
        cover = np.asarray(cv2.dilate(cover, np.ones(rng.integers(2, 4, 2), np.uint8)), np.uint8)
    elif rng.random() < 0.2:
        cover = np.asarray(cv2.addWeighted(cover, 0.3, cv2.erode(cover, np.ones((2, 2), np.uint8)), 0.7, 0), np.uint8)
    if rng.random() < 0.3:
        flow = rng.integers(rng.integers(40, 180), 256, np.add(cover.shape, 12) // 12, dtype=np.uint8)
        cover = np.asarray(cv2.multiply(cover, cv2.resize(flow, cover.shape[::-1]), scale=1 / 255), np.uint8)
    return cover


def _windowed(view: Grey, truth: Grey, rng: np.random.Generator) -> tuple[Grey, Grey]:
    """Cut or pad to the size of a batch, keeping the crop's real edges more often than chance would."""
    top, left = (
        -np.clip(rng.uniform(-0.4, 1.4), 0, 1) * max(have - want, 0)
        for have, want in zip(view.shape, WINDOW, strict=True)
    )
    windows = np.zeros(WINDOW, np.uint8), np.zeros(WINDOW, np.uint8)
    for window, layer in zip(windows, (view, truth), strict=True):
        np.copyto(*overlap(window, layer, left, top))
    return windows
