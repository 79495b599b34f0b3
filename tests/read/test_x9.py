import datetime
import hashlib
import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.documents import marked_page, zip_of

from inkaudit.models.synthetic.cash_letter import CheckItem, cash_letter_bytes, cash_letter_records, group4
from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.sources import Check, Source
from inkaudit.transforms.read.parts import read_page
from inkaudit.transforms.read.raster import decode_front
from inkaudit.transforms.read.survey import survey
from inkaudit.transforms.read.x9 import read_checks

# Every byte value, so that an image holds whatever separates records.
FRONT, BACK = b"front" + bytes(range(256)), b"back\n25"
FRAMINGS = {
    "big": lambda record: len(record).to_bytes(4, "big") + record,
    "little": lambda record: len(record).to_bytes(4, "little") + record,
    "lf": lambda record: record + b"\n",
    "crlf": lambda record: record + b"\r\n",
}


def items(count):
    return [CheckItem(f"00{n}", Decimal(n) + Decimal("0.25"), FRONT + b"%d" % n, BACK, f"{n}") for n in range(count)]


def framed(records, framing="big", encoding="cp037"):
    return b"".join(FRAMINGS[framing](text.encode(encoding) + image) for text, image in records)


def records_of(count=3):
    return list(cash_letter_records(items(count)))


def index_of(records, kind, which=0):
    return [index for index, (text, _) in enumerate(records) if text.startswith(kind)][which]


def overwrite(records, kind, which, at, field):
    index = index_of(records, kind, which)
    text, image = records[index]
    records[index] = text[:at] + field + text[at + len(field) :], image
    return framed(records)


def read(source):
    [found] = survey(source)
    return found, [check for span in found.spans for check in read_checks(found.source, span)]


@pytest.mark.parametrize("encoding", ["cp037", "ascii"])
@pytest.mark.parametrize("framing", FRAMINGS)
def test_every_framing_gives_the_same_checks(put, framing, encoding):
    data = framed(records_of(120), framing, encoding)
    found, checks = read(put(data))
    assert (found.status, found.sha256) == ("ok", hashlib.sha256(data).hexdigest())
    assert (found.declared_count, found.read_count, found.declared_amount, found.read_amount) == (120, 120, 7170, 7170)
    assert [(c.position, c.amount, c.front, c.account_and_serial(), c.problem) for c in checks] == [
        (n, item.amount, item.front, (item.account, item.serial), None) for n, item in enumerate(items(120), 1)
    ]


def test_spans_are_read_alone_joined_and_without_images(put, place):
    [found] = survey(put(cash_letter_bytes(items(130)), folder=place))
    _, second, third = found.spans
    checks = list(read_checks(found.source, second.joined(third)))
    assert [check.position for check in checks] == list(range(51, 131))
    bare = read_checks(found.source, second.joined(third), fronts=False)
    assert list(bare) == [replace(check, front=None, images=0) for check in checks]


def test_a_cash_letter_in_an_archive(put):
    found, checks = read(put(zip_of({"night/a.x937": cash_letter_bytes(items(70))})))
    assert (found.status, [check.front for check in checks]) == ("ok", [item.front for item in items(70)])


def test_files_joined_end_to_end_keep_their_dates(put):
    days = [datetime.date(2027, 3, 1), datetime.date(2027, 3, 2)]
    found, checks = read(put(b"".join(cash_letter_bytes(items(30), day) for day in days) + bytes(100)))
    assert (found.status, found.declared_count, found.declared_amount) == ("ok", 60, found.read_amount)
    assert [check.business_date for check in checks] == [days[0]] * 30 + [days[1]] * 30


@pytest.mark.parametrize(
    ("kind", "at", "field", "cause", "status"),
    [
        ("25", 50, "x", "amount field", "unbalanced"),
        ("25", 20, "*", "routing number", "ok"),
        ("50", 31, "1", "no front image", "ok"),
        ("50", 32, "02", "no front image", "ok"),
        ("52", 110, "9999999", "do not fit", "ok"),
        ("52", 101, "abcd", "do not fit", "ok"),
    ],
)
def test_a_bad_field_costs_only_its_check(put, kind, at, field, cause, status):
    found, checks = read(put(overwrite(records_of(), kind, 1 if kind == "25" else 2, at, field)))
    assert [check.problem for check in checks[::2]] == [None, None]
    assert cause in checks[1].problem
    assert found.status == status


@pytest.mark.parametrize(("framing", "kind", "at"), [("big", "50", 0), ("lf", "50", 0), ("lf", "52", 101)])
def test_a_garbled_record_is_reported_and_the_checks_after_it_are_kept(put, framing, kind, at):
    records = records_of()
    overwrite(records, kind, 2, at, "x")
    found, checks = read(put(framed(records, framing)))
    assert [check.front for check in checks] == [FRONT + b"0", None, FRONT + b"2"]
    assert (found.status, "garbled" in found.detail) == ("unbalanced", True)


@pytest.mark.parametrize("kind", ["31", "61", "62"])
def test_the_image_of_a_return_or_credit_is_not_given_to_the_check_before(put, kind):
    records = list(cash_letter_records([CheckItem("1", Decimal(5), None), CheckItem("2", Decimal(0), FRONT)]))
    records[index_of(records, "25", 1)] = kind.ljust(80, "0"), b""
    found, [check] = read(put(framed(records)))
    assert (check.front, check.problem) == (None, "The check has no front image.")
    assert (found.status, found.returns, found.credits) == ("ok", kind == "31", kind != "31")


def test_the_front_is_found_when_the_back_comes_first(put):
    records = records_of(1)
    first = index_of(records, "50")
    records[first : first + 4] = records[first + 2 : first + 4] + records[first : first + 2]
    assert read(put(framed(records)))[1][0].front == FRONT + b"0"


@pytest.mark.parametrize(("kind", "at", "level"), [("70", 6, "Bundle"), ("90", 16, "Cash letter"), ("99", 24, "File")])
def test_each_control_total_is_reconciled(put, kind, at, level):
    found, checks = read(put(overwrite(records_of(), kind, 0, at, "1")))
    assert (found.status, len(checks)) == ("unbalanced", 3)
    assert found.detail.startswith(f"{level} control")
    assert found.detail.endswith("add up to 3.75.")


@pytest.mark.parametrize("framing", ["big", "lf"])
def test_a_file_cut_anywhere_keeps_its_whole_checks_and_says_so(tmp_path, framing):
    records, file = records_of(), tmp_path / "cut"
    data = framed(records, framing)
    front_ends = [len(framed(records[: index_of(records, "52", 2 * n) + 1], framing)) for n in range(3)]
    for size in range(85, len(data) - 45, 13):
        file.write_bytes(data[:size])
        found, checks = read(Source(uri=str(file)))
        assert found.status in ("truncated", "unbalanced")
        whole = sum(end - (framing == "lf") <= size for end in front_ends)
        assert [check.front for check in checks if not check.problem] == [item.front for item in items(whole)]


def test_damage_in_the_middle_says_how_much_was_not_read(put):
    records = records_of()
    before = framed(records[: index_of(records, "25", 2)])
    found, checks = read(put(before + b"\xff" * 500))
    assert (found.status, len(checks)) == ("truncated", 2)
    assert f"byte {len(before):,}; the last 500 bytes" in found.detail


def test_a_file_that_shrank_after_planning_loses_no_check(put):
    [found] = survey(put(cash_letter_bytes(items(3))))
    put(cash_letter_bytes(items(1)))
    assert [bool(check.problem) for check in read_checks(found.source, found.spans[0])] == [False, True, True]


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(list(FRAMINGS)),
    st.sampled_from(["cp037", "ascii"]),
    st.lists(st.tuples(st.integers(0, 3200), st.integers(0, 40), st.binary(max_size=12)), min_size=1, max_size=4),
)
def test_fuzzed_files_lose_no_check_silently(tmp_path, framing, encoding, edits):
    data = bytearray(framed(records_of(), framing, encoding))
    for at, length, new in edits:
        data[at : at + (length if length % 2 else len(new))] = new
    (tmp_path / "fuzzed").write_bytes(data)
    found, checks = read(Source(uri=str(tmp_path / "fuzzed")))
    assert [check.position for check in checks] == list(range(1, (found.read_count or 0) + 1))
    assert all(check.problem or check.front for check in checks)
    assert not any("changed" in (check.problem or "") for check in checks)
    assert found.detail if found.status != "ok" else len(checks) == 3


@pytest.mark.parametrize(
    ("on_us", "auxiliary", "pattern", "expected"),
    [
        ("00 12-34/0101", "", None, ("001234", "0101")),
        ("1234", "", None, ("1234", None)),
        ("12/34/56", "777", None, ("12/34", "777")),
        ("/12", "", None, (None, "12")),
        ("1211-1234-56789/", "", r"(?P<serial>\d{4})-(?P<account>[\d-]+)/", ("123456789", "1211")),
        ("1234/", "", r"x(?P<account>\d+)", (None, None)),
    ],
)
def test_on_us(on_us, auxiliary, pattern, expected):
    assert Check(1, on_us=on_us, auxiliary_on_us=auxiliary).account_and_serial(pattern) == expected


def test_one_front_is_found_again_by_position_or_offset(put):
    source = put(cash_letter_bytes([CheckItem("1", Decimal(1), group4(marked_page(n))) for n in range(3)]), "a!b")
    for offset in (None, read(source)[1][2].offset):
        assert np.array_equal(read_page(source.name, 3, 1, offset=offset).pixels, marked_page(2))
    with pytest.raises(UnreadableError, match="no front image for check 4"):
        read_page(source.name, 4, 1)


@pytest.mark.parametrize("name", ["valid-ascii.x937", "valid-ebcdic.x937"])
def test_values_agree_with_those_published(formats, name):
    published = json.loads((formats / "x9/valid-x937.json").read_text())
    [letter] = published["cashLetters"]
    [expected] = letter["bundles"][0]["checks"]
    found, [check] = read(Source(uri=str(formats / "x9" / name)))
    assert check.routing == expected["payorBankRoutingNumber"] + expected["payorBankCheckDigit"]
    assert (check.on_us, check.item) == (expected["onUs"], expected["eceInstitutionItemSequenceNumber"])
    assert check.amount * 100 == expected["itemAmount"]
    assert letter["cashLetterHeader"]["cashLetterBusinessDate"].startswith(check.business_date.isoformat())
    assert found.declared_amount * 100 == published["fileControl"]["fileTotalAmount"]
    assert decode_front(check.front).pixels.shape == (550, 1200)


@pytest.mark.parametrize(
    ("name", "checks", "fronts", "returns", "credits"),
    [
        ("Sample.X9", 20, 20, 0, 1),
        ("BNK20180905121042882-A.icl", 4, 0, 4, 0),
        ("BNK20181010121042882-A.icl", 4, 0, 0, 1),
        ("BNK20181015-A.icl", 800, 0, 0, 0),
        ("creditRecord61.icl", 4, 0, 0, 1),
    ],
)
def test_public_cash_letters_reconcile(formats, name, checks, fronts, returns, credits):
    found, read_back = read(Source(uri=str(formats / "x9" / name)))
    assert (found.status, len(read_back), found.returns, found.credits) == ("ok", checks, returns, credits)
    assert len([decode_front(check.front) for check in read_back if not check.problem]) == fronts
