import datetime as dt
import io
import os
import stat
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image
from support.audit import (
    ACCOUNT,
    OTHER_ACCOUNT,
    check,
    check_page,
    contents,
    contract_page,
    front,
    image_file,
    letter,
    put,
    rows,
    write_csv,
)
from support.documents import encoded, zip_of

from inkaudit.models.synthetic.cash_letter import cash_letter_bytes
from inkaudit.schemas.tables import TABLES, description
from inkaudit.transforms import sheets, units

BLANK = np.full((550, 1200), 255, np.uint8)


def by_name(audit):
    return {(row["member"] or row["source"]).rpartition("/")[2]: row for row in rows(audit)}


def test_every_column_is_described():
    assert all(description(column).endswith(".") for schema in TABLES.values() for column in schema)


def test_each_check_of_a_cash_letter_has_its_row_and_reason(judge, audit, tmp_path):
    items = [
        check(1),
        check(2, front=front(OTHER_ACCOUNT)),
        check(3, front=front(None), back=front()),
        check(4, account="555"),
        check(5, front=None, back=front()),
        check(6, front=b"not an image"),
        check(7, front=image_file(BLANK)),
    ]
    summary = judge(put(tmp_path / "in.x937", cash_letter_bytes(items, dt.date(2027, 1, 4))))
    genuine, stranger, *others = documents = rows(audit)
    assert [row["reason"] for row in others] == ["unsigned", "no_reference", "unreadable", "unreadable", "poor_image"]
    assert genuine["score"] > stranger["score"] and stranger["decision"] != "accept"
    assert [(row["position"], row["serial"]) for row in documents] == [(n, str(n)) for n in range(1, 8)]
    assert (genuine["account"], genuine["amount"], genuine["business_date"]) == (ACCOUNT, Decimal(10), "2027-01-04")
    pictures = {row["signature_id"]: row["thumbnail"] for row in rows(audit, "evidence")}
    assert pictures.keys() == {row["signature_id"] for row in rows(audit, "signatures")}
    assert {Image.open(io.BytesIO(picture)).format for picture in pictures.values()} == {"PNG"}
    [file], [run] = rows(audit, "files"), rows(audit, "runs")
    assert (file["status"], file["documents"], file["declared_amount"], file["read_amount"]) == ("complete", 7, 70, 70)
    assert (run["documents"], run["amount"], run["signatures"]) == (7, 70, len(pictures))
    assert (summary.run_id, summary.documents, summary.exit_status) == (run["run_id"], 7, 0)
    assert all(value is not None for name, value in run.items() if name != "model_folder")


def test_documents_from_a_manifest_a_folder_and_an_archive(judge, audit, tmp_path):
    folder = tmp_path / "in"
    put(folder / "contract.tif", image_file(BLANK, contract_page(ACCOUNT, OTHER_ACCOUNT)))
    put(folder / "endorsed.tif", image_file(check_page(None), check_page()))
    put(folder / "stack.tif", image_file(check_page(), BLANK, check_page(OTHER_ACCOUNT)))
    put(folder / "blank.tif", image_file(BLANK.T, BLANK.T))
    put(folder / "broken.pdf", b"%PDF-1.7 and no more")
    put(folder / "Thumbs.db", b"\xd0\xcf\x11\xe0")
    put(folder / "scans.zip", zip_of({"zipped.png": encoded(check_page())}))
    manifest = write_csv(
        folder / "manifest.csv",
        ("path", "account", "kind", "parties"),
        ("contract.tif", "", "contract", f"{ACCOUNT};{OTHER_ACCOUNT}"),
        ("endorsed.tif", ACCOUNT, "", ""),
        ("stack.tif", ACCOUNT, "", ""),
        ("missing.png", ACCOUNT, "", ""),
    )
    judge(folder, manifest=manifest)
    documents = by_name(audit)
    contract = documents.pop("contract.tif")
    assert {name: row["reason"] for name, row in documents.items()} == {
        "endorsed.tif": "unsigned",
        "stack.tif": "unreadable",
        "blank.tif": "poor_image",
        "broken.pdf": "unreadable",
        "missing.png": "unreadable",
        "zipped.png": "no_reference",
    }
    assert (contract["pages"], contract["signatures_found"], documents["zipped.png"]["kind"]) == (2, 2, "check")
    parties = [row for row in rows(audit, "parties") if row["document_id"] == contract["document_id"]]
    assert [row["account"] for row in parties] == [ACCOUNT, OTHER_ACCOUNT]
    assert [row["source"] for row in rows(audit, "files") if row["status"] == "ignored"] == [str(folder / "Thumbs.db")]


def test_a_long_document_in_sections_is_judged_as_in_one_piece(judge, audit, tmp_path, monkeypatch):
    small = BLANK.T[::4, ::4]
    put(tmp_path / "long.tif", image_file(contract_page(ACCOUNT), *[small] * 20, contract_page(OTHER_ACCOUNT)))
    manifest = write_csv(tmp_path / "m.csv", ("path", "parties"), ("long.tif", f"{ACCOUNT};{OTHER_ACCOUNT}"))
    summary = judge(manifest=manifest)
    plan = (audit / "_ledger" / summary.run_id / "units.json").read_text()
    assert '"sections":4' in plan and not list(audit.glob("_ledger/*/sections/*/*"))
    monkeypatch.setattr(units, "SMALLEST_UNIT", 1000)
    judge(manifest=manifest, output=tmp_path / "whole")
    assert contents(audit) == contents(tmp_path / "whole")
    assert [(row["pages"], row["kind"]) for row in rows(audit)] == [(22, "contract")]
    assert [row["page"] for row in rows(audit, "signatures")] == [1, 22]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_costs_nothing(judge, audit, tmp_path):
    letter(tmp_path / "in" / os.fsdecode(b"ch\xe8ques.x937"), [1])
    judge(tmp_path / "in")
    assert [row["serial"] for row in rows(audit)] == ["1"]
    assert judge(tmp_path / "in").run_id is None


def test_without_references_only_presence_is_audited(judge, audit, tmp_path):
    judge(put(tmp_path / "in.x937", cash_letter_bytes([check(1), check(2, front=front(None))])), references=None)
    assert [(row["reason"], row["score"]) for row in rows(audit)] == [("signed", None), ("unsigned", None)]


def test_nights_accumulate_for_duckdb_and_pandas(judge, audit, tmp_path):
    judge(letter(tmp_path / "a.x937", [1], business_date=dt.date(2027, 1, 4)))
    judge(letter(tmp_path / "b.x937", [2, 3]), date=dt.date(2027, 2, 5))
    counts = duckdb.sql(f"SELECT business_date, count(*) FROM '{audit}/documents/**/*.parquet' GROUP BY 1 ORDER BY 1")
    assert counts.fetchall() == [(dt.date(2027, 1, 4), 1), (dt.date(2027, 2, 5), 2)]
    assert len(pd.read_parquet(audit / "signatures")) == 3


def test_a_run_without_documents_still_writes_every_table(judge, audit, tmp_path):
    assert judge(letter(tmp_path / "empty.x937", [])).documents == 0
    for name, schema in TABLES.items():
        [file] = (audit / name).glob("business_date=*/*.parquet")
        assert pq.read_schema(file).names == schema.names


@pytest.mark.parametrize("place", ["beside", "elsewhere", "nowhere"])
def test_evidence_is_private_and_where_it_was_asked_for(judge, audit, tmp_path, place):
    vault = tmp_path / "vault"
    judge(letter(tmp_path / "in.x937", [1]), evidence={"beside": True, "elsewhere": vault, "nowhere": False}[place])
    kept = {folder: len(rows(folder, "evidence")) for folder in (audit, vault)}
    assert kept == {audit: place == "beside", vault: place == "elsewhere"}
    assert list(audit.glob("evidence/*/*.parquet")) and len(rows(audit, "signatures")) == 1
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.glob("*/evidence/**/*"))
    assert stat.S_IMODE(audit.stat().st_mode) == stat.S_IMODE((audit / "documents").stat().st_mode)


def test_an_image_that_a_model_fails_on_costs_only_its_row(judge, audit, tmp_path, monkeypatch, caplog):
    match = sheets.match_signatures

    def fails_on_one(questions, *arguments, **options):
        if any(claim.amount == 13 for claim, _ in questions):
            raise ValueError(f"bad luck for {ACCOUNT}")
        return match(questions, *arguments, **options)

    monkeypatch.setattr(sheets, "match_signatures", fails_on_one)
    judge(put(tmp_path / "in.x937", cash_letter_bytes([check(1), check(2, amount=Decimal(13)), check(3)])))
    assert [row["reason"] == "unreadable" for row in rows(audit)] == [False, True, False]
    assert "could not be analysed" in caplog.text and ACCOUNT not in caplog.text
