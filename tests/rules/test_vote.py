import datetime as dt
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkaudit.schemas.policy import parse_policy
from inkaudit.schemas.records import Comparison
from inkaudit.schemas.verdicts import Claim, Match, Signer
from inkaudit.transforms.vote import vote

THRESHOLDS = "[thresholds]\naccept = 0.8\nreject = 0.03\n"
ANY_TWO = "[[mandates]]\nsigners = 2"
A_WITH_B = '[[mandates]]\ngroups = ["A", "B"]'
SIGNERS = {
    "a": Signer("1", "Signer A", group="A"),
    "a2": Signer("1", "Signer A2", group="a"),
    "b": Signer("1", "Signer B", group="B"),
    "junior": Signer("1", "Junior", limit=Decimal(500)),
    "stamp": Signer("1", "Stamp", facsimile=True),
    "other": Signer("2", "Signer C"),
    "a_elsewhere": Signer("2", "signer a"),
}


def signature(copy_of=None, **scores):
    return [
        Match(SIGNERS[name], name, Comparison(score, "scan", 0, name == copy_of, np.zeros(1, np.float32)))
        for name, score in scores.items()
    ]


def decide(*signatures, rules="", accounts=("1",), amount=100, kind="check", **options):
    claim = Claim(accounts, dt.date(2027, 1, 4), amount=amount and Decimal(amount), kind=kind)
    return vote(claim, signatures, parse_policy(THRESHOLDS + rules), **options)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (0.8, ("accept", "matched", None)),
        (0.79, ("review", "inconclusive", None)),
        (0.03, ("review", "inconclusive", None)),
        (0.02, ("reject", "mismatch", "L")),
    ],
)
def test_the_thresholds_decide_one_signature(score, expected):
    verdict = decide(signature(a=score, b=0.001))
    assert (verdict.decision, verdict.reason, verdict.return_code, verdict.score) == (*expected, score)
    assert verdict.matches[0].signer.name == verdict.parties[0].signer == "Signer A"


def test_a_score_that_is_no_number_is_no_match():
    assert decide(signature(a=float("nan"))).decision != "accept"


def test_without_a_comparison_there_is_no_score():
    verdicts = [decide(), decide([]), decide([], accounts=()), decide([], presence_only=True), decide(accounts=())]
    assert [each.reason for each in verdicts] == ["unsigned", "no_reference", "no_reference", "signed", "unsigned"]
    assert {each.score for each in verdicts} == {None}
    assert (verdicts[0].decision, verdicts[0].return_code) == ("reject", "K")


def test_only_checks_have_return_codes():
    assert decide(kind="contract").return_code is None


@pytest.mark.parametrize(("amount", "reason"), [(999, "matched"), (1000, "inconclusive"), (None, "inconclusive")])
def test_a_band_asks_more_of_large_and_unknown_amounts(amount, reason):
    assert (
        decide(signature(a=0.85), rules="[[bands]]\nfrom_amount = 1000\naccept = 0.9", amount=amount).reason == reason
    )


@pytest.mark.parametrize(
    ("signatures", "reason", "score"),
    [
        ([{"a": 0.99, "b": 0.01}, {"a": 0.01, "b": 0.85}], "matched", 0.85),
        ([{"a": 0.99, "b": 0.01}, {"a": 0.01, "b": 0.4}], "inconclusive", 0.4),
        ([{"a": 0.99, "b": 0.01}, {"a": 0.02, "b": 0.001}], "mismatch", 0.001),
        ([{"a": 0.99, "b": 0.01}], "mandate_not_met", 0.01),
        ([{"a": 0.99, "b": 0.95}], "mandate_not_met", 0.95),
        ([{"a": 0.99, "b": 0.01}, {"a": 0.98, "b": 0.9}], "mandate_not_met", 0.9),
    ],
    ids=["both", "one doubtful", "one forged", "one alone", "one like both", "the same person twice"],
)
def test_any_two_means_two_people(signatures, reason, score):
    verdict = decide(*(signature(**scores) for scores in signatures), rules=ANY_TWO)
    assert (verdict.reason, verdict.score) == (reason, score)


def test_groups_need_one_of_each():
    first, second, third = signature(a=0.9, a2=0, b=0), signature(a=0, a2=0.95, b=0), signature(a=0, a2=0, b=0.82)
    assert decide(first, second, third, rules=A_WITH_B).score == 0.82
    assert decide(first, third, rules=A_WITH_B).reason == "matched"
    verdict = decide(first, second, rules=A_WITH_B)
    assert (verdict.reason, verdict.return_code) == ("mandate_not_met", "K")
    assert "group B" in verdict.detail


@pytest.mark.parametrize(
    ("amount", "reason"), [(500, "matched"), ("500.01", "mandate_not_met"), (None, "mandate_not_met")]
)
def test_a_signer_s_limit_holds(amount, reason):
    verdict = decide(signature(junior=0.99, a=0.01), amount=amount)
    assert verdict.reason == reason
    assert reason == "matched" or "Junior may sign up to 500.00" in verdict.detail


def test_a_copy_is_referred_unless_the_signer_uses_a_facsimile():
    assert decide(signature("a", a=1.0)).reason == "copied"
    assert decide(signature("a", a=1.0, b=0), signature(a=0, b=0.9)).reason == "copied"
    assert decide(signature("stamp", stamp=1.0)).reason == "matched"


def test_every_party_must_have_signed():
    by_a, by_other = signature(a=0.9, other=0.01), signature(a=0.01, other=0.85)
    complete = decide(by_other, by_a, accounts=("1", "2"))
    assert (complete.reason, complete.score) == ("matched", 0.85)
    assert [(party.status, party.signature) for party in complete.parties] == [("matched", 1), ("matched", 0)]
    partial = decide(by_a, accounts=("1", "2"))
    assert partial.reason == "mandate_not_met"
    assert [(party.status, party.signature) for party in partial.parties] == [("matched", 0), ("unsigned", None)]
    assert decide(by_a, by_other, accounts=("1", "2", "3")).reason == "no_reference"


def test_one_person_signs_once_for_each_party():
    both = signature(a=0.9, a_elsewhere=0.9)
    assert decide(both, accounts=("1", "2")).reason == "mandate_not_met"
    assert decide(both, both, accounts=("1", "2")).reason == "matched"


@pytest.mark.parametrize(
    ("problems", "reason", "code"),
    [
        (["duplicate"], "duplicate", "Y"),
        (["duplicate", "poor_image"], "poor_image", "U"),
        (["poor_image", "unreadable", "duplicate"], "unreadable", "U"),
    ],
)
@pytest.mark.parametrize("signatures", [[], [signature(a=0.99)], [signature(a=0.001)]])
def test_what_went_wrong_comes_first(problems, reason, code, signatures):
    verdict = decide(*signatures, problems={problem: f"It is {problem}." for problem in problems})
    assert (verdict.decision, verdict.reason, verdict.return_code) == ("review", reason, code)
    assert verdict.detail == f"It is {reason}."


def test_a_party_is_not_called_unsigned_when_a_page_was_not_read():
    verdict = decide(signature(a=0.9, other=0), accounts=("1", "2"), problems={"unreadable": "Page 2."})
    assert [party.status for party in verdict.parties] == ["matched", "unreadable"]


NAMES = ("a", "a2", "b", "junior", "other")
SCORES = st.fixed_dictionaries(dict.fromkeys(NAMES, st.sampled_from([0.0, 0.1, 0.6, 0.81, 0.9, 0.99])))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(SCORES, max_size=5))
def test_accepted_only_if_each_required_person_has_a_signature_that_is_most_like_theirs(signatures):
    rules = '[[mandates]]\naccounts = ["1"]\ngroups = ["A", "B"]'
    verdict = decide(*(signature(**scores) for scores in signatures), rules=rules, accounts=("1", "2"), amount=900)
    signed = {max(scores, key=scores.get) for scores in signatures if max(scores.values()) >= 0.8}
    assert (verdict.decision == "accept") == bool({"a", "a2"} & signed and {"b", "other"} <= signed)
    assert (verdict.score is None) == (not signatures)
