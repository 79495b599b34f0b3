import cv2
import numpy as np
import pytest
from support.handwriting import scan_of

from inkaudit.models.casework.blocks import Blocks, lift_paper, slice_rotated
from inkaudit.models.casework.imitations import freehand, stranger, traced, variation
from inkaudit.models.casework.scans import from_scan, from_strokes
from inkaudit.models.strokes import binarise
from inkaudit.models.synthetic.writers import Writer

TRACE = Writer(1).sign(np.random.default_rng(0))


def test_lifting_whitens_paper_noise_and_keeps_ink():
    assert lift_paper(np.array([[251, 238, 100, 0]], np.uint8)).tolist() == [[0, 0, 147, 255]]


def test_a_block_is_its_window_turned_about_the_centre():
    image = np.random.default_rng(0).integers(256, size=(60, 80), dtype=np.uint8)
    upright, turned = Blocks([image], 21, np.array([(0, 40, 30, 0), (0, 40, 30, 90)])).pixels()[..., 0] * 255
    assert upright == pytest.approx(image[20:41, 30:51])
    assert turned == pytest.approx(np.rot90(upright))


def test_blocks_step_over_the_ink_through_the_full_circle_and_skip_bare_paper():
    image = np.zeros((100, 600), np.uint8)
    image[::5, :300] = 200
    _, x, _, degrees = slice_rotated([image], 100, 20, 60).places.T
    assert set(degrees) == {0, 60, 120, 180, 240, 300}
    # A fifth of the left half is ink, so a window that is under 37.5% on it has under 7.5%.
    assert set(x) == set(range(40, 301, 20))


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 400)])
def test_the_finest_mark_still_gets_blocks(shape):
    strokes = np.zeros(shape, np.uint8)
    strokes[0, 0] = strokes[-1, -1] = 255
    assert len(slice_rotated([from_strokes(strokes, 110)], 96, 8, 60)) >= 6


def test_resolution_and_paper_tone_do_not_change_what_is_sliced():
    plain = from_scan(scan_of(TRACE), 225)
    other = from_scan(scan_of(TRACE, paper=200).repeat(2, 0).repeat(2, 1), 225)
    assert other.shape == pytest.approx(plain.shape, abs=3)
    assert np.median(other) == 0
    assert other.mean() == pytest.approx(plain.mean(), rel=0.05)


def outline(image):
    return cv2.Canny(image, 100, 200).sum()


def corners(images):
    outlines = (
        cv2.findContours((image > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE) for image in images
    )
    return sum(len(cv2.approxPolyDP(each, 1.2, True)) for found, _ in outlines for each in found)


def test_generated_forgeries_differ_in_line_or_proportion_but_not_in_pen():
    specimen, makers = from_strokes(binarise(scan_of(TRACE)), 110), (variation, traced, freehand, stranger)
    made = {make: [make(specimen, np.random.default_rng(seed)) for seed in range(12)] for make in makers}
    length = {make: np.mean([outline(image) for image in images]) for make, images in made.items()}
    assert corners(made[traced]) > 1.02 * corners(made[variation])
    assert np.std([len(image) for image in made[freehand]]) > 2 * np.std([len(image) for image in made[variation]])
    for make, images in made.items():
        pen_width = np.mean([image.sum() for image in images]) / length[make]
        assert pen_width == pytest.approx(specimen.sum() / outline(specimen), rel=0.25)
