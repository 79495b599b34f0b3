"""Slice a signature into rotated blocks."""

from ..models.canvas import REFERENCE_VIEWS, draw_views
from ..schemas.records import Grey, Ink


def slice_blocks(ink: Ink, reference: bool = False) -> Grey:
    """Return the levelled signature on one canvas for each angle; a questioned signature needs only one.

    The CNN is fully convolutional, so one pass over a canvas describes all of its overlapping blocks.
    """
    return draw_views(ink.strokes, REFERENCE_VIEWS if reference else REFERENCE_VIEWS[:1])
