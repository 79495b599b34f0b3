"""Leave only the signature's strokes: paper pattern, lines, captions, stamps and specks go."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..models.bundle import Models
from ..models.locator.lift import lift_from_page
from ..models.locator.views import Corners, crop_scale, page_view, with_margin
from ..models.pen.draw import draw_trace
from ..schemas.errors import UnreadableError
from ..schemas.records import WHOLE_PAGE, Box, Grey, Ink, Page, PenTrace, Signature
from .locate import Located, Region, locate_signatures, regions_in_boxes, upright_pose
from .quality import page_kind

_LEAST_INK = 150  # pixels, at the scale at which the denoiser sees a crop; what it leaves of a caption is less
_SPECIMEN_VIEW = 400  # pixels on the longer side
_MOST_MARKS_IN_CROP = 110
_DOMINANT = 0.35
_MARK = 60  # darkness


def denoise(located: Located, models: Models) -> list[Signature]:
    """Each signature's ink, upright and cropped. A region that turns out to hold no handwriting is dropped."""
    if located.trace is not None:
        return [Signature(located.page, WHOLE_PAGE, 1.0, draw_trace(located.trace))]
    signatures = (_signature(located.page, region, models) for region in located.regions)
    return [signature for signature in signatures if signature is not None]


def ink_in_box(page: Page, box: Box, models: Models) -> Signature:
    """The signature inside a box that a person drew."""
    for signature in denoise(regions_in_boxes(page, [(box, 1.0)], upright_pose(page, models)), models):
        return signature
    raise UnreadableError("there is no handwriting in the box")


def specimen_ink(parts: Iterable[Page | PenTrace], models: Models) -> list[Ink]:
    """The signatures in a specimen, best first. It may be a crop, a pen trace, a signature card or a signed page."""
    found = [signature for part in parts for signature in specimen_signatures(part, models)]
    if not found:
        raise UnreadableError("no signature was found: the image is blank or holds only print")
    return [signature.ink for signature in sorted(found, key=lambda signature: -signature.confidence)]


def specimen_signatures(part: Page | PenTrace, models: Models) -> list[Signature]:
    """One page of a specimen. It is a crop if it has few marks and one signature dominates it."""
    if isinstance(part, PenTrace):
        return denoise(locate_signatures(part, "signature", models), models)
    view = page_view(part.pixels, _SPECIMEN_VIEW)
    marks = _marks(view)
    if not len(marks):
        return []
    few = len(marks) <= _MOST_MARKS_IN_CROP
    content = _padded_bounds(marks, view.shape)
    crop = denoise(regions_in_boxes(part, [(content, 1.0)]), models) if few else []
    if crop and _dominates(crop[0], content, view, part):
        return crop
    on_check = denoise(locate_signatures(part, "check", models), models) if page_kind(part) == "check" else []
    return on_check or denoise(locate_signatures(part, "contract", models), models) or crop


def _marks(view: Grey) -> np.ndarray:
    """The x, y, width and height of each connected mark that is more than a speck."""
    stats = cv2.connectedComponentsWithStats(cv2.threshold(view, _MARK, 255, cv2.THRESH_BINARY)[1])[2][1:]
    return stats[stats[:, cv2.CC_STAT_AREA] > 4, :4]


def _padded_bounds(marks: np.ndarray, shape: tuple[int, ...]) -> Box:
    near, far = marks[:, :2].min(axis=0), (marks[:, :2] + marks[:, 2:]).max(axis=0)
    left, top, right, bottom = with_margin((*near.tolist(), *far.tolist()), shape)
    return Box(left / shape[1], top / shape[0], (right - left) / shape[1], (bottom - top) / shape[0])


def _dominates(signature: Signature, content: Box, view: Grey, page: Page) -> bool:
    """Whether it is much of all the ink on the page, and in one band much of the height, unlike lines of writing."""
    strokes = signature.ink.strokes
    all_ink = cv2.mean(cv2.threshold(view, _MARK, 0, cv2.THRESH_TOZERO)[1])[0] / 255 * page.pixels.size
    tallest_band = np.diff(np.flatnonzero(np.r_[True, ~strokes.any(axis=1), True])).max()
    share = min(np.count_nonzero(strokes) / all_ink, tallest_band / (content.height * len(page.pixels)))
    return bool(share >= _DOMINANT)


def _signature(page: int, region: Region, models: Models) -> Signature | None:
    shape = region.surroundings.pixels.shape
    crop = with_margin(region.corners, shape)
    strokes, bounds = _lift(region, region.corners, crop, models)
    if np.count_nonzero(strokes) * crop_scale((crop[3] - crop[1], crop[2] - crop[0])) ** 2 < _LEAST_INK:
        return None
    limits = 0, 0, shape[1], shape[0]
    if any(side == edge != limit for side, edge, limit in zip(bounds, crop, limits, strict=True)):
        # A stroke runs out of the crop: look again with room for the rest of it.
        wider = _lift(region, bounds, with_margin(bounds, shape), models)
        strokes, bounds = wider if wider[0].size else (strokes, bounds)
    return Signature(page, region.surroundings.box_on_page(bounds), region.confidence, Ink(strokes))


def _lift(region: Region, box: Corners, crop: Corners, models: Models) -> tuple[Grey, Corners]:
    """The strokes, cropped, and where they lie in the region's surroundings."""
    left, top = crop[:2]
    strokes = lift_from_page(region.surroundings.pixels, box, crop, models.locator)
    x, y, width, height = cv2.boundingRect(strokes)
    return strokes[y : y + height, x : x + width].copy(), (left + x, top + y, left + x + width, top + y + height)
