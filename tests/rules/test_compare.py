import csv
import json

import numpy as np
import pytest
from PIL import Image

from inkaudit.models.pen import MATCHER_NAMES
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.writers import Writer
from inkaudit.pipeline import ReferenceStore, compare, compare_pairs, comparison, enroll
from inkaudit.schemas.errors import InkauditError, UnreadableError, UsageError


@pytest.fixture
def pen_file(tmp_path):
    def write(name):
        trace = Writer(ord(name[0])).sign(np.random.default_rng(int(name[1:])))
        columns = zip(trace.x.tolist(), trace.y.tolist(), trace.time_ms.tolist(), strict=True)
        points = np.array([{"x": 10 * x, "y": 10 * y, "time": time} for x, y, time in columns])
        strokes = [{"points": points[trace.stroke == stroke].tolist()} for stroke in np.unique(trace.stroke)]
        (tmp_path / f"{name}.json").write_text(json.dumps(strokes))
        return tmp_path / f"{name}.json"

    return write


def test_the_signer_scores_above_another_writer_and_a_copy_is_referred(scans):
    own, other, copy = (compare(scans("a1"), scans(name)) for name in ("a2", "b1", "a1"))
    assert own.score > other.score
    assert other.decision != "accept"
    assert (copy.decision, copy.reason) == ("review", "copied")


def test_one_pair_is_explained_in_words_and_pictures(scans, command, tmp_path):
    result = compare(scans("a1"), scans("a2"))
    printed = command("compare", scans("a1"), scans("a2"), "--html", tmp_path / "case.html").output
    assert f"{result.decision}: {result.reason}\nScore {result.score:.3f}" in printed
    assert f"{result.comparison.contributions[0].value:+.3f}" in printed
    assert "data:image/png" in (tmp_path / "case.html").read_text()


def test_a_signed_page_serves_unless_several_people_signed_it(scans, tmp_path):
    rng = np.random.default_rng(3)
    for writers in ("a", "ab"):
        [page] = draw_contract([Writer(ord(name)).sign(rng) for name in writers])
        Image.fromarray(page.pixels).save(tmp_path / f"{writers}.png")
    assert compare(tmp_path / "a.png", scans("a2")).score > compare(tmp_path / "a.png", scans("b2")).score
    with pytest.raises(UnreadableError, match="2 signatures that are not alike"):
        compare(tmp_path / "ab.png", scans("a2"))


def test_pen_files_are_compared_by_the_chosen_matcher(pen_file, scans):
    first, second = pen_file("a1"), pen_file("a2")
    default = compare(first, second)
    assert default.comparison.method == "pen"
    assert default.score > compare(first, pen_file("b1")).score
    assert (
        compare(first, second, pen_matcher=next(name for name in MATCHER_NAMES if "dtw" in name)).score != default.score
    )
    assert compare(first, scans("a2")).score > compare(first, scans("b2")).score
    with pytest.raises(UsageError, match="Choose from"):
        compare(first, second, pen_matcher="best")


def test_a_pen_specimen_keeps_its_timing_in_the_store(pen_file, specimens_csv, store):
    enroll(specimens_csv(("1", "A", pen_file("a1"))), store)
    [specimen] = ReferenceStore(store).listing()
    assert ReferenceStore(store).ink(specimen.reference_id).trace.time_ms is not None


def test_pairs_come_back_as_given_with_a_score_or_a_cause(scans, specimens_csv, command, tmp_path):
    (tmp_path / "mine.png").write_bytes(scans("a1").read_bytes())
    rows = [("./mine.png", scans("a2"), "x"), ("./mine.png", "absent.png", "y"), ("", scans("a2"), "z")]
    pairs = specimens_csv(*rows, rows[0], columns="reference,questioned,note")
    result = command("compare", "--pairs", pairs, "--output", tmp_path / "scores.csv")
    found = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert [tuple(row.values())[:3] for row in found] == [tuple(map(str, row)) for row in (*rows, rows[0])]
    assert (
        float(found[0]["score"])
        == float(found[3]["score"])
        == pytest.approx(compare(scans("a1"), scans("a2")).score, abs=1e-4)
    )
    assert [row["score"] for row in found[1:3]] == ["", ""]
    assert "Refused line 3" in result.output
    assert "No such file" in found[1]["problem"]


def test_each_file_is_read_once_and_cores_change_no_score(scans, specimens_csv, monkeypatch):
    files = [scans(f"{writer}{number}") for writer in "abc" for number in range(6)]
    pairs = specimens_csv(*((one, other) for one in files[:8] for other in files), columns="reference,questioned")
    on_two_cores, read, read_file = compare_pairs(pairs, workers=2), [], comparison.read_file
    monkeypatch.setattr(comparison, "read_file", lambda path: read.append(path) or read_file(path))
    assert compare_pairs(pairs, workers=1) == on_two_cores
    assert sorted(read) == sorted(map(str, files))


def test_it_fails_if_nothing_can_be_compared(specimens_csv, command, tmp_path):
    pairs = specimens_csv(("absent.png", "absent.png"), columns="reference,questioned")
    with pytest.raises(InkauditError, match="No pair"):
        command("compare", "--pairs", pairs, "--output", tmp_path / "scores.csv")
    with pytest.raises(UsageError, match="Give either"):
        command("compare", "--pairs", pairs)
