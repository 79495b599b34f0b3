"""Open a network for serving."""

from pathlib import Path

import onnxruntime

PREFERRED_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """Run on one thread, since every core has a worker of its own, and on CUDA where ONNX Runtime has it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    available = onnxruntime.get_available_providers()
    providers = [provider for provider in PREFERRED_PROVIDERS if provider in available]
    return onnxruntime.InferenceSession(str(path), options, providers)
