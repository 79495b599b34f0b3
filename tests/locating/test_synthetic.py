import numpy as np
import pytest

from inkaudit.models.synthetic.checks import draw_check, in_words
from inkaudit.models.synthetic.contracts import draw_contract


def test_a_design_is_repeatable_and_unlike_the_next(check, sign):
    assert np.array_equal(draw_check([sign(0)], design=0).pixels, check.pixels)
    assert not np.array_equal(draw_check([sign(0)], design=1).pixels, check.pixels)


def test_the_truth_is_where_signing_darkened_the_check(check):
    darkened = draw_check([], design=0).pixels.astype(int) - check.pixels
    assert (darkened[check.ink > 0] > 0).all()
    assert (darkened > 130)[check.ink == 0].sum() == 0


def test_only_the_last_page_of_a_contract_is_signed(contract):
    assert [len(page.boxes) for page in contract] == [0, 2]


def test_too_many_parties_for_a_page_are_refused():
    with pytest.raises(ValueError, match="room for 8 parties"):
        draw_contract([None] * 9)


@pytest.mark.parametrize(
    ("number", "words"),
    [(0, "Zero"), (40, "Forty"), (1000, "One Thousand"), (215_013, "Two Hundred Fifteen Thousand Thirteen")],
)
def test_amounts_in_words(number, words):
    assert in_words(number) == words
