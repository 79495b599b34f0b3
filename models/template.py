"""Everything a comparison needs from one signature, worked out once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..schemas.records import Floats, Grey, Ink
from .blocks import CELLS, SHAPE_SIZE, STYLE_SIZE, Blocks
from .canvas import Pose, measure_pose
from .features import FEATURE_NAMES, ink_features
from .texture import TEXTURE_SIZE, measure_texture

_STEPS = np.float32(127)


def _layout(angles: int) -> np.dtype:
    return np.dtype(
        [
            ("shapes", "i1", (angles, CELLS, SHAPE_SIZE)),
            ("weights", "<f4", (angles, CELLS)),
            ("style", "<f4", (STYLE_SIZE,)),
            ("fluency", "<f4", (1,)),
            ("features", "<f4", (len(FEATURE_NAMES),)),
            ("texture", "<f2", (TEXTURE_SIZE,)),
            ("pose", "<f8", (len(Pose._fields),)),
        ]
    )


@dataclass(frozen=True, slots=True)
class Template:
    """Valid only under the model that made it: stores keep templates by the model's digest."""

    ink: Ink
    pose: Pose
    blocks: Blocks
    features: Floats
    texture: Floats

    def to_bytes(self) -> bytes:
        blocks = self.blocks
        described = np.rint(blocks.shapes * _STEPS), blocks.weights, blocks.style, blocks.fluency
        fields = *described, self.features, self.texture, self.pose
        return bytes([len(blocks.shapes)]) + np.array(fields, _layout(len(blocks.shapes))).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes, ink: Ink) -> Self:
        stored = np.frombuffer(data, _layout(data[0]), offset=1)[0]
        blocks = Blocks(stored["shapes"] / _STEPS, *(stored[name].copy() for name in ("weights", "style", "fluency")))
        return cls(
            ink, Pose(*stored["pose"].tolist()), blocks, stored["features"].copy(), stored["texture"].astype(np.float32)
        )


def make_template(ink: Ink, canvases: Grey, cells: Floats) -> Template:
    """Join the network's output for a signature's canvases with its features."""
    pose, blocks = measure_pose(ink.strokes), Blocks.pooled(canvases, cells)
    return Template(ink, pose, blocks, ink_features(ink.strokes), measure_texture(ink.strokes, pose))
