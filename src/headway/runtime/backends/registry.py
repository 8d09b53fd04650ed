"""The back ends by name."""

from collections.abc import Iterator
from contextlib import contextmanager

from headway.errors import BackendError, MissingBackendError
from headway.runtime.backends.arm_check import require_onnx_runtime_starts
from headway.runtime.backends.cuda_driver import driver_version
from headway.runtime.backends.graphs import FP16, INT8, MODEL, TEST_VECTORS, Graphs
from headway.runtime.backends.network import Network
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.backends.trt_engines import Engine
from headway.runtime.backends.trt_library import TensorRt, TensorRtRtx

_BINDINGS = (
    "CUDA's bindings are not installed. Run `pip install --no-deps 'cuda-python>=12.6.1,<12.7'` on "
    "JetPack 6, and elsewhere `pip install 'cuda-bindings==13.*'`, or 12.* for CUDA 12."
)
_REMEDIES = {
    "tensorrt": (
        "TensorRT is not installed. On a desktop, add the `gpu` extra, or `gpu-cu13` for CUDA 13."
    ),
    "tensorrt_rtx_bindings": "TensorRT for RTX is not installed. Add the `rtx` extra.",
    "cuda": _BINDINGS,
    "cuda.bindings": _BINDINGS,
    "onnxruntime": (
        "ONNX Runtime is not installed. Run `pip install onnxruntime`. Beside ROS, add --no-deps, "
        "which keeps the system's NumPy."
    ),
}

RTX = "tensorrt-rtx"
ENGINES = {"tensorrt": FP16, "tensorrt-int8": INT8, RTX: FP16}
BACKENDS = (*ENGINES, "cuda", "cpu")
AUTO = ("tensorrt", RTX, "cuda", "cpu")
NAMES = ("auto", *BACKENDS)


def auto_choices() -> tuple[str, ...]:
    """Without a driver, TensorRT for RTX is here only to build, and asking it would cost 100 MB."""
    return tuple(name for name in AUTO if name != RTX or driver_version())


def engine_of(name: str, graphs: Graphs) -> Engine:
    graphs.require(TEST_VECTORS)  # No library would help an older bundle.
    library = TensorRtRtx() if name == RTX else TensorRt()
    vectors = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS))
    return Engine(library, graphs.whole(ENGINES[name]), vectors)


def open_network(name: str, graphs: Graphs, *, may_build: bool = True) -> Network:
    with as_backend_error():
        if name in ENGINES:
            return engine_of(name, graphs).open(may_build=may_build)
        require_onnx_runtime_starts()
        from headway.runtime.backends.onnx_runtime import on_cpu, on_cuda, require_cuda

        if name == "cpu":
            return on_cpu(graphs.whole(MODEL))
        graphs.require(TEST_VECTORS)
        require_cuda()
        network = on_cuda(graphs.whole(FP16))
        ReferenceOutputs.unpack(graphs.read(TEST_VECTORS)).verify(network)
        return network


@contextmanager
def as_backend_error() -> Iterator[None]:
    """Whatever a back end's library raises becomes a `BackendError`."""
    try:
        yield
    except (AttributeError, ImportError, OSError, RuntimeError, TypeError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name in _REMEDIES:
            raise MissingBackendError(_REMEDIES[error.name]) from error
        broken = f"Its library failed: {str(error).rstrip('.')}. Check it, and the GPU's driver."
        raise BackendError(broken) from error
