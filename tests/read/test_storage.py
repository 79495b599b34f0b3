import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from inkaudit.transforms import gcs, storage


def names(files, place):
    return [file.uri.removeprefix(place + "/") for file in files]


def test_bytes_come_back_whole_and_in_ranges(place):
    uri = storage.join(place, "a b", "ü#?.bin")
    storage.write_bytes(uri, b"0123456789")
    ranges = [(0, None), (0, 1), (3, 6), (7, None), (8, 99), (4, 4)]
    assert [storage.read_bytes(uri, *each) for each in ranges] == [b"0123456789", b"0", b"345", b"789", b"89", b""]
    assert storage.size_of(uri) == 10


def test_an_absent_file_is_the_same_error_everywhere(place):
    uri = storage.join(place, "absent")
    for call in (storage.read_bytes, storage.open_binary, storage.stat):
        with pytest.raises(FileNotFoundError):
            call(uri)
    storage.delete(uri)
    assert (storage.exists(uri), storage.list_files(uri), storage.list_folders(uri)) == (False, [], [])


def test_files_folders_and_globs(place):
    for name in ("a.tif", "b[1].tif", "in/c.tif", "in/deep/d.tif", "in/e.pdf", "inner/f.tif"):
        storage.write_bytes(storage.join(place, name), b"x")
    meant = {
        "a.tif": ["a.tif"],
        "b[1].tif": ["b[1].tif"],
        "in": ["in/c.tif", "in/deep/d.tif", "in/e.pdf"],
        "*.tif": ["a.tif", "b[1].tif"],
        "in/**/*.tif": ["in/c.tif", "in/deep/d.tif"],
        "in?er": ["inner/f.tif"],
        "none*": [],
    }
    assert {pattern: names(storage.expand(f"{place}/{pattern}"), place) for pattern in meant} == meant
    assert storage.list_folders(place) == [storage.join(place, "in"), storage.join(place, "inner")]
    assert storage.exists(storage.join(place, "in"))
    assert not storage.exists(storage.join(place, "inn"))


def test_of_many_creators_exactly_one_wins(place):
    uri = storage.join(place, "lock")
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(lambda number: storage.create(uri, bytes([number])), range(6)))
    assert won.count(True) == 1
    assert storage.read_bytes(uri) == bytes([won.index(True)])
    assert names(storage.list_files(place), place) == ["lock"]


def test_private_files_and_their_new_folders_are_for_the_owner(tmp_path):
    storage.write_bytes(str(tmp_path / "store/shard/file"), b"x", private=True)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.rglob("*"))]
    assert modes == [0o700, 0o700, 0o600]


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        assert names(storage.list_files(str(tmp_path)), str(tmp_path)) == ["t.parquet"]
        assert len(list(tmp_path.iterdir())) == 2
        raise OSError(errno.ENOSPC, "No space left on device")

    storage.write_bytes(str(tmp_path / "t.parquet"), b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        storage.write_bytes(str(tmp_path / "t.parquet"), b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("t.parquet", b"old")]


def test_what_a_killed_writer_left_can_be_removed(tmp_path):
    for name in ("a/.0123456789abcdef.partial", "a/.mine.partial"):
        storage.write_bytes(str(tmp_path / name), b"x")
    storage.delete_unfinished(str(tmp_path))
    assert [path.name for path in (tmp_path / "a").iterdir()] == [".mine.partial"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    storage.write_bytes(str(tmp_path / "elsewhere/a"), b"x")
    inbox = tmp_path / "in"
    inbox.mkdir()
    for name, target in (("linked", "elsewhere"), ("circle", "in"), ("broken", "gone")):
        (inbox / name).symlink_to(tmp_path / target)
    assert names(storage.expand(str(inbox)), str(inbox)) == ["broken", "linked/a"]


def test_seeking_in_an_object_fetches_only_the_blocks_read(gcs_bucket, gcs_emulator, monkeypatch):
    monkeypatch.setattr(gcs, "BLOCK_BYTES", 2**16)
    data = np.random.default_rng(0).bytes(2**21)
    storage.write_bytes(f"{gcs_bucket}/big", data)
    with storage.open_binary(f"{gcs_bucket}/big") as file:
        file.seek(1_000_000)
        assert file.read(70_000) == data[1_000_000:1_070_000]
        file.seek(-5, os.SEEK_END)
        assert file.read() == data[-5:]
    assert gcs_emulator.bytes_served < len(data) / 5


def test_an_object_replaced_while_it_is_read_is_a_fault(gcs_bucket):
    storage.write_bytes(f"{gcs_bucket}/a", b"first")
    with storage.open_binary(f"{gcs_bucket}/a") as file:
        storage.write_bytes(f"{gcs_bucket}/a", b"other")
        with pytest.raises(OSError, match="Cloud Storage failed"):
            file.read()


def test_every_call_outlasts_a_passing_fault(gcs_bucket, gcs_emulator):
    answers = iter([503, None, 429, None, 500, None, 502, None])
    gcs_emulator.fault = lambda method, path: next(answers, None) if "/o" in path else None
    storage.write_bytes(f"{gcs_bucket}/a", b"data")
    assert storage.read_bytes(f"{gcs_bucket}/a") == b"data"
    assert names(storage.list_files(gcs_bucket), gcs_bucket) == ["a"]
    storage.delete(f"{gcs_bucket}/a")
    assert next(answers, "all used") == "all used"
    assert not storage.exists(f"{gcs_bucket}/a")


def test_a_creator_whose_answer_was_lost_still_wins(gcs_bucket, gcs_emulator):
    answers = iter(["lost"])
    gcs_emulator.fault = lambda method, path: next(answers, None) if method == "POST" else None
    assert storage.create(f"{gcs_bucket}/lock", b"mine")
    assert not storage.create(f"{gcs_bucket}/lock", b"mine")


@pytest.mark.parametrize(("status", "number"), [(403, errno.EACCES), (503, errno.EIO)])
def test_a_lasting_fault_is_an_os_error(gcs_bucket, gcs_emulator, monkeypatch, status, number):
    monkeypatch.setattr(gcs, "RETRY", gcs.RETRY.with_timeout(0.1))
    gcs_emulator.fault = lambda method, path: status
    for call in (storage.read_bytes, storage.exists, storage.list_files, lambda uri: storage.write_bytes(uri, b"")):
        with pytest.raises(OSError, match="Cloud Storage") as raised:
            call(f"{gcs_bucket}/a")
        assert raised.value.errno == number
