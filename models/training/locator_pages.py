"""Training examples for the detector: checks and pieces of pages, real and synthetic, freshly written on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ...schemas.records import Floats, Grey
from ..locator import Locator
from ..locator.boxes import areas, merge_votes, shared_areas
from ..locator.lift import lift_from_page
from ..locator.networks import inked_cells
from ..locator.views import CELL, CHECK_SIDE, PAGE_SIDE, page_view, scaled, with_margin
from ..strokes import cropped
from ..synthetic.scanner import worn_scan
from ..synthetic.sheet import Field, Sheet, overlap, pick, resized, turned
from .locator_stock import RealPage, Stock, artwork, as_batch, fitted

TILE = 320
FINER = 1.3  # views are kept this much larger than the detector sees them, so that warping does not blur them
TIGHTLY_BOXED = ("tobacco800",)


@dataclass(slots=True)
class Scene:
    """A page's darkness. `scale` takes 200 dpi to its pixels; `unsigned` is a real page with its signatures erased."""

    view: Grey
    scale: float
    boxes: list[Floats] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    unsigned: Grey | None = None
    mistakes: list[Floats] = field(default_factory=list)


class PageExamples:
    """Deals batches. The denoiser tightens loose boxes, and lifts real signatures off their pages to use elsewhere."""

    def __init__(self, stock: Stock, denoiser: Locator, rng: np.random.Generator) -> None:
        self.rng, self.lifted = rng, list[Grey]()
        self.checks = [self._form(sheet, CHECK_SIDE) for sheet in stock.checks]
        self.contracts = [self._form(sheet, PAGE_SIDE) for sheet in stock.contracts]
        real = [self._real(page, denoiser) for page in stock.pages]
        self.real_checks = [scene for scene in real if _is_check(scene.view)]
        self.letters = [scene for scene in real if not _is_check(scene.view)]
        self.signed = [scene for scene in self.letters if scene.boxes]
        self.hard: list[Scene] = []
        self.artwork = [artwork(stock, rng) for _ in range(2 * len(stock.checks))]
        self.stock = replace(
            stock, signatures=stock.signatures | {"pages": self.lifted}, pages=[], checks=[], contracts=[]
        )

    def batches(self, size: int) -> Iterator[tuple[Floats, tuple[Floats, ...]]]:
        while True:
            views, targets = zip(*(self.example() for _ in range(size)), strict=True)
            yield as_batch(views), tuple(np.split(np.stack(targets), (3, 8), axis=-1))

    def example(self) -> tuple[Grey, Floats]:
        """A whole check, or two square pieces of pages side by side."""
        if self.rng.random() < 0.36:
            return self._shown(self._check(), None, 2 * TILE, pick(self.rng, (0,) * 6 + (2,)))
        views, targets = zip(*(self._piece() for _ in range(2)), strict=True)
        return np.hstack(views), np.hstack(targets)

    def find_mistakes(self, detector: Locator) -> None:
        """Note where the detector is wrong on the real pages, to show it those places more often."""
        for scene in self.letters:
            truth = np.array(scene.boxes, np.float32).reshape(-1, 4)
            votes = detector.votes(scaled(scene.view, 1 / FINER), on_check=False)
            found = merge_votes([(votes.boxes * FINER, votes.chances)])
            scene.mistakes = [box for box, sure in found if sure > 0.25 and not shared_areas(box, truth).any()]
        self.hard = [scene for scene in self.letters if scene.mistakes]

    def _form(self, sheet: Sheet, side: int) -> Scene:
        view = page_view(worn_scan(sheet.pixels, self.rng), round(side * FINER))
        return Scene(view, view.shape[1] / sheet.pixels.shape[1], fields=sheet.fields)

    def _real(self, page: RealPage, denoiser: Locator) -> Scene:
        side = round(FINER * (CHECK_SIDE if _is_check(page.pixels) else PAGE_SIDE))
        view, erased, boxes = page_view(page.pixels, side), page.pixels.copy(), []
        for box in page.boxes.astype(int).clip(0):
            left, top, right, bottom = with_margin(tuple(box), erased.shape)
            crop = erased[top:bottom, left:right]
            ink = lift_from_page(erased, tuple(box), (left, top, right, bottom), denoiser)
            crop[cv2.dilate(ink, np.ones((5, 5), np.uint8)) > 0] = np.percentile(crop, 70)
            x, y, width, height = cv2.boundingRect(cv2.medianBlur(cv2.dilate(ink, np.ones((3, 3), np.uint8)), 5))
            if np.count_nonzero(ink) > 300:
                self.lifted.append(resized(cropped(ink), max(2000 / max(erased.shape), 1) ** 0.7))
                if page.dataset not in TIGHTLY_BOXED:
                    tight = np.add((x - 3, y - 3, x + width + 3, y + height + 3), (left, top, left, top))
                    box = np.r_[np.maximum(tight[:2], box[:2] - 6), np.minimum(tight[2:], box[2:] + 6)]
            boxes.append(np.float32(side / max(erased.shape)) * box)
        return Scene(
            view, side / (1400 if _is_check(view) else 2200), boxes, unsigned=page_view(erased, side) if boxes else None
        )

    def _check(self) -> Scene:
        rng = self.rng
        if self.real_checks and rng.random() < 0.15:
            return self._resigned(pick(rng, self.real_checks))
        scene = _copy(pick(rng, self.checks))
        for place in scene.fields:
            if place.purpose != "signature" and rng.random() < 0.85:
                # A name on the payee's line looks just like a signature: only its place tells them apart.
                lookalike = place.purpose in ("name", "words") and rng.random() < 0.2
                self._write(scene, place, self.stock.signature(rng) if lookalike else None)
            elif place.purpose == "signature" and rng.random() < 0.8:
                legible = pick(rng, self.stock.writing["name"]) if rng.random() < 0.12 else None
                self._write(scene, _strayed(place, rng), legible)
        for _ in range(rng.integers(4)):
            self._lay_clear(scene, pick(rng, self.artwork), rng.uniform((0, 0), scene.view.shape[::-1]), False)
        if rng.random() < 0.12:
            self._lay(scene, resized(pick(rng, self.stock.stamps), 0.8), rng.uniform(100, 1100), rng.uniform(50, 400))
        return scene

    def _piece(self) -> tuple[Grey, Floats]:
        rng, focus = self.rng, None
        match pick(rng, ("signed",) * 9 + ("hard",) * 4 + ("letter",) * 3 + ("contract",) * 4):
            case "signed" if self.signed:
                scene = self._resigned(original := pick(rng, self.signed))
                focus = pick(rng, original.boxes)
            case "hard" if self.hard:
                scene = _copy(original := pick(rng, self.hard))
                focus = pick(rng, original.mistakes)
            case "letter" | "hard" if self.letters:
                scene = _copy(pick(rng, self.letters))
            case _:
                scene = _copy(pick(rng, self.contracts))
                for place in scene.fields:
                    if rng.random() < 0.8:
                        self._write(scene, place)
                _, x, y, width, height = pick(rng, scene.fields)
                focus = np.array([x, y, x + width, y + height]) * scene.scale if rng.random() < 0.7 else None
        size = np.array(scene.view.shape[::-1])
        centre = rng.uniform(0.15, 0.85, 2) * size if focus is None else (focus[:2] + focus[2:]) / 2
        centre = centre + rng.uniform(-0.3, 0.3, 2) * TILE * FINER
        for _ in range(pick(rng, (0, 0, 1, 2)) + 2 * (focus is None)):
            self._scribble(scene, centre + rng.uniform(-0.4, 0.4, 2) * TILE * FINER)
        return self._shown(scene, centre, TILE, pick(rng, (0,) * 26 + (1, 2, 2, 2, 3)))

    def _resigned(self, original: Scene) -> Scene:
        """A real page as it is, or with its signatures erased and, mostly, others put in their places."""
        if original.unsigned is None or self.rng.random() < 0.7:
            return _copy(original)
        scene = Scene(original.unsigned.copy(), original.scale)
        for left, top, right, bottom in np.array(original.boxes) / original.scale:
            if self.rng.random() < 0.85:
                self._write(scene, Field("signature", left - 30, top, right - left + 60, max(bottom - top, 70)))
        return scene

    def _scribble(self, scene: Scene, centre: np.ndarray) -> None:
        """Put a note, a date, initials, a stamp or a signature on bare paper, if there is room."""
        rng = self.rng
        kind = pick(rng, ("signature",) * 3 + ("words", "words", "date", "initials", "stamp", "artwork"))
        if kind == "signature" and centre[1] < 0.3 * len(scene.view):
            kind = "words"
        if kind == "signature":
            cover = self.stock.signature(rng)
            cover = resized(cover, rng.uniform(130, 330) / np.sqrt(cover.size))
        else:
            cover = pick(rng, (self.stock.writing | {"stamp": self.stock.stamps, "artwork": self.artwork})[kind])
            cover = turned(resized(cover, rng.uniform(0.7, 1.2)), rng.normal(0, 5))
        self._lay_clear(scene, cover, centre, kind == "signature", over_all=kind == "stamp")

    def _lay_clear(
        self, scene: Scene, cover: Grey, centre: np.ndarray, signature: bool, over_all: bool = False
    ) -> None:
        left, top = centre / scene.scale - np.array(cover.shape[::-1]) / 2
        box = np.array([left, top, left + cover.shape[1], top + cover.shape[0]], np.float32) * scene.scale
        under = scene.view[max(int(box[1]), 0) : max(int(box[3]), 0), max(int(box[0]), 0) : max(int(box[2]), 0)]
        taken = shared_areas(box, np.array(scene.boxes).reshape(-1, 4)).any()
        if under.size > 0.9 * areas(box) and (over_all or (not taken and (under > 90).mean() < 0.04)):
            self._lay(scene, cover, left, top, signature)

    def _write(self, scene: Scene, place: Field, cover: Grey | None = None) -> None:
        signature = place.purpose == "signature"
        if cover is None:
            cover = self.stock.signature(self.rng) if signature else pick(self.rng, self.stock.writing[place.purpose])
        self._lay(scene, *fitted(cover, place, self.rng), signature=signature)

    def _lay(self, scene: Scene, cover: Grey, left: float, top: float, signature: bool = False) -> None:
        """Add ink as a bitonal or a grey scan would show it."""
        if self.rng.random() < 0.5:
            cover = np.asarray(cv2.threshold(cover, self.rng.uniform(40, 125), 255, cv2.THRESH_BINARY)[1], np.uint8)
        else:
            cover = np.asarray(cv2.convertScaleAbs(cover, alpha=self.rng.uniform(0.45, 1.3)), np.uint8)
        cover = scaled(cover, scene.scale)
        (rows, columns), (height, width) = scene.view.shape, cover.shape
        left, top = max(min(left * scene.scale, columns - width), 0), max(min(top * scene.scale, rows - height), 0)
        under, over = overlap(scene.view, cover, left, top)
        np.maximum(under, over, out=under)
        if signature:
            scene.boxes.append(np.array([left - 2, top - 2, left + width + 2, top + height + 2], np.float32))

    def _shown(self, scene: Scene, centre: np.ndarray | None, width: int, turns: int) -> tuple[Grey, Floats]:
        """Warp the part of the scene about `centre` into a tile; with no centre, a whole check into the top left."""
        rng, size = self.rng, np.array(scene.view.shape[::-1])
        zoom = (rng.uniform(0.86, 1.04) if centre is None else np.exp(rng.uniform(-0.25, 0.3))) / FINER
        linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, pick(rng, (0.5, 0.5, 2.5))), zoom)[:, :2]
        linear = linear * (1, rng.uniform(0.9, 1.1))
        middle = size / FINER / 2 + rng.normal(0, 12, 2) if centre is None else np.array([width, TILE]) / 2
        shift = middle - linear @ (size / 2 if centre is None else centre)
        view = np.asarray(cv2.warpAffine(scene.view, np.c_[linear, shift], (width, TILE)), np.uint8)
        view = np.ascontiguousarray(np.rot90(_reinked(view, rng), -turns))
        corners = np.array(scene.boxes).reshape(-1, 2, 2)
        middles = corners.mean(axis=1) @ linear.T + shift
        halves = (corners[:, 1] - corners[:, 0]) / 2 * linear.diagonal()
        targets = _targets(view, np.hstack([middles - halves, middles + halves]), turns)
        # The heat's weight goes to the page's logit or to the check's.
        return view, np.insert(targets, 1 if centre is None else 2, 0, axis=-1)


def _strayed(place: Field, rng: np.random.Generator) -> Field:
    """People sign beside the line or well above it, tiny, or right up into the amount."""
    across = rng.uniform(-300, 60) * (rng.random() < 0.25 and place.x > 850)
    down = rng.uniform(-100, 30) * (rng.random() < 0.5)
    height = place.height * pick(rng, (1, 1, 1, rng.uniform(0.3, 0.7), rng.uniform(1.2, 2.2)))
    top = max(place.y + place.height - height + down, min(place.y, 350 - height / 2))
    return place._replace(x=place.x + across, y=top, height=height)


def _is_check(image: Grey) -> bool:
    return image.shape[1] > 1.8 * image.shape[0]


def _copy(scene: Scene) -> Scene:
    return replace(scene, view=scene.view.copy(), boxes=list(scene.boxes))


def _reinked(view: Grey, rng: np.random.Generator) -> Grey:
    """Bolder or fainter, as on another copier."""
    curve = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25)) * 255 * rng.uniform(0.75, 1.25)
    return np.asarray(cv2.LUT(view, curve.clip(0, 255).astype(np.uint8)), np.uint8)


def _targets(view: Grey, boxes: Floats, turns: int) -> Floats:
    """For each cell: heat and its weight; four distances in cells and their weight; the turn, one-hot and weighted."""
    targets = np.zeros((view.shape[0] // CELL, view.shape[1] // CELL, 11), np.float32)
    targets[..., 1], targets[..., 2:6] = turns == 0, 1
    targets[..., 7 + turns] = inked_cells(view) * (1, 8, 6, 8)[turns]
    rows, columns = (np.indices(targets.shape[:2]) + 0.5) * CELL
    for box in boxes if turns == 0 else ():
        radii = np.maximum((box[2:] - box[:2]) / 2, 1.3 * CELL)
        away = np.hypot((columns - (box[0] + box[2]) / 2) / radii[0], (rows - (box[1] + box[3]) / 2) / radii[1])
        heat = np.clip((1 - away) / 0.5, 0, 1)
        own = heat > targets[..., 0]
        whole = shared_areas(box, np.array([[0, 0, *view.shape[::-1]]]))[0] > 0.8 * areas(box)
        weight = whole * np.sqrt(8 / max(heat.sum(), 2))
        sides = np.stack([columns - box[0], rows - box[1], box[2] - columns, box[3] - rows], axis=-1) / CELL
        targets[own, :7] = np.c_[heat[own], np.full(own.sum(), weight), sides[own].clip(0.1), (weight * heat)[own]]
    return targets
