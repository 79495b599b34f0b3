import datetime as dt
import json
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.clerks import MONDAY, TUESDAY, WEDNESDAY, decide, document, write_night

from inkaudit.pipeline import connect
from inkaudit.pipeline.table_reference import table_reference
from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.reviews import ALL_TABLES
from inkaudit.transforms.write import write_rows

DOCS = Path(__file__).parents[2] / "docs"


def ask(output, sql):
    with connect(output) as connection:
        return connection.sql(sql).fetchall()


def outcome(output, name):
    [row] = ask(output, f"SELECT reason, outcome, decided_by, outcome_code FROM outcomes WHERE document_id = '{name}'")
    return row


def test_the_machine_pays_but_never_returns(tables):
    assert outcome(tables, "accepted") == ("matched", "pay", "machine", None)
    assert outcome(tables, "forged") == ("mismatch", "pending", None, None)


def test_the_outcome_is_the_latest_judgement_then_the_clerks_last_word(tables, office):
    decide(office, "forged", "escalate")
    decide(office, "forged", "return", "clerk-b", return_code="L")
    decide(office, "large", "pay")
    decide(office, "large", "reopen")
    again = [document("forged", "matched", score=0.9), document("unsigned", "matched", score=0.9)]
    write_night(tables, "run-3", WEDNESDAY, again)

    assert outcome(tables, "forged") == ("matched", "return", "clerk", "L")
    assert outcome(tables, "unsigned") == ("matched", "pay", "machine", None)
    assert outcome(tables, "large") == ("inconclusive", "pending", None, None)
    assert ask(tables, "SELECT count(*) FROM outcomes") == [(7,)]
    assert ask(tables, f"SELECT count(*) FROM outcomes WHERE business_date = '{TUESDAY}'") == [(3,)]


def test_a_good_score_does_not_lower_the_risk_of_a_duplicate(tmp_path):
    rows = [document("a", "duplicate", "200.00", 0.99), document("b", "inconclusive", "200.00", 0.75)]
    write_night(tmp_path, "run", MONDAY, rows)
    assert ask(tmp_path, "SELECT risk, amount_at_risk FROM outcomes ORDER BY document_id") == [(1, 200), (0.25, 50)]


def test_every_view_and_column_is_there_and_described_even_without_a_file(tables):
    columns = ask(
        tables, "SELECT table_name, comment FROM duckdb_columns() WHERE schema_name = 'main' AND NOT internal"
    )
    assert {view for view, _ in columns} == {*ALL_TABLES, "outcomes"}
    assert all(comment.endswith(".") for _, comment in columns)
    assert ask(tables, "SELECT reviewer, business_date FROM reviews") == []


def test_files_from_before_and_after_a_column_was_added_read_together(tables):
    [monday] = tables.glob(f"documents/*{MONDAY}/*.parquet")
    changed = pq.ParquetFile(monday).read().drop(["kind"]).append_column("novel", pa.array([1, 2]))
    pq.write_table(changed, monday)
    assert ask(tables, "SELECT count(*), count(kind) FROM documents") == [(7, 4)]


@pytest.mark.parametrize("name", ["o'clock [2027] *?", "account=1", "business_date=2020-01-01", "prüfung"])
def test_the_folder_may_have_any_name(tables, name):
    moved = shutil.move(tables, tables.with_name(name))
    (moved / "documents" / f"business_date={MONDAY}" / "._left-by-a-mac.parquet").write_bytes(b"\0")
    assert ask(moved, "SELECT count(*), min(business_date), min(account) FROM outcomes") == [(7, MONDAY, "0012345")]


def test_evidence_kept_elsewhere_is_found_once(tables):
    vault, picture = tables.with_name("vault"), [{"signature_id": "s", "thumbnail": b"png"}]
    write_rows(str(tables), "runs", MONDAY, "run-1", [{"run_id": "run-1", "evidence_location": str(vault)}])
    write_rows(str(vault), "evidence", MONDAY, "run-1-000000", picture)
    assert ask(tables, "SELECT thumbnail FROM evidence") == [(b"png",)]
    shutil.copytree(vault, tables, dirs_exist_ok=True)
    assert ask(tables, "SELECT thumbnail FROM evidence") == [(b"png",)]


def test_tables_in_cloud_storage(gcs_bucket):
    write_night(f"{gcs_bucket}/audit", "run", MONDAY, [document("a", amount="12.34")])
    assert ask(f"{gcs_bucket}/audit", "SELECT amount, business_date FROM outcomes") == [(Decimal("12.34"), MONDAY)]


def test_the_command_prints_a_table_csv_or_json(cli, tables):
    sql = "SELECT account, amount, '=1+1' AS note, 'ab'::BLOB AS png FROM outcomes WHERE document_id = 'forged'"
    assert "0099999" in cli("query", tables, sql).stdout
    as_csv = cli("query", tables, "-", "--format", "csv", stdin=sql).stdout
    assert as_csv.splitlines() == ["account,amount,note,png", "0099999,5000.00,'=1+1,YWI="]
    as_json = json.loads(cli("query", tables, sql, "--format", "json").stdout)
    assert as_json == {"account": "0099999", "amount": "5000.00", "note": "=1+1", "png": "YWI="}
    assert "outcomes" in cli("query", tables).stdout


def test_csv_has_every_row_under_one_header(cli, tables):
    lines = cli("query", tables, "SELECT range AS n FROM range(25000)", "--format", "csv").stdout.splitlines()
    assert lines == ["n", *map(str, range(25000))]


def test_wrong_calls_name_their_cause(cli, tables, tmp_path):
    with pytest.raises(UsageError, match="amuont"):
        cli("query", tables, "SELECT amuont FROM documents")
    with pytest.raises(UsageError, match="holds no audit tables"):
        cli("query", tmp_path / "elsewhere", "SELECT 1")


def test_tables_of_a_later_format_are_refused(tables):
    [file] = tables.glob(f"runs/*{MONDAY}/*.parquet")
    pq.write_table(pq.ParquetFile(file).read().replace_schema_metadata({"format_version": "2"}), file)
    with pytest.raises(UsageError, match="Upgrade inkaudit"):
        connect(tables)


def test_the_tables_reference_is_current():
    stale = "run: python -m inkaudit.pipeline.table_reference > docs/tables.md"
    assert (DOCS / "tables.md").read_text() == table_reference(), stale


def plain(frame):
    def cell(value):
        if isinstance(value, dt.date):
            return str(value)[:10]
        return value if isinstance(value, str) else None if pd.isna(value) else round(float(value), 6)

    return [list(frame.columns), *([cell(value) for value in row] for row in frame.itertuples(index=False))]


def test_the_cookbook_gives_the_same_answers_in_sql_and_pandas(real, real_office, monkeypatch):
    decide(real_office, real.ids["check 1"], "pay")
    decide(real_office, real.ids["check 4"], "return", return_code="L")
    monkeypatch.chdir(real.output.parent)
    names, questions = {}, 0
    for section in (DOCS / "cookbook.md").read_text().split("\n## "):
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
        exec(blocks.get("python", ""), names)
        if "sql" in blocks:
            expected = plain(names["audit"].sql(blocks["sql"]).df())
            assert len(expected) > 1, section
            assert plain(names.pop("answer")) == expected, section
            questions += 1
    assert questions == 10
    assert names["gallery"].to_html().count('<img src="data:image/png;base64,iVBOR') == 10
    assert "<b>" not in names["gallery"].to_html()
