"""Exchange signature regions with layoutparser. Needs the `layoutparser` extra."""

from collections.abc import Collection, Iterable
from typing import Any, Protocol

import cv2
from layoutparser.elements import Layout, Rectangle, TextBlock

from ..schemas.records import Box, Page, Signature
from .locate import Located, Region, regions_in_boxes

LABEL = "Signature"


class LayoutModel(Protocol):
    """Any of layoutparser's detection models."""

    def detect(self, image: Any) -> Layout: ...


def to_layout(page: Page, found: Iterable[Region | Signature]) -> Layout:
    """The regions or signatures found on a page, as blocks of type "Signature" in the page's pixels."""
    rows, columns = page.pixels.shape
    blocks = []
    for number, item in enumerate(found):
        x, y, width, height = item.box
        place = Rectangle(x * columns, y * rows, (x + width) * columns, (y + height) * rows)
        blocks.append(TextBlock(place, id=number, type=LABEL, score=item.confidence))
    return Layout(blocks, page_data={"width": columns, "height": rows, "index": page.number - 1})


def from_layout(page: Page, layout: Layout, labels: Collection[str | int] = (LABEL,)) -> Located:
    """Take the blocks whose type is among `labels`, in any letter case, as the page's signatures, for `denoise`."""
    rows, columns = page.pixels.shape
    wanted = {str(label).casefold() for label in labels}
    blocks: list[Any] = [block for block in layout if str(getattr(block, "type", None)).casefold() in wanted]
    boxes = []
    for block in blocks:
        left, top, right, bottom = block.coordinates
        box = Box(left / columns, top / rows, (right - left) / columns, (bottom - top) / rows)
        boxes.append((box, 1.0 if block.score is None else float(block.score)))
    return regions_in_boxes(page, sorted(boxes, key=lambda pair: -pair[1]))


def locate_with(model: LayoutModel, page: Page, labels: Collection[str | int] = (LABEL,)) -> Located:
    """Use a layoutparser model in the place of `locate_signatures`. The page must be upright."""
    return from_layout(page, model.detect(cv2.cvtColor(page.pixels, cv2.COLOR_GRAY2RGB)), labels)
