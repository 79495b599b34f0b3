import pickle
import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.policy import Policy, Requirement, parse_policy
from inkaudit.transforms.read.policy import read_policy

TEXT = """
[thresholds]
accept = 0.7
reject = 0.02

[[bands]]
from_amount = 50_000
accept = 0.95

[[bands]]
from_amount = 5000.10
accept = 0.85
reject = 0.05

[[mandates]]
from_amount = 100_000
signers = 2

[[mandates]]
accounts = ["00-12 3"]
from_amount = 1000
groups = ["A", "b"]

[[mandates]]
routing = "123456780"
accounts = ["9"]
signers = 3

[on_us]
123456780 = '(?P<serial>\\d+)-(?P<account>[\\d-]+)/'
"""
POLICY = parse_policy(TEXT)


@pytest.mark.parametrize(
    ("amount", "expected"),
    [
        ("0", (0.7, 0.02)),
        ("5000.09", (0.7, 0.02)),
        ("5000.10", (0.85, 0.05)),
        ("50000", (0.95, 0.05)),
        (None, (0.95, 0.05)),
    ],
)
def test_larger_and_unknown_amounts_take_stricter_thresholds(amount, expected):
    found = POLICY.thresholds_for(amount and Decimal(amount))
    assert (found.accept, found.reject) == expected


@pytest.mark.parametrize(
    ("account", "routing", "amount", "expected"),
    [
        ("1", None, 99_999, Requirement(1)),
        ("1", None, 100_000, Requirement(2)),
        ("1", None, None, Requirement(2)),
        ("00123", None, 999, Requirement(1)),
        ("00123", None, 1000, Requirement(2, ("a", "b"))),
        ("00123", None, 200_000, Requirement(2, ("a", "b"))),
        ("123", None, 1000, Requirement(1)),
        ("9", "123456780", 1, Requirement(3)),
        ("9", "000000000", 1, Requirement(1)),
        ("9", None, 1, Requirement(3)),
    ],
)
def test_the_mandate_follows_account_bank_and_amount(account, routing, amount, expected):
    assert POLICY.requirement_for(account, routing, amount and Decimal(amount)) == expected


def test_an_unknown_amount_must_meet_every_band():
    policy = parse_policy('[[mandates]]\nsigners = 3\n[[mandates]]\nfrom_amount = 10\ngroups = ["A", "A"]')
    assert policy.requirement_for("1", None, None) == Requirement(3, ("a", "a"))


def test_the_default_is_any_one_signer_at_every_amount():
    assert read_policy(None) == parse_policy("")
    assert {Policy().requirement_for("1", None, amount) for amount in (None, Decimal(10**9))} == {Requirement(1)}


def test_on_us_patterns_are_by_routing_number():
    assert re.match(POLICY.on_us_pattern("123456780"), "1211-1234-56789/")["account"] == "1234-56789"
    assert POLICY.on_us_pattern("000000000") is None


def test_a_policy_survives_json_and_pickle_with_its_digest():
    assert Policy.model_validate_json(POLICY.model_dump_json()).digest == POLICY.digest != Policy().digest
    assert pickle.loads(pickle.dumps(POLICY)) == POLICY


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[thresholds]\nacept = 0.9", "did you mean 'accept'"),
        ("[[mandate]]\nsigners = 2", "did you mean 'mandates'"),
        ("[mandates]\nsigners = 2", "double brackets"),
        ("[thresholds]\naccept = 80", "thresholds accept: .*less than or equal to 1"),
        ("[thresholds]\naccept = 0\nreject = 0", "greater than 0"),
        ("[thresholds]\naccept = nan", "thresholds accept"),
        ("[thresholds]\naccept = 0.2\nreject = 0.3", "above accept"),
        ("[[bands]]\nfrom_amount = 10\naccept = 0.1", "laxer"),
        ("[[bands]]\nfrom_amount = 10\nreject = 0.99", "above accept"),
        ("[[bands]]\nfrom_amount = 10\n[[bands]]\nfrom_amount = 10.0", "two bands"),
        ("[[mandates]]\naccounts = [123]\nsigners = 2", "mandates #1 accounts #1: write it in quotes"),
        ("[[mandates]]\naccounts = []\nsigners = 1", "at least 1"),
        ("[[mandates]]\nsigners = 0", "greater than or equal to 1"),
        ("[[mandates]]\nfrom_amount = 5", "needs `signers`"),
        ('[[mandates]]\nsigners = 1\ngroups = ["A", "B"]', "2 groups"),
        ("[[mandates]]\nsigners = 1\n[[mandates]]\nsigners = 2", "two mandates"),
        ("[on_us]\n123456780 = '(\\d+)'", "needs a group"),
        ("[on_us]\n123456780 = '('", "not a regular expression"),
        ("[on_us]\n1234 = '(?P<account>.*)'", "nine digits"),
        ("format = 2", "format"),
        ("accept 0.9", "not valid TOML.*line 1"),
        ('pen_matcher = "best"', "no pen matcher 'best'"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_policy(tmp_path / "policy.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_by_notepad_is_the_same_policy(tmp_path, encoding):
    (tmp_path / "policy.toml").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert read_policy(tmp_path / "policy.toml") == POLICY


def test_an_empty_file_does_not_loosen_the_rules_silently(tmp_path, caplog):
    (tmp_path / "policy.toml").touch()
    assert read_policy(tmp_path / "policy.toml") == Policy()
    assert "is empty" in caplog.text


def test_a_missing_policy_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="Cannot read"):
        read_policy(tmp_path / "absent.toml")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 12), st.text("0123456789.-[]\"'=\n einfatru", max_size=5))
def test_a_damaged_policy_is_refused_or_still_ordered(start, length, insert):
    with suppress(UsageError):
        policy = parse_policy(TEXT[:start] + insert + TEXT[start + length :])
        assert 0 < policy.thresholds_for(Decimal(0)).accept <= policy.thresholds_for(None).accept <= 1


def test_the_manual_s_examples_are_valid():
    page = (Path(__file__).parents[2] / "docs" / "policy.md").read_text()
    assert parse_policy("\n".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL))).mandates
