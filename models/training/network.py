"""The verifier's network: a trimmed ResNet-18 that describes every overlapping block of a canvas in one pass."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers
from safetensors.numpy import load_file, save_file

from ..blocks import SHAPE_SIZE, STYLE_SIZE
from ..canvas import HEIGHT, WIDTH

PRETRAINED = "timm/resnet18.a1_in1k"
FLOAT_WEIGHTS = "verifier.safetensors"
RESIDUAL_BLOCKS = (("layer1.0", 64, 1), ("layer2.0", 128, 2), ("layer2.1", 128, 1), ("layer3.0", 256, 2))


def _conv(x: Any, name: str, filters: int, size: int, stride: int = 1) -> Any:
    return layers.Conv2D(filters, size, stride, padding="same", name=name.replace(".", "_"))(x)


def _residual(x: Any, name: str, filters: int, stride: int) -> Any:
    inner = layers.ReLU()(_conv(x, f"{name}.conv1", filters, 3, stride))
    shortcut = x if stride == 1 else _conv(x, f"{name}.downsample.0", filters, 1, stride)
    return layers.ReLU()(_conv(inner, f"{name}.conv2", filters, 3) + shortcut)


def build_network(shape: tuple[int, int] = (HEIGHT, WIDTH)) -> keras.Model:
    """Map ink (1 on a stroke, 0 on paper) to each 16 px cell's shape and style descriptors, weight and fluency."""
    canvas = keras.Input((*shape, 1), name="canvas")
    # Folding 2x2 pixels into channels gives the usual 7x7 stem at half its cost in int8.
    x = layers.ReLU()(_conv(keras.ops.space_to_depth(canvas, 2), "conv1", 64, 4))
    x = layers.MaxPool2D(2)(x)
    outputs = {}
    for name, filters, stride in RESIDUAL_BLOCKS:
        x = outputs[name] = _residual(x, name, filters, stride)
    fine = layers.ReLU()(_conv(outputs["layer2.1"], "fine", 128, 2, 2))
    both = layers.Concatenate(name="cells")([fine, x])
    heads = [_conv(both, "head_shape", SHAPE_SIZE, 1), _conv(both, "head_style", STYLE_SIZE, 1)]
    scalars = layers.Conv2D(2, 1, kernel_initializer="zeros", name="head_scalars")(both)
    return keras.Model(canvas, layers.Concatenate(name="head_all")([*heads, scalars]))


def _folded_stem(kernel: np.ndarray) -> np.ndarray:
    grey = np.pad(-kernel.sum(2), ((0, 1), (0, 1), (0, 0)))  # negated, since ink is bright here
    return grey.reshape(4, 2, 4, 2, -1).transpose(0, 2, 1, 3, 4).reshape(4, 4, 4, -1)


def start_from_imagenet(network: keras.Model, canvases: np.ndarray) -> None:
    """Load ImageNet filters, and fold in their batch normalisation with statistics measured on `canvases`."""
    from huggingface_hub import hf_hub_download

    stored = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
    tensors = {name.replace(".", "_"): value for name, value in stored.items()}
    for layer in network.layers:
        if not isinstance(layer, layers.Conv2D) or layer.name == "head_scalars":
            continue
        kernel, bias = layer.get_weights()
        gain, offset = 1.0, 0.0
        if f"{layer.name}_weight" in tensors:
            kernel = tensors[f"{layer.name}_weight"].transpose(2, 3, 1, 0)
            kernel = _folded_stem(kernel) if layer.name == "conv1" else kernel
            norm = layer.name.replace("conv", "bn").replace("downsample_0", "downsample_1")
            gain, offset = tensors[f"{norm}_weight"], tensors[f"{norm}_bias"]
        layer.set_weights([kernel, bias])
        seen = keras.ops.convert_to_numpy(keras.Model(network.input, layer.output)(canvases)).astype(np.float32)
        scale = gain / np.sqrt(seen.var((0, 1, 2)) + 1e-5)
        layer.set_weights([kernel * scale, offset - seen.mean((0, 1, 2)) * scale])


def save_float_weights(network: keras.Model, folder: Path) -> None:
    tensors = {weight.path: weight.numpy().astype(np.float16) for weight in network.weights}
    save_file(tensors, str(folder / FLOAT_WEIGHTS))


def load_network(folder: Path, shape: tuple[int, int] = (HEIGHT, WIDTH)) -> keras.Model:
    """Return the network with a model folder's float weights, for any input whose sides are multiples of 16."""
    network, tensors = build_network(shape), load_file(folder / FLOAT_WEIGHTS)
    network.set_weights([tensors[weight.path].astype(np.float32) for weight in network.weights])
    return network
