"""Builds graphs with NVIDIA's real TensorRT for RTX, which needs no GPU for that."""

import pytest

from headway.runtime.backends.trt_library import TensorRtRtx

trt = pytest.importorskip(
    "tensorrt_rtx_bindings",
    reason="TensorRT for RTX is absent: `make setup` installs it on x86-64 Linux, to Python 3.14",
)

GPU_GRAPHS = ("model.fp16.onnx", "model.int8.onnx")


def build(graph: bytes) -> bytes:
    return TensorRtRtx().build(graph)
