import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.ink import box_overlap, find, ink_agreement

from inkaudit.models.locator.pose import Posed, skew_of
from inkaudit.models.locator.views import from_patches, page_view, to_patches
from inkaudit.models.synthetic.checks import draw_check
from inkaudit.models.synthetic.scanner import bitonal
from inkaudit.models.synthetic.sheet import resized, turned
from inkaudit.schemas.records import Page
from inkaudit.transforms.denoise import denoise
from inkaudit.transforms.locate import locate_signatures
from inkaudit.transforms.quality import page_kind


def skewed(pixels, degrees):
    return 255 - turned(255 - pixels, degrees)


def box_of(ink):
    x, y, width, height = cv2.boundingRect((ink > 127).astype(np.uint8))
    return Posed.of_page(ink).box_on_page((x, y, x + width, y + height))


@pytest.mark.parametrize("design", range(2000, 2010))
def test_a_check_gives_its_signature_and_nothing_else(design, sign, models):
    drawn = draw_check([sign(design)], design)
    (signature,) = find(bitonal(drawn.pixels), "check", models)
    assert box_overlap(signature.box, drawn.boxes[0]) > 0.7
    assert ink_agreement(signature.ink.strokes, drawn.ink) > 0.9


@pytest.mark.parametrize("design", range(2000, 2010))
def test_the_payee_amount_and_date_of_an_unsigned_check_are_not_signatures(design, models):
    located = locate_signatures(Page(1, bitonal(draw_check([], design).pixels)), "check", models)
    assert (denoise(located, models), located.problem) == ([], None)


def test_two_signatures_on_a_check_are_found_apart(sign, models):
    drawn = draw_check([sign(4), sign(5)], design=4)
    found = sorted(find(drawn.pixels, "check", models), key=lambda signature: signature.box.x)
    assert [box_overlap(one.box, box) > 0.7 for one, box in zip(found, drawn.boxes, strict=True)] == [True, True]


def test_initials_and_dates_on_a_contract_are_not_signatures(contract, models):
    initialled, signed = contract
    assert find(initialled.pixels, "contract", models) == []
    found = sorted(find(signed.pixels, "contract", models), key=lambda signature: signature.box.y)
    assert [box_overlap(one.box, box) > 0.7 for one, box in zip(found, signed.boxes, strict=True)] == [True, True]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_check_gives_upright_ink_and_a_box_as_displayed(quarters, check, models):
    (signature,) = find(np.rot90(check.pixels, quarters), "check", models)
    assert box_overlap(signature.box, box_of(np.rot90(check.ink, quarters))) > 0.8
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.9


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_contract_gives_the_same_ink(quarters, contract, models):
    upright, other = (find(np.rot90(contract[1].pixels, turn), "contract", models) for turn in (0, quarters))
    assert len(other) == 2
    assert all(np.array_equal(a.ink.strokes, b.ink.strokes) for a, b in zip(upright, other, strict=True))


@pytest.mark.parametrize("degrees", [-7, 3.5])
def test_a_skewed_check_is_levelled(degrees, check, models):
    located = locate_signatures(Page(1, skewed(check.pixels, degrees)), "check", models)
    (signature,) = denoise(located, models)
    assert located.problem is None
    assert box_overlap(signature.box, box_of(turned(check.ink, degrees))) > 0.6
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.88


@pytest.mark.parametrize("degrees", [-9, -2.5, 0, 4.4])
def test_skew_is_measured_to_half_a_degree(degrees, contract):
    assert skew_of(page_view(skewed(contract[0].pixels, degrees), 832)) == pytest.approx(-degrees, abs=0.5)


@pytest.mark.parametrize("dpi", [100, 300, 600])
def test_resolution_does_not_change_the_ink(dpi, check, models):
    (signature,) = find(resized(check.pixels, dpi / 200), "check", models)
    assert ink_agreement(signature.ink.strokes, check.ink, scale=dpi / 200) > 0.9


def test_a_check_scanned_on_a_whole_sheet_is_found(check, models):
    sheet = np.pad(check.pixels, ((150, 1400), (120, 180)), constant_values=255)
    located = locate_signatures(Page(1, sheet), "check", models)
    (signature,) = denoise(located, models)
    assert located.problem is None
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.9


def with_right_half(pixels, tone):
    return np.hstack([pixels[:, :700], np.full((len(pixels), 700), tone, np.uint8)])


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda pixels: np.full_like(pixels, 255), "blank"),
        (lambda pixels: np.random.default_rng(0).integers(225, 245, pixels.shape, dtype=np.uint8), "blank"),
        (np.zeros_like, "black"),
        (lambda pixels: 255 - pixels, "black"),
        (lambda pixels: pixels[:, :850], "cut_off"),
        (lambda pixels: pixels[:, 600:], "cut_off"),
        (lambda pixels: pixels[: len(pixels) * 6 // 10], "cut_off"),
        (lambda pixels: with_right_half(pixels, 255), "cut_off"),
        (lambda pixels: with_right_half(pixels, 0), "cut_off"),
    ],
)
def test_a_damaged_front_is_named(damage, problem, check, models):
    assert locate_signatures(Page(1, damage(bitonal(check.pixels))), "check", models).problem == problem


def test_a_page_is_a_check_by_its_shape_whichever_way_it_lies(check, contract):
    pages = check.pixels, check.pixels.T, contract[0].pixels, contract[0].pixels.T
    assert [page_kind(Page(1, pixels)) for pixels in pages] == ["check", "check", "contract", "contract"]


def test_what_is_located_travels_between_processes_without_its_page(contract, models):
    located = locate_signatures(Page(2, contract[1].pixels), "contract", models)
    packed = pickle.dumps(located)
    assert len(packed) < contract[1].pixels.size / 4
    assert [found.box for found in denoise(pickle.loads(packed), models)] == [s.box for s in denoise(located, models)]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from([1, 2, 7, 63, 300, 2500]),
    st.sampled_from([1, 3, 16, 130, 700]),
    st.sampled_from(["check", "contract", "signature"]),
    st.sampled_from([0.001, 0.05, 0.5]),
)
def test_noise_of_any_shape_gives_boxes_on_the_page_or_none(models, rows, columns, kind, density):
    pixels = np.where(np.random.default_rng(rows).random((rows, columns)) < density, 0, 255).astype(np.uint8)
    for signature in find(pixels, kind, models):
        x, y, width, height = signature.box
        assert 0 <= x < x + width <= 1.0001 and 0 <= y < y + height <= 1.0001
        assert signature.ink.strokes.any()


def test_patches_fold_and_unfold():
    image = np.arange(96, dtype=np.uint8).reshape(8, 12)
    patches = to_patches(image)
    assert patches[1, 2].tolist() == image[4:8, 8:12].ravel().tolist()
    assert np.array_equal(from_patches(patches), image)
