import pytest
from support.ink import box_overlap, ink_agreement

from inkaudit.schemas.records import Page
from inkaudit.transforms.denoise import denoise
from inkaudit.transforms.locate import locate_signatures

layoutparser = pytest.importorskip("layoutparser", reason="the layoutparser extra is not installed")

from inkaudit.transforms.layout import from_layout, locate_with, to_layout  # noqa: E402


def test_regions_go_out_as_a_layout_and_come_back(contract, models):
    page = Page(2, contract[1].pixels)
    located = locate_signatures(page, "contract", models)
    layout = layoutparser.load_dict(to_layout(page, located.regions).to_dict())
    assert [(block.type, block.score) for block in layout] == [("Signature", r.confidence) for r in located.regions]
    back = from_layout(page, layout)
    assert [box_overlap(a.box, b.box) > 0.98 for a, b in zip(back.regions, located.regions, strict=True)] == [True] * 2


def test_a_layoutparser_model_can_be_the_locator(check, models):
    x, y, width, height = check.boxes[0]

    class FixedModel:
        def detect(self, image):
            rows, columns, _colours = image.shape
            place = layoutparser.Rectangle(x * columns, y * rows, (x + width) * columns, (y + height) * rows)
            heading = layoutparser.TextBlock(layoutparser.Rectangle(0, 0, 400, 100), type="Title", score=0.9)
            return layoutparser.Layout([heading, layoutparser.TextBlock(place.pad(9, 9, 9, 9), type="sig", score=0.8)])

    (signature,) = denoise(locate_with(FixedModel(), Page(1, check.pixels), labels=["SIG"]), models)
    assert signature.confidence == 0.8
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.9
