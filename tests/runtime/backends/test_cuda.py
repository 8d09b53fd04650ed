"""Our CUDA calls on a real GPU. The engine is a stand-in, so this needs no TensorRT."""

import sys
from contextlib import closing
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from cuda.bindings import runtime as cudart

from headway.runtime.backends.network import INPUT, OUTPUTS
from headway.runtime.backends.trt_library import TensorRt
from tests.runtime.backends.conftest import OURS
from tests.runtime.backends.fakes import trt

SHAPES = {INPUT: (1, 16, 16, 3), **dict.fromkeys(OUTPUTS, (1,)), "progress": (1, 192)}


class Echo:
    """An engine and its context in one. On the GPU, it copies its input's bytes to `progress`."""

    def __init__(self):
        self.addresses, self.runs = {}, 0
        self.get_tensor_shape = SHAPES.get
        self.num_io_tensors, self.get_tensor_name = len(SHAPES), list(SHAPES).__getitem__

    def create_execution_context(self):
        return self

    def set_tensor_address(self, name, address):
        self.addresses[name] = address
        return True

    def execute_async_v3(self, stream):
        self.runs += 1
        within = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        to, source = self.addresses["progress"], self.addresses[INPUT]
        return cudart.cudaMemcpyAsync(to, source, 768, within, stream) == (0,)


@pytest.fixture
def engine(monkeypatch):
    try:
        present = cudart.cudaGetDeviceCount()[0] == 0
    except RuntimeError:
        present = False
    if not present:
        pytest.skip("there is no GPU")
    echo = Echo()
    runtime = SimpleNamespace(deserialize_cuda_engine=lambda plan: echo)
    monkeypatch.setattr(trt, "Runtime", lambda log: runtime)
    monkeypatch.setitem(sys.modules, "tensorrt", trt)
    real = {name: sys.modules.pop(name) for name in OURS if name in sys.modules}
    yield echo
    for name in OURS:
        sys.modules.pop(name, None)
    sys.modules.update(real)


def open_echo():
    return closing(import_module(OURS[1]).TensorRtNetwork(TensorRt(), b""))


def test_each_frame_goes_there_and_back_in_a_captured_graph(engine):
    frames = np.random.default_rng(0).integers(0, 256, (50, *SHAPES[INPUT]), np.uint8)
    with open_echo() as network:
        assert [network(f).progress.tobytes() for f in frames] == [f.tobytes() for f in frames]
    assert engine.runs == 2


def test_closing_frees_the_memory(engine):
    def kind():
        return cudart.cudaPointerGetAttributes(engine.addresses[INPUT])[1].type

    with open_echo():
        assert kind() == cudart.cudaMemoryType.cudaMemoryTypeDevice
    assert kind() == cudart.cudaMemoryType.cudaMemoryTypeUnregistered


def test_the_gpu_is_described(engine):
    assert "compute capability" in import_module(OURS[0]).find_gpu()[0]
