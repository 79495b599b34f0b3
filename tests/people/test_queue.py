import csv
import io
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import pytest
from support.audit import rows
from support.clerks import MONDAY, TUESDAY, WEDNESDAY, decide, document, write_night

from inkaudit.pipeline import connect
from inkaudit.pipeline.review import queue
from inkaudit.pipeline.review.decisions import ConflictError, Decision, record
from inkaudit.pipeline.review.office import Office
from inkaudit.pipeline.review.queue import Filters, listing, open_item, take_next, tally
from inkaudit.pipeline.review.staff import User
from inkaudit.schemas.errors import UsageError
from inkaudit.transforms import storage

PAY = Decision(action="pay", run_id="run-2", revision=0)
A, B = User("clerk-a", "reviewer"), User("clerk-b", "reviewer")


def listed(office, **filters):
    return [row["document_id"] for row in listing(office.index, Filters(**filters), 0, 100)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "forged large unsigned m2 broken"),
        ({"order": "amount"}, "large forged unsigned m2 broken"),
        ({"order": "risk"}, "unsigned broken forged m2 large"),
        ({"reason": "inconclusive"}, "large m2"),
        ({"kind": "check", "least": "300", "most": "5,000.00"}, "forged unsigned"),
        ({"account": "00-999 99"}, "forged"),
        ({"account": "99999"}, ""),
        ({"end": str(MONDAY)}, "m2"),
        ({"status": "accepted", "start": str(TUESDAY)}, "accepted"),
    ],
)
def test_order_and_filters(office, filters, expected):
    assert listed(office, **filters) == expected.split()
    assert tally(office.index, Filters(**filters)).documents == len(expected.split())
    assert take_next(office.index, "clerk-a", Filters(**filters), []) == next(iter(expected.split()), None)


@pytest.mark.parametrize("order", queue.ORDERS)
def test_no_filter_makes_the_queue_sort_or_read_the_items(office, order):
    source, values = Filters(order=order, reason="copied", kind="check", least="1", start=MONDAY).sql()
    with office.index.reading() as connection:
        sql = f"EXPLAIN QUERY PLAN SELECT rowid FROM {source} ORDER BY {queue.ORDERS[order]}"
        [step] = connection.execute(sql, values).fetchall()
    assert step["detail"].startswith("SEARCH items USING COVERING INDEX")


def test_clerks_are_dealt_different_items_and_a_skipped_one_is_freed(office):
    def take(clerk, *seen):
        return take_next(office.index, clerk, Filters(), seen)

    assert [take("clerk-a"), take("clerk-a", "forged"), take("clerk-b")] == ["forged", "large", "unsigned"]
    assert take("clerk-a", "forged", "large") == "m2"
    assert take("clerk-b", "unsigned") == "forged"


def test_a_held_item_cannot_be_decided_by_another_until_the_hold_lapses(office, monkeypatch):
    assert open_item(office.index, "clerk-a", "forged").held_by is None
    assert open_item(office.index, "clerk-b", "forged").held_by == "clerk-a"
    with pytest.raises(ConflictError, match="clerk-a has this item open"):
        record(office.index, B, "forged", PAY)
    later = time.time() + queue.HOLD_SECONDS + 1
    monkeypatch.setattr(queue.time, "time", lambda: later)
    record(office.index, B, "forged", PAY)
    with pytest.raises(ConflictError, match="clerk-b has paid it meanwhile"):
        record(office.index, A, "forged", PAY)


def race(offices):
    def attempt(number):
        try:
            return record(offices[number % len(offices)].index, User(f"clerk-{number}", "reviewer"), "forged", PAY)
        except ConflictError:
            return None

    with ThreadPoolExecutor(8) as pool:
        return [review["reviewer"] for review in pool.map(attempt, range(8)) if review]


def test_of_many_clerks_on_two_servers_exactly_one_decides(tables, office, open_office, tmp_path):
    other = open_office(tables, state=str(tmp_path / "other"))
    [winner] = race([office, other])
    assert [row["reviewer"] for row in rows(tables, "reviews")] == [winner]
    assert listed(office, status="pay") == listed(other, status="pay") == ["forged"]


def test_a_queue_in_cloud_storage(gcs_bucket, open_office, tmp_path):
    write_night(gcs_bucket, "run-2", TUESDAY, [document("forged")])
    with pytest.raises(UsageError, match="--state"):
        Office(gcs_bucket)
    [winner] = race([open_office(gcs_bucket, state=str(tmp_path / name)) for name in "ab"])
    assert connect(gcs_bucket).sql("SELECT outcome, reviewer FROM outcomes").fetchall() == [("pay", winner)]


def test_decisions_only_ever_add_files(tables, office):
    def files():
        return {file: file.read_bytes() for file in tables.glob("reviews/*/*")}

    decide(office, "forged", "pay", note=" Called the holder. ")
    before = files()
    decide(office, "forged", "reopen")
    decide(office, "forged", "return", "clerk-b", return_code="L")
    assert before.items() < files().items()
    table = pd.read_parquet(tables / "reviews").sort_values("revision")
    assert table[["revision", "action", "reviewer"]].values.tolist() == [
        [1, "pay", "clerk-a"],
        [2, "reopen", "clerk-a"],
        [3, "return", "clerk-b"],
    ]
    assert table.note.iloc[0] == "Called the holder."
    assert table.reviewed_at.is_monotonic_increasing


def test_only_its_author_or_an_administrator_changes_a_final_decision(office):
    decide(office, "forged", "return", return_code="L")
    with pytest.raises(ConflictError, match="only clerk-a or an administrator"):
        decide(office, "forged", "pay", "clerk-b")
    queue.release(office.index, "clerk-b")
    decide(office, "forged", "pay", "admin")
    assert listed(office, status="pay") == ["forged"]


def test_a_decision_on_a_superseded_judgement_is_refused(tables, office):
    write_night(tables, "run-3", WEDNESDAY, [document("forged", "copied")])
    office.index.sync()
    with pytest.raises(ConflictError, match="judged again"):
        record(office.index, A, "forged", PAY)


def test_a_failed_write_leaves_the_item_in_the_queue(office, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(storage, "create", full)
        record(office.index, A, "forged", PAY)
    assert "forged" in listed(office)
    assert record(office.index, A, "forged", PAY)["revision"] == 1


def test_the_index_follows_the_tables_and_can_be_deleted(tables, office, open_office):
    decide(office, "forged", "return", return_code="L")
    decide(office, "large", "escalate")
    decide(office, "accepted", "return", return_code="Y")
    decide(office, "accepted", "reopen")
    write_night(tables, "run-3", WEDNESDAY, [document("new"), document("forged"), document("unsigned", "matched")])
    write_night(tables, "run-0", WEDNESDAY, [document("large", "matched")])
    shutil.rmtree(tables / "documents" / f"business_date={MONDAY}")
    expected = {"pending": "new broken", "return": "forged", "escalate": "large", "accepted": "accepted unsigned"}
    office.index.sync()
    assert {status: " ".join(listed(office, status=status)) for status in expected} == expected
    office.index.path.unlink()
    rebuilt = open_office(tables)
    assert {status: " ".join(listed(rebuilt, status=status)) for status in expected} == expected


def test_the_queue_can_begin_at_a_date(tables, office, open_office):
    assert "m2" not in listed(open_office(tables, start=TUESDAY))
    assert "m2" in listed(open_office(tables))


def test_the_largest_amount_is_indexed_to_the_cent(tmp_path, open_office):
    write_night(tmp_path, "run", MONDAY, [document("a", "unsigned", "9999999999999999.99")])
    [row] = listing(open_office(tmp_path).index, Filters(), 0, 1)
    assert row["amount"] == Decimal("9999999999999999.99")


def test_only_standing_returns_are_exported_and_no_cell_is_a_formula(cli, tables, office, tmp_path):
    decide(office, "forged", "return", return_code="L", note='=HYPERLINK("x"),\nand more')
    decide(office, "m2", "return", return_code="K")
    decide(office, "large", "return", return_code="L")
    decide(office, "large", "reopen")

    def exported(*options):
        cli("export", "returns", tables, "--output", tmp_path / "returns.csv", *options)
        return list(csv.DictReader(io.StringIO((tmp_path / "returns.csv").read_text("utf-8-sig"))))

    assert [row["document_id"] for row in exported()] == ["forged", "m2"]
    [row] = exported("--from", TUESDAY)
    wanted = {"account": "0099999", "serial": "0042", "amount": "5000.00", "return_code": "L", "reviewer": "clerk-a"}
    assert wanted.items() < row.items()
    assert row["note"] == '\'=HYPERLINK("x"),\nand more'
