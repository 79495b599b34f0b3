import os
import sys
import zipfile

import numpy as np
import pytest
from support.documents import encoded, marked_page, pdf_of, tiff_of, zip_of

from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.records import Page, PenTrace
from inkaudit.schemas.sources import UnreadPage
from inkaudit.transforms import gcs, storage
from inkaudit.transforms.read import formats, limits
from inkaudit.transforms.read.inputs import find_sources
from inkaudit.transforms.read.parts import read_page, read_source
from inkaudit.transforms.read.survey import survey

PAGE = marked_page()
INK = b'<ink xmlns="http://www.w3.org/2003/InkML"><trace>%s</trace></ink>' % b",".join(
    b"%d %d" % (n, n * n % 17) for n in range(30)
)
MIXED = {
    "A.PDF": (pdf_of([PAGE] * 2), "ok"),
    "no extension": (tiff_of([PAGE]), "ok"),
    "sub/really a png.txt": (encoded(PAGE), "ok"),
    "pen.xml": (INK, "ok"),
    "Thumbs.db": (b"\xd0\xcf\x11\xe0 thumbnails", "skipped"),
    "__MACOSX/._A.PDF": (b"\0\5\x16\7", "skipped"),
    "notes.txt": (b"Scanned on Monday", "skipped"),
    "totals.xlsx": (zip_of({"[Content_Types].xml": ""}), "skipped"),
    "batch.done": (b"", "skipped"),
    "contract.docx": (zip_of({"[Content_Types].xml": ""}), "unreadable"),
    "empty.tif": (b"", "unreadable"),
    "garbage.pdf": (b"an error page", "unreadable"),
    "cut.pdf": (pdf_of([PAGE])[:100], "unreadable"),
}


def surveyed(*inputs, **options):
    return [found for source in find_sources(inputs, **options) for found in survey(source)]


def test_each_file_of_a_folder_is_accounted_for(put, place):
    for name, (data, _) in MIXED.items():
        put(data, name, place)
    found = surveyed(place)
    assert {each.source.name: each.status for each in found} == {f"{place}/{n}": s for n, (_, s) in MIXED.items()}
    assert all(each.detail for each in found if each.status != "ok")


def test_an_archive_is_like_a_folder(put, place):
    source = put(zip_of({name: data for name, (data, _) in MIXED.items()}), "batch.ZIP", place)
    assert {each.source.member: each.status for each in survey(source)} == {n: s for n, (_, s) in MIXED.items()}
    assert np.array_equal(read_page(f"{source.uri}!A.PDF", 1, 2).pixels, PAGE)


def test_a_file_named_by_the_user_is_never_a_stray(put):
    assert surveyed(put(b"words", "notes.txt").uri)[0].status == "unreadable"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(tmp_path):
    (tmp_path / os.fsdecode(b"ch\xe8que.png")).write_bytes(encoded(PAGE))
    [found] = surveyed(str(tmp_path))
    assert np.array_equal(read_page(found.source.name.encode().decode(), 1, 1).pixels, PAGE)


def test_a_pipe_does_not_hang_the_survey(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert surveyed(str(tmp_path))[0].status == "unreadable"


def test_inputs_overlap_without_repeats_and_leave_out_the_output(put, tmp_path):
    manifest, _, named = put(b"path,account\na.png,7", "m.csv"), put(b"x", "a.png"), put(b"x", "b.png")
    put(b"x", "audit/documents/0.parquet")
    sources = find_sources([str(tmp_path), f"{tmp_path}/*.png", named.uri], manifest.uri, [str(tmp_path / "audit")])
    assert [(source.uri[-5:], source.entry and source.entry.account) for source in sources] == [
        ("a.png", "7"),
        ("b.png", None),
    ]


def test_one_input_that_matches_nothing_is_a_wrong_call(put, place):
    with pytest.raises(UsageError, match=r"No input matches .*absent"):
        find_sources([put(b"x", folder=place).uri, f"{place}/absent*"])


def test_a_manifest_row_without_its_file_is_unreadable(put, place):
    first, second = surveyed(manifest=put(b"path\ngone.pdf\nlost.pdf", "m.csv", place).uri)
    assert (first.status, first.detail[:25]) == ("unreadable", "The file cannot be opened")
    assert first.sha256 != second.sha256


def test_pen_files_follow_the_last_page_and_count_in_the_hash(put):
    put(pdf_of([PAGE] * 2), "c.pdf")
    put(INK, "a.inkml")
    [source] = find_sources([], put(b"path,pen\nc.pdf,a.inkml;b.inkml", "m.csv").uri)
    assert [type(part) for part in read_source(source, range(1, 2))] == [Page]
    assert [type(part) for part in read_source(source, range(2, 3))] == [Page, PenTrace, UnreadPage]
    before = survey(source)[0].sha256
    put(INK, "b.inkml")
    assert survey(source)[0].sha256 != before


def test_a_damaged_member_costs_only_itself(put):
    data = zip_of({"a.png": encoded(PAGE), "b.png": encoded(PAGE)}, zipfile.ZIP_STORED)
    damaged, whole = survey(put(data[:200] + b"????" + data[204:]))
    assert (damaged.status, whole.status) == ("unreadable", "ok")
    assert "CRC" in damaged.detail


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zip_of({}), "archive is empty"),
        (zip_of({"a": "x"})[:-10], "archive is damaged"),
        (zip_of({"a.zip": zip_of({"a": "x"})}), "inside an archive"),
        (zip_of({"a.tif": "x", "b.tif": "y"}).replace(b"b.tif", b"a.tif"), "several files named a.tif"),
        (zip_of({"a": "x"}).replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1"), "needs a password"),
        (zip_of({"a": bytes(2**20)}), "Unpacked, the archive has 1,048,576 bytes"),
        (zip_of(dict.fromkeys("abcd", "x")), "4 files; the limit is 3"),
        (encoded(PAGE) + bytes(5000), "bytes; the limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(put, monkeypatch, data, cause):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 3)
    monkeypatch.setattr(formats, "MAX_DOCUMENT_BYTES", 5000)
    [found] = survey(put(data))
    assert found.status == "unreadable"
    assert cause in found.detail


def test_a_storage_fault_is_not_an_unreadable_file(put, gcs_bucket, gcs_emulator, monkeypatch):
    monkeypatch.setattr(gcs, "RETRY", gcs.RETRY.with_timeout(0.1))
    source = put(encoded(PAGE), folder=gcs_bucket)
    gcs_emulator.fault = lambda method, path: 503 if "alt=media" in path else None
    with pytest.raises(OSError, match="Cloud Storage failed") as raised:
        survey(source)
    assert storage.is_fault(raised.value)
