import datetime as dt
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from inkaudit.pipeline.cli import build_app
from inkaudit.pipeline.job import duplicates
from inkaudit.pipeline.job.cluster_runner import split_beam_options
from inkaudit.pipeline.job.spec import explain_failure
from inkaudit.schemas.documents import InputFile
from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.sources import Framing, Source, Span, Survey
from inkaudit.transforms.units import cost, plan_units

quick = settings(max_examples=60, derandomize=True, deadline=None)


def surveyed(number, is_letter, images):
    spans = [
        Span(
            start=0,
            end=1,
            first_position=first + 1,
            count=min(50, images - first),
            business_date=None,
            framing=Framing(encoding="cp037"),
        )
        for first in range(0, images, 50)
    ]
    facts = {"format": "x9", "spans": spans} if is_letter else {"format": "pdf", "pages": images}
    return InputFile(file_id=str(number), modified="1", survey=Survey(source=Source(uri="/f"), sha256="", **facts))


def planned(files, workers):
    return plan_units(files, "run", lambda piece: dt.date(2027, 1, 1 + int(piece.file_id) % 2), workers=workers)


@quick
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 700)), max_size=12), st.integers(1, 8))
def test_every_check_and_page_is_planned_once(shapes, workers):
    units = planned([surveyed(number, *shape) for number, shape in enumerate(shapes)], workers)
    images = Counter(
        (piece.file_id, (piece.span.first_position if piece.span else piece.pages[0]) + step)
        for unit in units
        for piece in unit.pieces
        for step in range(piece.images)
    )
    assert images == Counter((str(number), n + 1) for number, (_, count) in enumerate(shapes) for n in range(count))
    batches = {unit.batch for unit in units}
    assert len({batch.name for batch in batches}) == len(batches)
    assert sum(batch.documents for batch in batches) == sum(count if is_letter else 1 for is_letter, count in shapes)


@pytest.mark.parametrize("file", [surveyed(0, True, 20_000), surveyed(0, False, 2_000)], ids=["letter", "pdf"])
def test_one_huge_file_keeps_two_workers_equally_busy(file):
    loads = [0, 0]
    for unit in planned([file], workers=2):
        loads[loads.index(min(loads))] += sum(map(cost, unit.pieces))
    assert max(loads) / min(loads) < 1.02


@quick
@given(st.lists(st.lists(st.sampled_from([b"", b"\0a", b"a", b"b\0", b"c"]), max_size=6), max_size=4))
def test_duplicates_agree_with_a_dictionary(nights):
    earlier, first = [], {}
    for night, keys in enumerate(nights):
        checks = np.array([(key, str(night), place) for place, key in enumerate(keys)], duplicates.PRESENTMENT)
        named = {place: first.setdefault(key, f"{night}-{place}") for place, key in enumerate(keys)}
        expected = {place: name for place, name in named.items() if name != f"{night}-{place}"}
        assert duplicates.find_duplicates(checks, earlier)[str(night)] == expected
        earlier.insert(0, duplicates.from_bytes(duplicates.to_bytes(duplicates.first_presentments(checks))))


def test_beams_options_are_told_from_inputs():
    arguments = ["a.x937", "--project", "p", "--dask_npartitions=2", "--streaming", "b.x937"]
    assert split_beam_options(arguments) == (["a.x937", "b.x937"], arguments[1:-1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing*"], "No input matches"),
        ([], "Give files"),
        (["in.png", "--references", "nowhere"], "no reference store"),
        (["in.png", "--policy", "in.png"], "not valid TOML"),
        (["in.png", "--model", "nowhere"], "nowhere"),
        (["in.png", "--refrences", "store"], "No such option: --refrences"),
        (["in.png", "--runner", "sprinter"], "cannot use the runner"),
        (["in.png", "--evidence", "in.png"], "a file is in the way"),
        (["in.png", "--evidence", "s3://bucket"], "neither"),
        (["in.png", "--time-limit", "0"], "above zero"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.png").write_text("no picture")
    with pytest.raises(UsageError, match=cause):
        CliRunner().invoke(build_app(["run"]), ["run", "--output", "audit", *arguments], catch_exceptions=False)
    assert not (tmp_path / "audit").exists()


def test_an_unforeseen_failure_names_no_account():
    said = str(explain_failure(KeyError("0071-234 598")))
    assert "KeyError" in said and not any(letter.isdigit() for letter in said)
