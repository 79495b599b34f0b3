import csv
import datetime
import io
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.manifest import ManifestEntry, SpecimenEntry
from inkaudit.transforms.read.labels import read_labels
from inkaudit.transforms.read.user_csv import csv_bytes, read_csv

HEADER = "account,signer,path,limit,valid_from,facsimile"
SEMICOLONS = HEADER.replace(",", ";")
SAVED = {
    "plain": f"{HEADER}\n007,Signer É,in/a.png,1234.50,2027-01-31,yes".encode(),
    "Excel, UTF-8": f'{HEADER}\r\n007,Signer É,in\\a.png,"$1,234.50 ",1/31/2027,TRUE\r\n,,,,,\r\n'.encode("utf-8-sig"),
    "German": f"sep=;\n{SEMICOLONS}\n007;Signer É;in/a.png;1.234,50 €;31.01.27;WAHR".encode(),
    "French": f"{SEMICOLONS};\r'007;Signer\xa0 E\u0301;./in/a.png;1\u202f234,5;31/01/2027 00:00;oui;".encode(),
    "Unicode text": f'{HEADER}\n="007",Signer É,in/a.png,1\'234.50,31-Jan-27,x'.replace(",", "\t").encode("utf-16"),
    "title": f"Specimens, by account\n\n {HEADER.upper()}\n0-0 7, Signer É ,in/a.png,1234.500,20270131,1".encode(),
}


@pytest.fixture
def rows(put):
    return lambda text, model=ManifestEntry: read_csv(put(text.encode()).uri, model).rows


@pytest.mark.parametrize("name", SAVED)
def test_the_same_row_however_it_was_saved(put, place, name):
    assert read_csv(put(SAVED[name], folder=place).uri, SpecimenEntry).values() == [
        SpecimenEntry(
            account="007",
            signer="Signer É",
            path=f"{place}/in/a.png",
            limit=Decimal("1234.5"),
            valid_from=datetime.date(2027, 1, 31),
            facsimile=True,
        )
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Verträge", "cp1252"),
        ("Umowy łódzkie", "cp1250"),
        ("Договоры", "cp1251"),
        ("契約書の写し", "cp932"),
        ("Żółć", "utf-8"),
    ],
)
def test_encodings_of_spreadsheets(put, name, encoding):
    [row] = read_csv(put(f"path;account\r\n{name}/1.pdf;7\r\n".encode(encoding)).uri, ManifestEntry).rows
    assert row.cells["path"] == f"{name}/1.pdf"


def test_a_manifest_row(rows):
    [row] = rows('path,kind,parties,routing,note\ngs://b/a.pdf,Contract,"01; 0-2;01;",21000021,mine')
    assert row.value == ManifestEntry(path="gs://b/a.pdf", kind="contract", parties=("01", "02"), routing="021000021")
    assert row.cells["note"] == "mine"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('path,amount\na,"5,000"', 5000),
        ("path;amount\na;5.000", 5000),
        ("path;amount\na;5,000000E+03", 5000),
        ("path\tamount\na\t5.000\nb\t1,25", 5000),
        ("path\tamount\na\t5.000\nb\t1.25", 5),
        ("path\tamount\na\t12,34,567.80", Decimal("1234567.8")),
    ],
)
def test_the_file_settles_what_a_mark_means(rows, text, expected):
    assert rows(text)[0].value.amount == expected


@pytest.mark.parametrize(("other", "month"), [("13/01/2027", 2), ("01/13/2027", 1)])
def test_other_dates_settle_the_order_of_day_and_month(rows, other, month):
    assert rows(f"path,date\na,01/02/2027\nb,{other}")[0].value.date.month == month


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("date", "01/02/2027", "day or with the month"),
        ("date", "2027-02-30", "out of range"),
        ("date", "46418", "not a date"),
        ("amount", "1.234", "thousands or for decimals"),
        ("amount", "1.25E+04", "may have rounded"),
        ("amount", "-5", "zero or more"),
        ("amount", "0.125", "2 decimal places"),
        ("amount", "1,2,3", "not an amount"),
        ("account", "1.23457E+15", "spreadsheet has rounded"),
        ("account", "-", "nothing but spaces and dashes"),
        ("routing", "1234", "nine digits"),
        ("kind", "cheque book", "'check', 'contract' or 'signature'"),
    ],
)
def test_a_bad_cell_costs_its_row_and_is_named(rows, column, cell, cause):
    bad, good = rows(f"path\t{column}\na\t{cell}\nb\t")
    assert (bad.line, bad.value, good.problem) == (2, None, None)
    assert bad.problem.startswith(f"{column} {cell!r}")
    assert cause in bad.problem


def test_an_unquoted_separator_does_not_drop_a_party(rows):
    assert "3 cells under 2 columns" in rows("path;parties\na;1;2")[0].problem
    assert "3 cells under 2 columns" in rows("path;parties;\na;1;2")[0].problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column path"),
        ("file,account\na,1", "no column path"),
        ("path,amount,Amount\na,1,2", "amount twice"),
        ("path,partys\na,1", "Call it parties"),
        ('path,account\n"a,1\nb,2', "stray quotation mark"),
        ("PK\3\4 a workbook", "save it as CSV"),
    ],
)
def test_a_bad_file_is_a_wrong_call(rows, text, cause):
    with pytest.raises(UsageError, match=cause):
        rows(text)


def test_labels_refuse_the_file_for_one_bad_row(put):
    assert read_labels(put(b"path,writer,label\na,01,Forged").uri)[0].label == "forged"
    with pytest.raises(UsageError, match="line 3: writer is empty"):
        read_labels(put(b"path,writer,label\na,01,genuine\nb,,genuine").uri)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text("0123456789.,/-: EaJn€٣²", max_size=12), min_size=3, max_size=3))
def test_any_cell_gives_a_value_or_a_problem(tmp_path, cells):
    (tmp_path / "m.csv").write_text("path\taccount\tamount\tdate\n" + "\t".join(["a", *cells]), "utf-8-sig")
    [row] = read_csv(str(tmp_path / "m.csv"), ManifestEntry).rows
    assert (row.value is None) != (row.problem is None)


def test_written_text_is_never_a_formula():
    written = csv_bytes(["=a"], [["=1+1"], [" @x"], ["-2"], [-2], ["a,b"], [None]]).decode()
    assert [cell for [cell] in csv.reader(io.StringIO(written))] == ["'=a", "'=1+1", "' @x", "'-2", "-2", "a,b", ""]
