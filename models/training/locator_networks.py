"""The two networks behind locating. Both read darkness (0 paper, 255 black) at any size that is a multiple of 32."""

from typing import Any

import keras
from keras import layers

Tensor = Any


class _Enlarge(layers.Layer):
    """Nearest-neighbour upsampling as one resize, which stays int8 when exported; UpSampling2D does not."""

    def call(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return keras.ops.image.resize(coarse, keras.ops.shape(fine)[1:3], "nearest")

    def compute_output_shape(self, coarse_shape: Any, fine_shape: Any) -> Any:
        return fine_shape


def _conv(x: Tensor, channels: int, size: int = 3, stride: int = 1, gain: float = 2.0) -> Tensor:
    start: Any = keras.initializers.VarianceScaling(gain)
    return layers.Conv2D(channels, size, stride, "same", kernel_initializer=start)(x)


def _unit(x: Tensor, channels: int, size: int = 3, stride: int = 1) -> Tensor:
    return layers.ReLU()(_conv(x, channels, size, stride))


def _residual(x: Tensor) -> Tensor:
    return layers.ReLU()(layers.Add()([x, _conv(x, x.shape[-1], gain=0.3)]))


def _merged(coarse: Tensor, fine: Tensor) -> Tensor:
    return layers.ReLU()(layers.Add()([_Enlarge()(_conv(coarse, fine.shape[-1], 1, gain=0.5), fine), fine]))


def _head(x: Tensor, channels: int, name: str, bias: float = 0.0, gain: float = 0.1) -> Tensor:
    start: Any = keras.initializers.VarianceScaling(gain)
    offset: Any = keras.initializers.Constant(bias)
    return layers.Conv2D(channels, 1, kernel_initializer=start, bias_initializer=offset, name=name)(x)


def build_detector() -> keras.Model:
    """For each 16 px cell: signature logits, log distances to the box's sides, and logits for the quarter turn.

    There is one signature logit for pages and one for checks, because a legible name standing alone is a note on a
    page, and the signature on a check.
    """
    patches = keras.Input((None, None, 16))
    quarter = _unit(patches, 32, 1)
    eighth = _residual(_unit(quarter, 32, stride=2))
    sixteenth = _residual(_unit(eighth, 64, stride=2))
    coarse = _residual(_unit(sixteenth, 80, stride=2))
    context = _residual(_residual(_unit(coarse, 96, stride=2)))
    cells = _unit(_merged(_unit(_merged(context, coarse), 80), sixteenth), 64)
    return keras.Model(patches, [_head(cells, 2, "heat", -4.0), _head(cells, 4, "sides", 0.8), _head(cells, 4, "turn")])


def build_denoiser() -> keras.Model:
    """A U-Net that gives, for each 4 x 4 patch, 16 logits: whether each pixel is the signature's ink."""
    patches = keras.Input((None, None, 16))
    quarter = _residual(_unit(patches, 32))
    eighth = _residual(_unit(quarter, 48, stride=2))
    context = _residual(_residual(_unit(eighth, 64, stride=2)))
    eighth = _unit(_merged(context, eighth), 48)
    quarter = _unit(_merged(eighth, quarter), 48)
    return keras.Model(patches, _head(quarter, 16, "mask", gain=8.0))  # Muon keeps a filter's length
