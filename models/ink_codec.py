"""Keep ink as bytes, without loss. Reference stores hold these, so every later release must read them."""

import dataclasses
import io

import numpy as np

from ..schemas.records import Ink, PenTrace


def encode_ink(ink: Ink) -> bytes:
    """Return a NumPy archive of the strokes, a bit for each pixel, and of the channels of the pen trace, if any."""
    channels = dataclasses.asdict(ink.trace) if ink.trace else {}
    present = {name: values for name, values in channels.items() if values is not None}
    out = io.BytesIO()
    np.savez_compressed(out, bits=np.packbits(ink.strokes, axis=1), width=ink.strokes.shape[1], **present)
    return out.getvalue()


def decode_ink(data: bytes) -> Ink:
    arrays = dict(np.load(io.BytesIO(data)))
    strokes = np.unpackbits(arrays.pop("bits"), axis=1, count=int(arrays.pop("width"))) * np.uint8(255)
    return Ink(strokes, PenTrace(**arrays) if arrays else None)
