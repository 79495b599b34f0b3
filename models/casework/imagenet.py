"""Inception v3 and VGG19 from Keras, with ImageNet weights as timm publishes them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ...schemas.errors import UsageError

Tensors = dict[str, NDArray]
Convolution = tuple[NDArray, NDArray]

NO_WEIGHTS = "none"
_WEIGHTS_FILE = "model.safetensors"
_INCEPTION_BRANCHES = ("", "1x1", "5x5", "3x3", "3x3dbl", "7x7", "7x7dbl", "7x7x3", "_pool")
_BATCH_NORM_EPSILON = 1e-3


def inception_v3(window: int, weights: str) -> keras.Model:
    """Batch normalisation is folded into the convolutions: the blocks of one case are too few to estimate it anew."""
    template = keras.applications.InceptionV3(**_bare(window))
    network = keras.models.clone_model(template, clone_function=_without_batch_norm)
    return _pretrained(network, "inception_v3", weights, mean=[0.5] * 3, deviation=[0.5] * 3)


def vgg19(window: int, weights: str) -> keras.Model:
    network = keras.applications.VGG19(**_bare(window))
    return _pretrained(network, "vgg19", weights, mean=[0.485, 0.456, 0.406], deviation=[0.229, 0.224, 0.225])


def _bare(window: int) -> dict[str, Any]:
    return {"include_top": False, "weights": None, "input_shape": (window, window, 3)}


def _without_batch_norm(layer: keras.Layer) -> keras.Layer:
    if isinstance(layer, keras.layers.BatchNormalization):
        return keras.layers.Identity()
    bias = {"use_bias": True} if isinstance(layer, keras.layers.Conv2D) else {}
    return type(layer).from_config(layer.get_config() | bias)


def _pretrained(
    network: keras.Model, name: str, weights: str, mean: list[float], deviation: list[float]
) -> keras.Model:
    """Load the weights, and put in front the step from darkness to the colours that they were trained on."""
    if weights != NO_WEIGHTS:
        _load(network, name, _weights_file(weights))
    darkness = keras.Input((*network.input_shape[1:3], 1))
    grey = keras.layers.Concatenate()([keras.ops.subtract(1.0, darkness)] * 3)
    colours = keras.layers.Normalization(mean=mean, variance=np.square(deviation))(grey)
    return keras.Model(darkness, network(colours))


def _weights_file(source: str) -> Path:
    if (path := Path(source)).exists():
        return path / _WEIGHTS_FILE if path.is_dir() else path
    try:
        return Path(hf_hub_download(source, _WEIGHTS_FILE))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"{source} is not a folder, and could not be fetched from the Hugging Face hub ({error}). "
            f"Give --weights a folder that holds its {_WEIGHTS_FILE}."
        ) from error


def _load(network: keras.Model, name: str, file: Path) -> None:
    # Keras numbers the layers as it makes them, which is the order of timm's definition.
    layers = [layer for layer in network.layers if isinstance(layer, keras.layers.Conv2D)]
    layers.sort(key=lambda layer: [int(number) for number in re.findall(r"_(\d+)$", layer.name)])
    try:
        convolutions = (_vgg_convolutions if name == "vgg19" else _inception_convolutions)(load_file(file))
        for layer, (kernel, bias) in zip(layers, convolutions, strict=True):
            layer.set_weights([kernel.transpose(2, 3, 1, 0), bias])
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise UsageError(f"{file} does not hold timm's weights for {name}: {error}") from error


def _vgg_convolutions(tensors: Tensors) -> Iterator[Convolution]:
    for index in sorted({int(key.split(".")[1]) for key in tensors if key.startswith("features.")}):
        yield tensors[f"features.{index}.weight"], tensors[f"features.{index}.bias"]


def _inception_convolutions(tensors: Tensors) -> Iterator[Convolution]:
    units = [key.removesuffix(".conv.weight") for key in tensors if re.match(r"(Conv2d|Mixed).*\.conv\.weight", key)]
    for unit in sorted(units, key=_definition_order):
        scale = tensors[f"{unit}.bn.weight"] / np.sqrt(tensors[f"{unit}.bn.running_var"] + _BATCH_NORM_EPSILON)
        bias = tensors[f"{unit}.bn.bias"] - scale * tensors[f"{unit}.bn.running_mean"]
        yield tensors[f"{unit}.conv.weight"] * scale[:, None, None, None], bias


def _definition_order(unit: str) -> tuple[str, int, str]:
    block, _, branch = unit.partition(".branch")
    return block, _INCEPTION_BRANCHES.index(re.sub(r"_\d\w?$", "", branch)), branch
