import html
import io
import re
import shutil
import stat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from support.audit import put
from support.clerks import MONDAY, TUESDAY, WEDNESDAY, decide, document, write_night

from inkaudit.models.features import FEATURE_WORDS
from inkaudit.pipeline import connect, erase, write_report
from inkaudit.pipeline.report import words
from inkaudit.pipeline.report.case_file import write_case_file
from inkaudit.pipeline.report.pictures import HEIGHT, WIDTH, frame
from inkaudit.schemas.errors import InkauditError, UsageError
from inkaudit.schemas.records import Ink
from inkaudit.transforms.thumbnail import thumbnail
from inkaudit.transforms.write import write_rows


def text_of(page):
    body = page.read_text().partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


def test_the_default_is_the_latest_run_and_its_totals_add_up(tables, page):
    assert write_report(tables, page) == []
    text = text_of(page)
    assert f"Signature audit, {TUESDAY} Run run-2" in text
    assert "Reconciles with the input" in text
    assert "Documents 5 Amount 84,300.00 Accepted 1 20.0% Amount 70,000.00 For review 2 40.0% Amount 9,000.00" in text
    assert "Recommended for return 2 40.0% Amount 5,300.00" in text
    assert "All files 5 5 84,300.00 84,300.00 84,300.00" in text
    assert "Documents whose amount is not known: 1." in text
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_the_riskiest_come_first_and_the_accepted_not_at_all(tables, page):
    write_report(tables, page)
    assert re.findall(r"The detail of (\w+)", text_of(page)) == ["forged", "large", "unsigned", "broken"]
    write_report(tables, page, most=1)
    assert re.findall(r"The detail of (\w+)", text_of(page)) == ["forged"]


def test_scores_stand_against_earlier_nights_only(tables, page):
    write_report(tables, page, run="run-2")
    assert "scored here (3). Line: earlier nights (1)." in text_of(page)
    assert f"{TUESDAY} 5 20.0% 40.0% 0.700 {MONDAY} 2 50.0% 0.0% 0.700" in text_of(page)
    write_report(tables, page, run="run-1")
    assert "no earlier scores" in text_of(page)


def test_earlier_nights_are_the_documents_dates_and_not_the_runs(tables, page):
    shutil.move(tables / "runs" / f"business_date={MONDAY}", tables / "runs" / f"business_date={WEDNESDAY}")
    write_report(tables, page)
    assert "Line: earlier nights (1)." in text_of(page)


def test_a_range_counts_a_file_that_was_judged_again_once(tables, office, page):
    decide(office, "forged", "return", return_code="L")
    write_night(tables, "run-3", MONDAY, [document(name, "matched", "15.00", 0.9) for name in ("m1", "m2")])
    assert write_report(tables, page, start=MONDAY) == []
    assert "Documents 7 Amount 84,330.00 Accepted 3" in text_of(page)
    assert "All files 7 7 84,330.00" in text_of(page)
    assert "Waiting 3 9,300.00 Returned 1 5,000.00" in text_of(page)
    assert write_report(tables, page, run="run-1") == []
    assert "Documents 2 Amount 30.00 Accepted 1" in text_of(page)


@pytest.mark.parametrize(
    ("night", "fault"),
    [
        ({"file": {"status": "truncated"}}, "cut short"),
        ({"file": {"documents": 2}}, "missing rows"),
        ({"finished": False}, "run-3 has not finished"),
    ],
)
@pytest.mark.parametrize("scope", [{}, {"start": WEDNESDAY}])
def test_what_does_not_reconcile_is_said_first(tables, page, night, fault, scope):
    write_night(tables, "run-3", WEDNESDAY, [document("w")], **night)
    [said] = write_report(tables, page, **scope)
    assert fault in said
    assert f"Does not reconcile {said}" in text_of(page)


def test_a_lost_or_doubled_table_file_is_noticed(tables, page):
    for file in list(tables.glob("*/*/run-2-000000.parquet")):
        shutil.copy(file, file.with_name("copy.parquet"))
    assert "Documents that have more than one row: 5." in write_report(tables, page)
    shutil.rmtree(tables / "documents" / f"business_date={TUESDAY}")
    assert "missing rows" in write_report(tables, page)[0]
    assert "missing rows" in write_report(tables, page, start=TUESDAY)[0]


def test_a_damaged_table_file_is_named(tables, page):
    [file] = tables.glob(f"documents/*{TUESDAY}/*.parquet")
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InkauditError, match=file.name):
        write_report(tables, page)


def test_a_lost_files_table_is_noticed(tables, page):
    shutil.rmtree(tables / "files")
    assert write_report(tables, page) == ["Documents whose file has no row in the files table: 5."]


def test_many_files_are_summed_and_a_resent_one_is_not_counted(tables, page):
    names = [f"scan-{number}" for number in range(60)]
    write_night(tables, "run-3", WEDNESDAY, [document(name, file_id=name) for name in names])
    rows = [{"file_id": name, "status": "complete", "documents": 1} for name in names]
    rows.append({"file_id": names[0], "status": "resent", "documents": 0})
    write_rows(str(tables), "files", WEDNESDAY, "run-3", [row | {"run_id": "run-3", "source": "/a"} for row in rows])
    assert write_report(tables, page) == []
    assert "Further files: 36 complete 36 36" in text_of(page)
    assert "All files 60 60 – – 6,000.00" in text_of(page)


def test_a_run_without_documents(tables, page):
    write_night(tables, "run-3", WEDNESDAY, [], file={"status": "resent"})
    assert write_report(tables, page) == []
    assert "Documents 0" in text_of(page)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--run", "run-9"], "no run run-9. The latest are run-1, run-2"),
        (["--from", "2027-01-05", "--to", "2027-01-04"], "before it begins"),
        (["--from", "2030-01-01"], "nothing with a business date"),
        (["--run", "run-1", "--to", "2027-01-04"], "not both"),
        (["--document", "m"], "no document m"),
        (["--document", "m1", "--run", "run-1"], "goes without"),
    ],
)
def test_wrong_calls_name_their_cause_and_write_nothing(cli, tables, page, options, cause):
    with pytest.raises(UsageError, match=cause):
        cli("report", tables, "--html", page, *options)
    assert not page.exists()


def test_a_real_report_shows_specimen_signature_saliency_and_words(cli, real, page):
    cli("report", real.output, "--html", page, "--from", MONDAY)
    source, text = page.read_text(), text_of(page)
    assert "Reconciles with the input Documents 15" in text
    assert all(source.count(f'alt="{name}') >= 10 for name in ("Specimen on file", "Questioned", "Strokes that"))
    assert any(f"{phrase} speaks" in text.lower() for phrase in FEATURE_WORDS.values())
    assert "Pen trace, with timing" in text
    assert "Compared with <b>Signer P</b>, from the attached pen file" in text
    assert "<b>Signer P" not in source
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', source))


def test_a_case_file_has_the_page_and_the_whole_history(cli, real, real_office, page):
    decide(real_office, real.ids["check 4"], "return", return_code="L", note="Holder says <no>")
    cli("report", real.output, "--html", page, "--document", real.ids["check 4"])
    assert all(f'alt="{name}' in page.read_text() for name in ("Specimen", "Questioned", "Overlaid", "Page 1"))
    assert re.search(
        r"Signed, not compared .* Inconclusive .* clerk-a Returned, code L Holder says <no>", text_of(page)
    )


def test_every_real_document_has_a_case_file(real, page):
    for name, document_id in real.ids.items():
        write_case_file(real.output, page, document_id)
        assert ("cannot be shown" in text_of(page)) == (name == "broken.pdf"), name


def test_an_original_is_shown_only_while_it_is_the_file_that_was_judged(real, page):
    original = real.home / "stranger.tif"
    data = original.read_bytes()
    try:
        put(original, (real.home / "lease.tif").read_bytes())
        write_case_file(real.output, page, real.ids["stranger.tif"])
        assert "is no longer the one that was judged" in text_of(page)
        original.unlink()
        write_case_file(real.output, page, real.ids["stranger.tif"])
        assert "The original cannot be opened" in text_of(page)
    finally:
        put(original, data)
    write_case_file(real.output, page, real.ids["stranger.tif"])
    assert 'alt="Page 1"' in page.read_text()


def test_an_erased_account_leaves_its_decision_and_no_ink(real, page, tmp_path):
    store = shutil.copytree(real.home / "store", tmp_path / "store")
    for file in real.output.glob("_ledger/**/*.json"):  # The copy's ledger names the original's evidence.
        file.write_text(file.read_text().replace(str(real.home / "audit"), str(real.output)))
    erase("777", store, real.output)
    write_case_file(real.output, page, real.ids["lease.tif"], references=str(store))
    assert "The specimen is not available Questioned The picture was withheld or erased" in text_of(page)
    assert connect(real.home / "audit").sql(f"FROM evidence WHERE document_id = '{real.ids['lease.tif']}'").fetchall()


def test_a_store_that_has_moved_costs_only_the_specimens(real, page, tmp_path):
    write_report(real.output, page, references=str(tmp_path / "nowhere"))
    assert "The specimens cannot be shown" in text_of(page)
    assert 'alt="Questioned"' in page.read_text()


def test_compare_writes_the_same_exhibit_for_a_pair(cli, real_runs, page):
    cli("compare", real_runs / "specimens/signer-A.png", real_runs / "specimens/signer-B.png", "--html", page)
    assert page.read_text().count("<img") == 4
    assert re.search(r"signer-A.png .*signer-B.png .* Score 0\.\d{3}", text_of(page))


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("L"))


def test_one_shape_at_two_sizes_is_overlaid_on_itself():
    shape = np.zeros((40, 90), np.uint8)
    shape[5:12, :] = shape[:, 20:28] = 255
    framed = frame(Ink(np.kron(shape, np.ones((5, 5), np.uint8))), thumbnail(Ink(np.pad(shape, 9)), None))
    specimen, questioned = pixels(framed.specimen) < 128, pixels(framed.questioned) < 128
    assert (specimen & questioned).sum() > 0.85 * (specimen | questioned).sum() > 1000


inks = arrays(bool, st.tuples(st.integers(1, 30), st.integers(1, 60))).map(lambda on: Ink(on * np.uint8(255)))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(inks, inks)
def test_any_ink_is_framed_and_none_is_lost(specimen, questioned):
    framed = frame(specimen, thumbnail(questioned, None))
    for ink, picture in ((specimen, framed.specimen), (questioned, framed.questioned)):
        assert (picture is not None) == ink.strokes.any()
        assert picture is None or (pixels(picture).shape == (HEIGHT, WIDTH) and pixels(picture).min() < 255)


def test_a_share_is_not_rounded_to_none_or_all():
    assert [words.share(part, 10**6) for part in (0, 1, 10**6 - 1, 10**6)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]
