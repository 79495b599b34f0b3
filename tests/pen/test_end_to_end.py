"""Pen files through the store, the job and its tables."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import pen_files
from support.audit import contract_page, image_file, put, rows, write_csv
from support.documents import encoded
from support.handwriting import scan_of

from inkaudit.pipeline import compare, enroll, run
from inkaudit.transforms.thumbnail import AGREES, DOUBTFUL

BY_PEN, BY_SCAN = "1001", "1002"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, signed):
    folder = tmp_path_factory.mktemp("pen")
    files = {
        "specimen.inkml": pen_files.inkml(signed.specimen),
        "specimen.png": encoded(scan_of(signed.specimen)),
        "genuine.json": pen_files.signature_pad(signed.genuine),
        "genuine.sign": pen_files.iso(signed.genuine),
        "genuine.png": encoded(scan_of(signed.genuine)),
        "upside-down.inkml": pen_files.inkml(replace(signed.genuine, y=-signed.genuine.y)),
        "untimed.inkml": pen_files.inkml(replace(signed.genuine, time_ms=None)),
        "forged.txt": pen_files.svc(signed.forged),
        "replay.sig": pen_files.susig(signed.specimen),
        "broken.inkml": pen_files.inkml(signed.genuine)[:-20],
        "contract.tif": image_file(contract_page(None)),
        "other-contract.tif": image_file(contract_page(None, None)),
    }
    for name, data in files.items():
        put(folder / name, data)
    return folder


@pytest.fixture(scope="module")
def audit(folder):
    """Each document's row by its file's name, with those of its signature."""
    specimens = [(BY_PEN, "Signer A", "specimen.inkml"), (BY_SCAN, "Signer A", "specimen.png")]
    enroll(write_csv(folder / "specimens.csv", ("account", "signer", "path"), *specimens), folder / "store", workers=1)
    alone = ["genuine.json", "genuine.png", "untimed.inkml", "forged.txt", "replay.sig", "broken.inkml"]
    manifest = write_csv(
        folder / "manifest.csv",
        ("path", "account", "kind", "pen"),
        *((name, BY_PEN, "signature" if name.endswith("png") else "", "") for name in alone),
        ("upside-down.inkml", BY_SCAN, "", ""),
        ("contract.tif", BY_PEN, "contract", "genuine.sign"),
        ("other-contract.tif", BY_PEN, "contract", "genuine.sign;broken.inkml"),
    )
    output = folder / "audit"
    run(manifest=manifest, references=folder / "store", output=output, workers=1)
    thumbnails = {row["signature_id"]: row["thumbnail"] for row in rows(output, "evidence")}
    found = {
        row["document_id"]: row | {"thumbnail": thumbnails[row["signature_id"]]} for row in rows(output, "signatures")
    }
    return {row["source"].rpartition("/")[2]: found.get(row["document_id"], {}) | row for row in rows(output)}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("genuine.json", "matched"),
        ("contract.tif", "matched"),
        ("forged.txt", "mismatch"),
        ("replay.sig", "copied"),
    ],
)
def test_timed_traces_are_judged_alone_or_attached(audit, name, reason):
    assert (audit[name]["reason"], audit[name]["method"]) == (reason, "pen")


@pytest.mark.parametrize("name", ["untimed.inkml", "genuine.png", "upside-down.inkml"])
def test_a_row_says_when_only_shapes_were_compared(audit, name):
    assert audit[name]["method"] == "pen_shape"
    assert audit[name]["reason"] in ("matched", "inconclusive")


@pytest.mark.parametrize("name", ["broken.inkml", "other-contract.tif"])
def test_a_broken_pen_file_is_never_accepted(audit, name):
    assert audit[name]["reason"] == "unreadable"
    assert "not well-formed XML" in audit[name]["detail"]


def test_the_thumbnail_shows_where_a_forger_was_slow(audit):
    def commonest_ink(name):
        pixels = np.array(Image.open(io.BytesIO(audit[name]["thumbnail"])).convert("RGB")).reshape(-1, 3)
        colours, counts = np.unique(pixels[pixels.min(axis=1) < 255], axis=0, return_counts=True)
        return tuple(colours[counts.argmax()])

    assert (commonest_ink("genuine.json"), commonest_ink("forged.txt")) == (AGREES, DOUBTFUL)


def test_compare_agrees_with_the_job_and_takes_another_matcher(audit, folder):
    pair = folder / "specimen.inkml", folder / "genuine.json"
    assert compare(*pair).score == pytest.approx(audit["genuine.json"]["score"], abs=1e-6)
    assert compare(*pair, pen_matcher="stability").score != compare(*pair).score


def test_a_scan_verifies_a_trace_whichever_way_y_runs(folder):
    scores = [compare(folder / "specimen.png", folder / name).score for name in ("genuine.json", "upside-down.inkml")]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)
