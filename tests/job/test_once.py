"""Reruns, resent files, duplicates and failing storage, with the graph in this process."""

import datetime as dt
import errno
import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from support.audit import ACCOUNT, check, check_page, contents, image_file, letter, put, rows, write_csv

from inkaudit.models.synthetic.cash_letter import cash_letter_bytes
from inkaudit.pipeline.job.ledger import Ledger
from inkaudit.schemas.errors import InkauditError
from inkaudit.transforms import storage


@pytest.fixture
def interrupt(judge, monkeypatch):
    """Run with storage failing at the first write for which `fails(uri)` holds. Returns whether one did."""

    def interrupted(fails, *inputs, **options):
        def faulty(write):
            def call(uri, *arguments, **keywords):
                if fails(uri):
                    raise OSError(errno.ENOSPC, "No space left on device", uri)
                return write(uri, *arguments, **keywords)

            return call

        with monkeypatch.context() as patch:
            for name in ("write_bytes", "create"):
                patch.setattr(storage, name, faulty(getattr(storage, name)))
            try:
                judge(*inputs, **options)
            except (InkauditError, OSError) as error:
                assert "No space left on device" in str(error)
                return True
        return False

    return interrupted


def at_documents(uri):
    return "/documents/" in uri


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_same_command_twice_changes_nothing(judge, audit, tmp_path):
    put(tmp_path / "in" / "notes.txt", b"a stray")
    letter(tmp_path / "in" / "a.x937", [1, 2])
    judge(tmp_path / "in")
    before, again = snapshot(audit), judge(tmp_path / "in")
    assert snapshot(audit) == before
    assert (again.documents, again.run_id, dict(again.files)) == (0, None, {"already judged": 1})
    letter(tmp_path / "in" / "b.x937", [3])
    assert judge(tmp_path / "in").documents == 1


def test_a_resent_file_is_recorded_and_not_counted_twice(judge, audit, tmp_path):
    first = letter(tmp_path / "a.x937", [1, 2])
    judge([first, shutil.copy(first, tmp_path / "b.x937")])
    judge(shutil.copy(first, tmp_path / "c.x937"))
    judge(letter(first, [1, 2]))
    files = [(row["source"][-6:], row["status"], row["documents"]) for row in rows(audit, "files")]
    assert files == [("a.x937", "complete", 2), *((f"{name}.x937", "resent", 0) for name in "bca")]
    assert len(rows(audit)) == 2


def test_the_same_image_with_other_manifest_values_is_another_document(judge, audit, tmp_path):
    for name in "abc":
        put(tmp_path / f"{name}.tif", image_file(check_page()))
    lines = [("a.tif", ACCOUNT, "1.00"), ("b.tif", ACCOUNT, "2.00"), ("c.tif", ACCOUNT, "1")]
    summary = judge(manifest=write_csv(tmp_path / "m.csv", ("path", "account", "amount"), *lines))
    assert ([row["amount"] for row in rows(audit)], summary.files["resent"]) == ([1, 2], 1)


def test_duplicates_name_the_first_presentment_within_and_across_nights(judge, audit, tmp_path):
    others = [check(1, amount=Decimal(11)), check(1, account="99"), check(1, routing="011000015"), check(""), check("")]
    judge(put(tmp_path / "a.x937", cash_letter_bytes([check(1), check(1), *others], dt.date(2027, 1, 4))))
    judge(letter(tmp_path / "b.x937", [2, "0001"], business_date=dt.date(2027, 1, 5)))
    judge(letter(tmp_path / "c.x937", [1, 2], business_date=dt.date(2027, 1, 6)))
    documents = rows(audit)
    place = {row["document_id"]: index for index, row in enumerate(documents)}
    assert [place.get(row["duplicate_of"]) for row in documents] == [None, 0, *[None] * 6, 0, 0, 7]
    assert all((row["reason"] == "duplicate") == bool(row["duplicate_of"]) for row in documents)


def test_a_scanned_check_can_duplicate_an_x9_item(judge, audit, tmp_path):
    judge(letter(tmp_path / "a.x937", [7]))
    put(tmp_path / "scan.tif", image_file(check_page()))
    [first] = rows(audit)
    fields = ("routing", "account", "serial", "amount")
    manifest = write_csv(tmp_path / "m.csv", ("path", *fields), ("scan.tif", *map(first.get, fields)))
    judge(manifest=manifest, date=dt.date(2030, 1, 1))
    assert [(row["serial"], row["duplicate_of"]) for row in rows(audit)] == [("7", None), ("7", first["document_id"])]


def test_rejudging_adds_one_later_judgement_however_often_it_is_asked(judge, audit, tmp_path):
    path = letter(tmp_path / "a.x937", [1, 2, 1])
    strict = put(tmp_path / "strict.toml", b"[thresholds]\naccept = 1\nreject = 1\n")
    first = judge(path)
    assert judge(path, policy=strict).documents == 0
    second = judge(path, policy=strict, rejudge=True)
    assert judge(path, policy=strict, rejudge=True).documents == 0
    old, new = ([row for row in rows(audit) if row["run_id"] == each.run_id] for each in (first, second))
    assert second.run_id > first.run_id and len(rows(audit)) == 6
    assert [row["document_id"] for row in old] == [row["document_id"] for row in new]
    assert [row["reason"] for row in new] == ["mismatch", "mismatch", "duplicate"]
    assert len({row["signature_id"] for row in rows(audit, "signatures")}) == 6


def test_a_truncated_file_keeps_what_it_has(judge, audit, tmp_path):
    whole = cash_letter_bytes([check(1), check(2), check(3)])
    path = put(tmp_path / "cut.x937", whole[: len(whole) // 2])
    assert [judge(path).exit_status for _ in range(2)] == [3, 3]
    assert [row["score"] is None for row in rows(audit)] == [False, True]
    assert [row["status"] for row in rows(audit, "files")] == ["truncated"]


def test_storage_may_fail_at_any_write(judge, interrupt, tmp_path):
    put(tmp_path / "in" / "long.tif", image_file(*[check_page(None).T[::8, ::8]] * 12))
    letter(tmp_path / "in" / "a.x937", [1, 1])
    judge(tmp_path / "in", output=tmp_path / "calm")
    for nth in itertools.count():
        output, calls = tmp_path / str(nth), itertools.count()
        if not interrupt(lambda _, calls=calls, nth=nth: next(calls) == nth, tmp_path / "in", output=output):
            break
        judge(tmp_path / "in", output=output)
        assert contents(output) == contents(tmp_path / "calm")
        assert (len(rows(output, "files")), [row["documents"] for row in rows(output, "runs")]) == (2, [3])
    assert nth > 12


def test_a_resumed_run_keeps_its_policy_and_finds_a_moved_file(judge, interrupt, audit, tmp_path):
    path = letter(tmp_path / "a.x937", [1])
    assert interrupt(at_documents, path, policy=put(tmp_path / "p.toml", b"[thresholds]\naccept = 1\nreject = 1\n"))
    assert judge(path.rename(tmp_path / "moved.x937")).resumed
    assert [row["reason"] for row in rows(audit)] == ["mismatch"]


def test_a_file_replaced_before_its_run_resumes_is_not_misread(judge, interrupt, audit, tmp_path):
    inputs = [letter(tmp_path / "a.x937", [1]), letter(tmp_path / "b.x937", [2])]
    assert interrupt(at_documents, inputs)
    letter(inputs[1], [3, 4])
    judge(inputs)
    assert [row["serial"] or row["reason"] for row in rows(audit)] == ["1", "unreadable", "3", "4"]


def test_a_file_that_changes_during_a_run_fails_it(interrupt, audit, tmp_path, judge, monkeypatch):
    path, claim = letter(tmp_path / "a.x937", [1]), Ledger.claim
    monkeypatch.setattr(Ledger, "claim", lambda *arguments: bool(letter(path, [2])) and claim(*arguments))
    with pytest.raises(InkauditError, match="changed or disappeared"):
        judge(path)
    assert not rows(audit)


def test_an_unfinished_run_of_other_files_is_pointed_out_and_its_checks_count(
    judge, interrupt, audit, tmp_path, caplog
):
    assert interrupt(at_documents, letter(tmp_path / "a.x937", [1]))
    judge(letter(tmp_path / "b.x937", [1, 2]))
    assert "is unfinished" in caplog.text
    assert [row["reason"] == "duplicate" for row in rows(audit)] == [True, False]


def test_the_loser_of_a_race_to_plan_plans_again(judge, audit, tmp_path, monkeypatch):
    shared, own = letter(tmp_path / "shared.x937", [1]), letter(tmp_path / "own.x937", [2, 1])
    claim = Ledger.claim

    def overtaken(*arguments):
        monkeypatch.setattr(Ledger, "claim", claim)
        with ThreadPoolExecutor(1) as other:
            other.submit(judge, shared).result()
        return claim(*arguments)

    monkeypatch.setattr(Ledger, "claim", overtaken)
    assert judge([shared, own]).documents == 2
    assert [(row["serial"], bool(row["duplicate_of"])) for row in rows(audit)] == [("1", 0), ("2", 0), ("1", 1)]


def test_a_file_that_opens_with_a_password_is_judged_then(judge, audit, tmp_path, shared_data):
    locked = shared_data / "formats" / "pdfminer" / "aes-256.pdf"
    judge(locked)
    judge(locked, passwords=["foo"])
    assert [row["reason"] == "unreadable" for row in rows(audit)] == [True, False]
    assert not any(b'"foo"' in data for data in snapshot(audit / "_ledger").values())


def test_a_ledger_from_a_later_release_is_refused(judge, audit, tmp_path):
    put(audit / "_ledger" / "runs" / "000001.json", b'{"format_version": 2}')
    with pytest.raises(InkauditError, match="later release"):
        judge(letter(tmp_path / "a.x937", [1]))
