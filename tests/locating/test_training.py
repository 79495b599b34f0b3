import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from inkaudit.models.locator import Locator
from inkaudit.models.locator.views import page_view
from inkaudit.models.synthetic.scanner import specimen_scan
from inkaudit.schemas.errors import UsageError

pytest.importorskip("keras", reason="the train extra is not installed")

from inkaudit.models.training.locator import train_locator


def write_corpus(folder, name, rows):
    (folder / name).mkdir()
    pq.write_table(
        pa.Table.from_pylist([row | {"dataset": "own", "split": "train"} for row in rows]),
        folder / name / "own.parquet",
    )


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def test_training_writes_networks_that_serve_and_a_second_call_repeats_nothing(tmp_path, sign, contract):
    page = contract[1]
    size = np.tile(page.pixels.shape[::-1], 2)
    boxes = [dict(zip(box._fields, (size * box).astype(int).tolist(), strict=True)) for box in page.boxes]
    write_corpus(tmp_path, "pages", [{"image": png(page.pixels), "boxes": boxes}])
    write_corpus(tmp_path, "signatures", [{"writer": "a", "dpi": 200, "image": png(specimen_scan(sign(0)))}])
    options = {"denoiser_steps": 2, "detector_steps": 2, "fonts": tmp_path, "stock_size": 0.01}

    train_locator(tmp_path, tmp_path / "model", **options)
    locator, view = Locator(tmp_path / "model"), page_view(page.pixels, 416)
    assert locator.ink_belief(view).shape == view.shape
    assert locator.votes(view, on_check=False).turns.sum() == pytest.approx(1)

    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "model").rglob("*.*")}
    train_locator(tmp_path, tmp_path / "model", **options)
    assert {file: file.stat().st_mtime_ns for file in written} == written


def test_a_corpus_without_pages_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no `train` pages"):
        train_locator(tmp_path, tmp_path / "model")
