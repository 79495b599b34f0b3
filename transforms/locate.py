"""Find the signatures on a page."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..models.bundle import Models
from ..models.locator import Locator
from ..models.locator.boxes import merge_votes
from ..models.locator.networks import Votes
from ..models.locator.pose import Posed, skew_of
from ..models.locator.views import CHECK_SIDE, PAGE_SIDE, Corners, page_view, with_margin
from ..schemas.records import WHOLE_PAGE, Box, Floats, Grey, Kind, Page, PenTrace
from .quality import Problem, check_damage, content_box, content_cells, emptiness, is_check_shaped, page_kind

LEAST_CONFIDENCE = 2 / 3
LEAST_ON_CHECK = 0.5  # for its best candidate, since nearly every check is signed
MOST_SIGNATURES = 64  # on one page

_SURE = 0.75
_UNLIKELY = 0.5
_HIGHEST_ON_CHECK = 0.45  # of its height: above lie the date, the payee and the amount
_CLOSER_LOOKS = (1.25, 0.84)  # times the usual scale
_SURELY_TURNED = 0.5


@dataclass(frozen=True, slots=True)
class Region:
    """One signature with the paper around it, upright. `corners` is its place in those `surroundings`."""

    surroundings: Posed
    corners: Corners
    confidence: float

    @classmethod
    def around(cls, page: Posed, corners: Corners, confidence: float) -> "Region":
        shape = page.pixels.shape
        left, top, right, bottom = with_margin(with_margin(with_margin(corners, shape), shape), shape)
        inside = corners[0] - left, corners[1] - top, corners[2] - left, corners[3] - top
        return cls(page.cut((left, top, right, bottom)), inside, confidence)

    @property
    def box(self) -> Box:
        return self.surroundings.box_on_page(self.corners)


@dataclass(frozen=True, slots=True)
class Located:
    """What was found on one page, best first, or the pen trace that stands in a page's place."""

    page: int
    regions: tuple[Region, ...] = ()
    problem: Problem | None = None
    trace: PenTrace | None = None


def locate_signatures(part: Page | PenTrace, kind: Kind, models: Models) -> Located:
    """Find signatures whichever way up the page lies. With kind "signature" the whole page is one crop."""
    if isinstance(part, PenTrace):
        return Located(1, trace=part)
    look = _Look(Posed.of_page(part.pixels), kind, models.locator)
    if kind == "check":
        look = look.trimmed()
    if problem := emptiness(look.page.pixels, look.cells, kind):
        return Located(part.number, problem=problem)
    if kind == "signature":
        return regions_in_boxes(part, [(WHOLE_PAGE, 1.0)])
    look = look.upright().levelled()
    regions = look.regions()
    problem = check_damage(look.page.pixels, look.content, signed=bool(regions)) if kind == "check" else None
    return Located(part.number, regions, problem)


def upright_pose(page: Page, models: Models) -> Posed:
    """The page turned by quarters until its print reads upright."""
    return _Look(Posed.of_page(page.pixels), page_kind(page), models.locator).upright().page


def regions_in_boxes(page: Page, boxes: Iterable[tuple[Box, float]], pose: Posed | None = None) -> Located:
    """Take somebody else's boxes, each with a confidence, for the signatures on a page. Ink outside them is left."""
    whole, regions = pose or Posed.of_page(page.pixels), []
    for box, confidence in boxes:
        crop = whole.cut(_within(whole.corners_of(box), whole.pixels.shape))
        regions.append(Region(crop, (0, 0, crop.pixels.shape[1], crop.pixels.shape[0]), confidence))
    return Located(page.number, tuple(regions))


class _Look:
    """A page in one pose. Nothing is computed before it is needed, so an upright page is looked at once."""

    def __init__(self, page: Posed, kind: Kind, locator: Locator) -> None:
        rows, columns = page.pixels.shape
        self.check_shaped = is_check_shaped((rows, columns))
        self.page, self.locator = page.turned(1) if self.check_shaped and rows > columns else page, locator
        self.kind: Kind = kind
        self.on_check = kind == "check" and self.check_shaped
        self.side = CHECK_SIDE if self.check_shaped else PAGE_SIDE
        self.scale = max(rows, columns) / self.side

    @cached_property
    def view(self) -> Grey:
        return page_view(self.page.pixels, self.side)

    @cached_property
    def cells(self) -> Grey:
        return content_cells(self.view)

    @cached_property
    def content(self) -> Corners:
        return content_box(self.cells, self.scale)

    @cached_property
    def votes(self) -> Votes:
        return self.locator.votes(self.view, self.on_check)

    def trimmed(self) -> "_Look":
        """The check alone, if it was scanned on a larger sheet."""
        if self.check_shaped:
            return self
        left, top, right, bottom = self.content
        if right == left or not is_check_shaped((bottom - top, right - left)):
            return self
        slack = 0.02 * max(right - left, bottom - top) * np.array([-1, -1, 1, 1])
        return _Look(self.page.cut(_within(slack + self.content, self.page.pixels.shape)), self.kind, self.locator)

    def upright(self) -> "_Look":
        chances = self.votes.turns * ((1, 0, 1, 0) if self.check_shaped else 1)
        quarters = int(chances.argmax())
        if chances[0] >= _SURELY_TURNED * chances[quarters]:
            return self
        # Print that runs sideways is plain to see, but which side is up is best told by looking at both.
        others = [_Look(self.page.turned(turn), self.kind, self.locator) for turn in ((1, 3) if quarters % 2 else (2,))]
        return max([self, *others], key=lambda look: float(look.votes.turns[0]))

    def levelled(self) -> "_Look":
        skew = skew_of(self.view)
        return _Look(self.page.levelled(skew), self.kind, self.locator) if skew else self

    def regions(self) -> tuple[Region, ...]:
        """A check whose signatures are plain to see gets one look; anything else with a candidate gets three."""
        looks = [(self.votes.boxes * self.scale, self.votes.chances)]
        found = self._merged(looks)
        plain = bool(found) and found[0][1] > _SURE and not any(_UNLIKELY < chance <= _SURE for _, chance in found)
        if not plain if self.on_check else found:
            found = self._merged([*looks, *map(self._votes_at, _CLOSER_LOOKS)])
        shape = self.page.pixels.shape
        kept = [(box, chance) for box, chance in found if chance >= LEAST_CONFIDENCE][:MOST_SIGNATURES]
        if self.on_check and not kept:
            kept = [(box, chance) for box, chance in found[:1] if chance >= LEAST_ON_CHECK]
        return tuple(Region.around(self.page, _within(box, shape), chance) for box, chance in kept)

    def _merged(self, looks: list[tuple[Floats, Floats]]) -> list[tuple[Floats, float]]:
        highest = _HIGHEST_ON_CHECK * len(self.page.pixels) if self.on_check else -np.inf
        return [(box, chance) for box, chance in merge_votes(looks) if box[1] + box[3] >= 2 * highest]

    def _votes_at(self, zoom: float) -> tuple[Floats, Floats]:
        side = round(self.side * zoom)
        votes = self.locator.votes(page_view(self.page.pixels, side), self.on_check)
        return votes.boxes * (max(self.page.pixels.shape) / side), votes.chances


def _within(box: np.ndarray, shape: tuple[int, ...]) -> Corners:
    """Whole pixels inside the image, and at least one of them."""
    left, top, right, bottom = (round(side) for side in box.tolist())
    left, top = min(max(left, 0), shape[1] - 1), min(max(top, 0), shape[0] - 1)
    return left, top, min(max(right, left + 1), shape[1]), min(max(bottom, top + 1), shape[0])
