"""Turn a Keras network into the int8 ONNX file that the job runs."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from onnxruntime import quantization


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, name: str, batches: Iterable[np.ndarray]) -> None:
        self._feeds = ({name: batch.astype(np.float32)} for batch in batches)

    def get_next(self) -> Any:
        return next(self._feeds, None)


def export_int8(
    network: keras.Model, path: Path, batches: Iterable[np.ndarray], keep_float: Sequence[str] = ()
) -> None:
    """Write a float32 `network` as int8, with ranges from `batches`. Layers named in `keep_float` are left alone."""
    with tempfile.TemporaryDirectory() as scratch:
        exported, prepared = Path(scratch, "exported.onnx"), Path(scratch, "prepared.onnx")
        network(np.zeros([size or 64 for size in network.input_shape], np.float32))  # export needs one call first
        network.export(str(exported), format="onnx", verbose=False, opset_version=18)
        quantization.quant_pre_process(exported, prepared, skip_symbolic_shape=True)
        graph = onnx.load(prepared).graph
        quantization.quantize_static(
            prepared,
            path,
            _Batches(graph.input[0].name, batches),
            per_channel=True,
            # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI, so all get one result.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            nodes_to_exclude=[node.name for node in graph.node if any(name in node.name for name in keep_float)],
        )
