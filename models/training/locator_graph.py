"""Take the waste out of an exported locator network."""

import numpy as np
import onnx


def streamlined(model: onnx.ModelProto) -> onnx.ModelProto:
    _double_plainly(model.graph)
    _take_bytes(model.graph)
    inputs, outputs = ([value.name for value in values] for values in (model.graph.input, model.graph.output))
    return onnx.utils.Extractor(model).extract_model(inputs, outputs)  # without the nodes no longer needed


def _double_plainly(graph: onnx.GraphProto) -> None:
    """Say that each resize doubles. The exported form works sizes out at run time, is slower and logs warnings."""
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "doubled"))
    plain = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    for node in graph.node:
        if node.op_type == "Resize":
            inputs = [node.input[0], "", "doubled"]
            node.CopyFrom(onnx.helper.make_node("Resize", inputs, node.output, node.name, None, None, None, **plain))


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Darkness from 0 to 1 is quantised in steps of 1/255, which gives back the image's own bytes: feed those."""
    (transpose,) = (node for node in graph.node if graph.input[0].name in node.input)
    (quantise,) = (node for node in graph.node if transpose.output[0] in node.input)
    (step,) = (onnx.numpy_helper.to_array(value) for value in graph.initializer if value.name == quantise.input[1])
    if not np.isclose(step, 1 / 255, rtol=0.02):
        raise ValueError("the calibration images must hold some full black")
    transpose.output[0] = quantise.output[0]
    graph.node.remove(quantise)
    graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
