"""The real command, with its processes killed, its disk full and its decoders failing."""

import contextlib
import signal
import time

import psutil
import pyarrow.parquet as pq
from support.audit import ACCOUNT, check, check_page, contents, front, image_file, letter, put, rows
from support.documents import encoded, zip_of

from inkaudit.models.synthetic.cash_letter import cash_letter_bytes


def test_a_killed_worker_is_replaced(command, with_fault, night, audit, tmp_path):
    path, expected = night
    fault = with_fault(act="kill", at="/documents/", once=str(tmp_path / "struck"))
    status, said = command(path, "--workers", 2, env=fault)
    assert (status, "A worker was lost" in said, ACCOUNT in said) == (0, True, False)
    assert contents(audit) == expected


def test_a_killed_driver_leaves_no_process_and_is_resumed(command, with_fault, night, audit):
    path, expected = night
    status, _ = command(path, "--workers", 1, env=with_fault(act="kill parent", at="-000001.parquet"))
    assert (status, len(rows(audit)), rows(audit, "runs")) == (-signal.SIGKILL, 50, [])
    [done] = audit.glob("documents/*/*")
    written = done.stat().st_mtime_ns
    status, said = command(path)
    assert (status, "resumed" in said, done.stat().st_mtime_ns) == (0, True, written)
    assert contents(audit) == expected
    assert [(row["documents"], row["resumed"]) for row in rows(audit, "runs")] == [(104, True)]


def test_a_full_disk_fails_the_job_and_leaves_no_half_file(command, judge, with_fault, audit, tmp_path):
    path = letter(tmp_path / "a.x937", [1, 2])
    status, said = command(path, env=with_fault(act="fill disk", at="/documents/"))
    assert (status, "File too large" in said, "Traceback" in said) == (1, True, False)
    assert [pq.read_metadata(file).num_rows for file in audit.rglob("*.parquet")] == [2, 2, 2]
    assert judge(path).documents == len(rows(audit)) == 2


def test_workers_that_always_die_end_the_job(command, with_fault, tmp_path):
    status, said = command(letter(tmp_path / "a.x937", [1]), env=with_fault(act="kill", at="/evidence/"))
    assert (status, "keep dying" in said) == (1, True)


def test_two_runs_at_once_write_each_row_once_and_listen_on_nothing(start, night, audit):
    path, expected = night
    runs, listening, seen = [start(path), start(path)], [], set()
    while running := [psutil.Process(run.pid) for run in runs if run.poll() is None]:
        with contextlib.suppress(psutil.Error):
            for process in [each for root in running for each in (root, *root.children(recursive=True))]:
                seen.add(process.pid)
                listening += process.net_connections("inet")
        time.sleep(0.2)
    assert [run.returncode for run in runs] == [0, 0], [run.communicate()[0] for run in runs]
    assert len(seen) > 4 and not listening
    assert contents(audit) == expected and len(rows(audit, "runs")) == len(rows(audit, "files")) == 1


def test_a_decoder_that_crashes_or_hangs_costs_only_its_own_row(command, with_fault, audit, tmp_path):
    folder, tiff = tmp_path / "in", image_file(check_page())
    items = [check(1), check(2, front=front() + b"CRASH"), check(3, front=front() + b"HANG"), check(4)]
    put(folder / "a.x937", cash_letter_bytes(items))
    put(folder / "b.png", encoded(check_page()) + b"CRASH")
    put(folder / "c.zip", zip_of({"bad.tif": tiff + b"CRASH", "good.tif": tiff}))
    status, said = command(folder, "--time-limit", 2, "--date", "2027-01-04", env=with_fault(act="decoder"))
    causes = [row["detail"].split()[2] if row["reason"] == "unreadable" else None for row in rows(audit)]
    assert (status, causes) == (0, [None, "crashed", "not", None, "crashed", "crashed", None]), said


def test_an_undisturbed_run_warns_of_nothing(command, night):
    status, said = command(night[0])
    assert (status, "warning" in said.lower()) == (0, False), said
