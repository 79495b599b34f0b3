import io
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from inkaudit.models.bundle import SHIPPED, Models, seal
from inkaudit.models.ink_codec import decode_ink, encode_ink
from inkaudit.models.pen.draw import draw_trace, render_trace
from inkaudit.models.strokes import cropped
from inkaudit.models.synthetic.sheet import resized, turned
from inkaudit.models.synthetic.writers import Writer
from inkaudit.schemas.errors import UsageError
from inkaudit.schemas.policy import DEFAULT_ACCEPT
from inkaudit.schemas.records import Ink, Methods
from inkaudit.transforms.thumbnail import DISAGREES, PAPER, thumbnail
from inkaudit.transforms.verify import Template, compare_templates, describe, same_image


def bitonal(cover, level=110):
    return Ink(cropped((cover > level) * np.uint8(255)))


def signed(writer, seed):
    return bitonal(render_trace(Writer(writer).sign(np.random.default_rng(seed)), 150, 4))


def compared(models, questioned, *specimens, **options):
    question = describe([questioned], models)[0], describe(specimens, models, reference=True)
    return compare_templates([question], models, **options)[0]


@pytest.mark.parametrize("classifier", ["forest", "svm"])
def test_writers_score_above_others_who_are_never_accepted(models, classifier):
    methods = Methods(feature_classifier=classifier)
    for writer in range(8):
        own, other = (compared(models, signed(w, 1), signed(writer, 0), methods=methods) for w in (writer, writer + 20))
        assert own.score > other.score
        assert other.score < DEFAULT_ACCEPT
        assert own.blocks_agreeing > other.blocks_agreeing
        assert not own.copied
        assert len(own.contributions) == 3


def test_the_best_of_several_specimens_is_named(models):
    assert compared(models, signed(1, 5), signed(2, 0), signed(1, 0), signed(3, 0)).specimen == 1


@pytest.mark.parametrize(("scale", "degrees"), [(1, 0), (0.6, 0), (0.75, 3), (1.8, -2)])
def test_a_pasted_specimen_is_a_copy_at_any_size(models, scale, degrees):
    for writer in range(4):
        specimen = signed(writer, 0)
        pasted = bitonal(turned(resized(specimen.strokes, scale), degrees), 80)
        assert compared(models, pasted, specimen).copied
        assert not same_image(signed(writer, 1), specimen)


def test_stored_templates_and_ink_give_the_same_score(models):
    [specimen], [questioned] = describe([signed(1, 0)], models, reference=True), describe([signed(1, 1)], models)
    stored = Template.from_bytes(specimen.to_bytes(), decode_ink(encode_ink(specimen.ink)))
    fresh, reloaded = compare_templates([(questioned, [specimen]), (questioned, [stored])], models)
    assert reloaded.score == pytest.approx(fresh.score, abs=0.01)
    assert np.array_equal(stored.ink.strokes, specimen.ink.strokes)


def test_a_pen_trace_survives_storage():
    ink = draw_trace(Writer(1).sign(np.random.default_rng(0)))
    trace = decode_ink(encode_ink(ink)).trace
    assert np.array_equal(trace.time_ms, ink.trace.time_ms)
    assert trace.azimuth is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (700, 2), (40, 40), (2500, 4000)])
def test_odd_shapes_are_scored_and_never_accepted(models, shape):
    blot = Ink(np.full(shape, 255, np.uint8))
    comparison = compared(models, blot, signed(1, 0))
    assert 0 <= comparison.score < DEFAULT_ACCEPT
    assert Image.open(io.BytesIO(thumbnail(blot, comparison))).format == "PNG"


def test_the_thumbnail_marks_the_strokes_that_were_changed(models):
    specimen = signed(3, 0)
    altered, third = specimen.strokes.copy(), specimen.strokes.shape[1] // 3
    altered[:, -third:] = cv2.resize(signed(11, 0).strokes, altered.shape[::-1], interpolation=0)[
        ::-1, third : 2 * third
    ]
    picture = np.array(
        Image.open(io.BytesIO(thumbnail(Ink(altered), compared(models, Ink(altered), specimen)))).convert("RGB")
    )
    red, ink, third = (picture == DISAGREES).all(2), (picture != PAPER).any(2), picture.shape[1] // 3
    assert red[:, -third:].sum() > 0.3 * ink[:, -third:].sum()
    assert red[:, :third].sum() < 0.1 * ink[:, :third].sum()


def test_a_changed_or_missing_model_is_refused_until_sealed(tmp_path):
    with pytest.raises(UsageError, match="not a model folder"):
        Models(tmp_path)
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    with (folder / "calibration.json").open("a") as file:
        file.write("\n")
    with pytest.raises(UsageError, match=r"calibration\.json is missing or was changed"):
        Models(folder)
    seal(folder, Models(SHIPPED).version)
    assert Models(folder).digest != Models(SHIPPED).digest
