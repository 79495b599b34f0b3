from dataclasses import replace

import cv2
import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_sample_image
from support.handwriting import save_samples

from inkaudit.models.casework import imagenet
from inkaudit.models.casework.recipe import RECIPES, recipe_for
from inkaudit.pipeline.casework import examine
from inkaudit.schemas.errors import UsageError

CHURCH, PALACE = 497, 698
VGG_INDICES = (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34)
VGG_WIDTHS = (3, 64, 64, 128, 128, *[256] * 4, *[512] * 8)


@pytest.fixture(scope="module")
def vgg_folder(tmp_path_factory):
    """Random weights under the names and in the layout that timm gives VGG19's."""
    rng, tensors, folder = np.random.default_rng(0), {}, tmp_path_factory.mktemp("vgg")
    for index, before, after in zip(VGG_INDICES, VGG_WIDTHS, VGG_WIDTHS[1:], strict=False):
        tensors[f"features.{index}.weight"] = rng.standard_normal((after, before, 3, 3), "f") / (4.5 * before) ** 0.5
        tensors[f"features.{index}.bias"] = np.zeros(after, "f")
    save_file(tensors, folder / "model.safetensors")
    return folder


def test_vgg19_takes_its_weights_from_a_folder(vgg_folder):
    stored = load_file(vgg_folder / "model.safetensors")
    loaded = imagenet.vgg19(32, str(vgg_folder)).layers[-1].get_layer("block3_conv2").get_weights()[0]
    assert np.array_equal(loaded[0, 2, 5, :], stored["features.12.weight"][:, 5, 0, 2])


def test_vgg19_trains_as_published_and_writes_a_case_file(vgg_folder, tmp_path):
    genuine, forged = save_samples(tmp_path, 1, 2, 1)
    recipe = recipe_for("vgg19", paper=True, weights=str(vgg_folder), blocks=16, epochs=1)
    small = replace(recipe, window=32, spread=16)
    [finding] = examine(genuine[0], genuine[1:], str(tmp_path / "case"), forgeries=forged, recipe=small)
    assert finding.blocks % 6 == 0
    assert "vgg19" in (tmp_path / "case/case.html").read_text()


def test_another_networks_weights_or_an_empty_folder_are_refused(vgg_folder, tmp_path):
    with pytest.raises(UsageError, match="does not hold timm's weights for inception_v3"):
        imagenet.inception_v3(75, str(vgg_folder))
    with pytest.raises(UsageError, match=r"model\.safetensors"):
        imagenet.vgg19(32, str(tmp_path))


def test_inception_v3_with_its_own_classifier_recognises_a_building():
    file = try_to_load_from_cache(RECIPES["inception_v3"].weights, "model.safetensors")
    if not isinstance(file, str):
        pytest.skip("Inception v3's weights are not in the Hugging Face cache, and tests download nothing")
    grey = cv2.resize(cv2.cvtColor(load_sample_image("china.jpg"), cv2.COLOR_RGB2GRAY), (299, 299))
    features = np.mean(imagenet.inception_v3(299, file)(1 - grey[None, ..., None] / 255), axis=(0, 1, 2))
    stored = load_file(file)
    assert {CHURCH, PALACE} <= set(np.argsort(stored["fc.weight"] @ features + stored["fc.bias"])[-5:])
