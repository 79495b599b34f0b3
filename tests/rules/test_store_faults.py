"""Enrollments that are killed, run out of disk, lose their storage or meet each other."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from inkaudit.pipeline import ReferenceStore, enroll, erase, revoke
from inkaudit.pipeline.store import history
from inkaudit.schemas.errors import InkauditError

# Dies just before its Nth change to a file's name, which is every state that a reader can meet.
KILLED_ENROLLMENT = """
import os, signal, sys
from inkaudit.pipeline import enroll

csv, store, left = sys.argv[1], sys.argv[2], int(sys.argv[3])

def die(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.remove") and os.fspath(arguments[0]).startswith(store):
        if os.path.exists(arguments[0]) and (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
enroll(csv, store, workers=1)
"""


def contents(uri, models):
    """The signers, once every specimen has been read and checked."""
    store = ReferenceStore(uri)
    specimens = list(store.listing())
    assert all(store.ink(each.reference_id) for each in specimens)
    assert len(store.templates(specimens, models)) == len(specimens)
    return "".join(sorted(each.signer for each in specimens))


@pytest.fixture
def csv_of(scans, specimens_csv):
    return lambda names: specimens_csv(*((ord(name), name, scans(f"{name}1")) for name in names))


def test_a_killed_enrollment_is_all_or_nothing_and_can_be_repeated(tmp_path, csv_of, models):
    first, second, seen = csv_of("a"), csv_of("bc"), []
    for step in count(1):
        store = tmp_path / f"store-{step}"
        enroll(first, store)
        child = subprocess.run([sys.executable, "-c", KILLED_ENROLLMENT, second, store, str(step)], check=False)
        if child.returncode == 0:
            break
        assert child.returncode == -signal.SIGKILL
        seen.append(contents(store, models))
        enroll(second, store)
        assert contents(store, models) == "abc"
    assert set(seen) == {"a", "abc"}


def test_a_full_disk_at_any_write_leaves_the_store_whole(store, csv_of, models, monkeypatch):
    enroll(csv_of("a"), store)
    second, real_fsync, seen = csv_of("bc"), os.fsync, set()
    for failing in count():
        calls = count()

        def fsync(descriptor, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            real_fsync(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            enroll(second, store)
            break
        except OSError:
            seen.add(contents(store, models))
    assert (seen, contents(store, models)) == ({"a", "abc"}, "abc")


def test_enrollments_in_several_processes_all_arrive(store, csv_of, models):
    command = [sys.executable, "-m", "inkaudit.pipeline.cli", "enroll", "--references", store]
    children = [subprocess.Popen([*command, csv_of(name)]) for name in "abc"]
    assert [child.wait() for child in children] == [0, 0, 0]
    assert (contents(store, models), ReferenceStore(store).version) == ("abc", 3)


@pytest.mark.parametrize("place", ["store", "gcs_bucket"])
def test_writers_that_race_lose_no_change(request, place, csv_of, models):
    uri = request.getfixturevalue(place)
    enroll(csv_of("abcd"), uri)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda name: revoke(uri, str(ord(name))), "abcd")) == [1] * 4
    assert ReferenceStore(uri).version == 5
    assert all(each.revoked_from for each in ReferenceStore(uri).listing())


@pytest.fixture
def just_before_the_commit(monkeypatch):
    def arrange(intruder):
        publish = history._publish

        def interrupted(*arguments):
            monkeypatch.setattr(history, "_publish", publish)
            intruder()
            return publish(*arguments)

        monkeypatch.setattr(history, "_publish", interrupted)

    return arrange


def test_the_loser_of_a_race_is_checked_against_the_winner(
    store, scans, specimens_csv, csv_of, models, just_before_the_commit
):
    just_before_the_commit(lambda: enroll(specimens_csv(("5", "z", scans("a1"))), store))
    assert [refusal.line for refusal in enroll(csv_of("ab"), store).refused] == [2]
    assert contents(store, models) == "bz"
    assert len(list(Path(store, "catalogues").iterdir())) == 1


def test_an_enrollment_swept_by_an_erasure_does_not_commit(store, csv_of, models, just_before_the_commit):
    enroll(csv_of("ab"), store)
    just_before_the_commit(lambda: erase(str(ord("a")), store))
    with pytest.raises(InkauditError, match="Run the same command again"):
        enroll(csv_of("c"), store)
    assert contents(store, models) == "b"
    enroll(csv_of("c"), store)
    assert contents(store, models) == "bc"


def test_a_commit_whose_answer_is_lost_counts_once(gcs_bucket, gcs_emulator, csv_of, models):
    answers = iter(["lost"])
    gcs_emulator.fault = lambda method, path: next(answers, None) if "ifGenerationMatch=0" in path else None
    assert enroll(csv_of("ab"), gcs_bucket).enrolled == 2
    assert next(answers, "used") == "used"
    assert (contents(gcs_bucket, models), ReferenceStore(gcs_bucket).version) == ("ab", 1)


def test_a_refused_commit_changes_nothing(gcs_bucket, gcs_emulator, csv_of, models):
    enroll(csv_of("a"), gcs_bucket)
    gcs_emulator.fault = lambda method, path: 403 if "ifGenerationMatch=0" in path else None
    with pytest.raises(PermissionError):
        enroll(csv_of("b"), gcs_bucket)
    assert contents(gcs_bucket, models) == "a"
