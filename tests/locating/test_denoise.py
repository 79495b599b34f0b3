import numpy as np
import pytest
from support.ink import box_overlap, find, ink_agreement

from inkaudit.models.strokes import binarise
from inkaudit.models.synthetic.ornaments import rubber_stamp
from inkaudit.models.synthetic.scanner import specimen_scan, speckled
from inkaudit.models.synthetic.sheet import Sheet, deposit, fill_in, resized
from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.records import Box, Page
from inkaudit.transforms.denoise import denoise, ink_in_box, specimen_ink
from inkaudit.transforms.locate import locate_signatures


@pytest.mark.parametrize("writer", range(6))
@pytest.mark.parametrize("scale", [1, 3])
def test_a_clean_crop_keeps_its_ink_and_its_resolution(writer, scale, sign, models):
    scan = resized(specimen_scan(sign(writer)), scale)
    (ink,) = specimen_ink([Page(1, scan)], models)
    assert set(np.unique(ink.strokes)) == {0, 255}
    assert ink_agreement(ink.strokes, binarise(scan)) > 0.99


def test_a_crop_loses_the_printed_line_that_runs_through_it(sign, models):
    scan = specimen_scan(sign(1))
    ruled = scan.copy()
    ruled[2 * len(scan) // 3] = 40
    (ink,) = specimen_ink([Page(1, ruled)], models)
    assert ink_agreement(ink.strokes, binarise(scan)) > 0.95


def test_paper_tone_shading_and_pen_darkness_leave_no_trace(sign, models):
    scan = specimen_scan(sign(3))
    shaded = scan * np.linspace(0.55, 0.9, scan.shape[1])
    faint = 255 - (255 - scan) * 0.4
    plain, *others = (specimen_ink([Page(1, grey.astype(np.uint8))], models)[0] for grey in (scan, shaded, faint))
    for other in others:
        assert np.count_nonzero(other.strokes) == pytest.approx(np.count_nonzero(plain.strokes), rel=0.03)


def test_most_stamps_and_specks_over_a_signature_go(check, models):
    agreements = []
    for rng in map(np.random.default_rng, range(9)):
        pixels, box = check.pixels.copy(), check.boxes[0]
        deposit(pixels, rubber_stamp("sans", rng), box.x * 1400 - 170, box.y * len(pixels) - 60, 0.7)
        signature = find(speckled(pixels, rng), "check", models)[0]
        agreements.append(ink_agreement(signature.ink.strokes, check.ink))
    assert np.median(agreements) > 0.88


def signature_card(trace):
    card = Sheet(np.full((800, 1200), 250, np.uint8))
    card.frame(30, 30, 1140, 740, 3)
    card.text("SIGNATURE CARD", 600, 120, 44, align=0.5, bold=True)
    for row, line in enumerate(("Name: Signer A", "Account: 0012345678", "Signature:")):
        card.text(line, 90, 250 + 150 * row, 32)
    card.rule(270, 1000, 555)
    card.leave("signature", 300, 950, 552, 130)
    return fill_in(card, [(card.fields[0], trace)], np.random.default_rng(0))


def test_a_card_or_a_check_works_as_a_specimen(check, sign, models):
    for drawn in (signature_card(sign(6)), check):
        (ink,) = specimen_ink([Page(1, drawn.pixels)], models)
        assert ink_agreement(ink.strokes, drawn.ink) > 0.9


def test_a_signed_contract_gives_each_of_its_signatures_as_a_specimen(contract, models):
    assert len(specimen_ink([Page(number, page.pixels) for number, page in enumerate(contract, 1)], models)) == 2


def test_a_signature_alone_on_a_whole_page_is_a_specimen(sign, models):
    scan = specimen_scan(sign(2))
    (ink,) = specimen_ink([Page(1, np.pad(scan, ((300, 1700), (200, 1000)), mode="edge"))], models)
    assert ink_agreement(ink.strokes, binarise(scan)) > 0.99


def printed_name():
    sheet = Sheet(np.full((120, 420), 250, np.uint8))
    sheet.text("Authorized Signature", 30, 70, 30)
    sheet.rule(10, 410, 30)
    return sheet.pixels


@pytest.mark.parametrize("pixels", [np.full((200, 500), 240, np.uint8), np.zeros((200, 500), np.uint8), printed_name()])
def test_a_specimen_without_handwriting_is_refused(pixels, models):
    with pytest.raises(UnreadableError, match="no signature was found"):
        specimen_ink([Page(1, pixels)], models)


def test_a_pen_trace_is_drawn_and_keeps_its_timing(sign, models):
    trace = sign(0)
    (signature,) = denoise(locate_signatures(trace, "contract", models), models)
    assert signature.ink.trace is trace
    assert np.array_equal(specimen_ink([trace], models)[0].strokes, signature.ink.strokes)


def test_a_clerks_loose_box_gives_the_ink_inside_it(check, models):
    x, y, width, height = check.boxes[0]
    signature = ink_in_box(Page(3, check.pixels), Box(x - 0.04, y - 0.04, width + 0.5, height + 0.1), models)
    assert signature.page == 3
    assert box_overlap(signature.box, check.boxes[0]) > 0.8
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.9


def test_a_clerks_box_on_an_upside_down_check_gives_upright_ink(check, models):
    x, y, width, height = check.boxes[0]
    box = Box(0.99 - x - width, 0.98 - y - height, width + 0.02, height + 0.04)
    signature = ink_in_box(Page(1, check.pixels[::-1, ::-1].copy()), box, models)
    assert ink_agreement(signature.ink.strokes, check.ink) > 0.9


def test_a_clerks_box_on_print_is_refused(contract, models):
    with pytest.raises(UnreadableError, match="no handwriting"):
        ink_in_box(Page(1, contract[0].pixels), Box(0.2, 0.2, 0.25, 0.06), models)
