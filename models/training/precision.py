"""Choose the number format that trains fastest on this machine."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import keras

_CPU_INFO = Path("/proc/cpuinfo")


@contextmanager
def fastest_precision() -> Generator[None]:
    """Layers made inside compute in bfloat16 if the CPU has it; emulated, it is far slower than float32."""
    before = keras.config.dtype_policy()
    native = _CPU_INFO.exists() and "avx512_bf16" in _CPU_INFO.read_text()
    keras.config.set_dtype_policy("mixed_bfloat16" if native else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
