"""The back ends by name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from headway.errors import BackendError, MissingBackendError
from headway.runtime.graphs import FP16, INT8, MODEL, PROBES, Graphs
from headway.runtime.network import Network
from headway.runtime.probes import Probes

_BINDINGS = (
    "CUDA's bindings are not installed. Install the cuda-python of your CUDA, from 12.6.1 on."
)
_REMEDIES = {
    "tensorrt": "TensorRT is not installed. On a desktop, add the `gpu` extra.",
    "cuda": _BINDINGS,
    "cuda.bindings": _BINDINGS,
    "onnxruntime": "ONNX Runtime is not installed. Run `pip install onnxruntime`.",
}


def _tensorrt(graph: str, graphs: Graphs) -> Network:
    from headway.runtime.backends.trt_engines import Engines

    return Engines().open(graphs.read(graph), Probes.unpack(graphs.read(PROBES)))


def _cuda(graphs: Graphs) -> Network:
    from headway.runtime.backends.onnx_runtime import on_cuda, require_cuda

    require_cuda()
    network = on_cuda(graphs.read(FP16))
    Probes.unpack(graphs.read(PROBES)).verify(network)
    return network


def _cpu(graphs: Graphs) -> Network:
    from headway.runtime.backends.onnx_runtime import on_cpu

    return on_cpu(graphs.read(MODEL))


ENGINES = {"tensorrt": FP16, "tensorrt-int8": INT8}
OPENERS: dict[str, Callable[[Graphs], Network]] = {
    **{name: partial(_tensorrt, graph) for name, graph in ENGINES.items()},
    "cuda": _cuda,
    "cpu": _cpu,
}
AUTO = ("tensorrt", "cuda", "cpu")
NAMES = ("auto", *OPENERS)


def open_network(name: str, graphs: Graphs) -> Network:
    with explained():
        return OPENERS[name](graphs)


@contextmanager
def explained() -> Iterator[None]:
    """Whatever a back end's library raises becomes a `BackendError`."""
    try:
        yield
    except (AttributeError, ImportError, OSError, RuntimeError, TypeError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name in _REMEDIES:
            raise MissingBackendError(_REMEDIES[error.name]) from error
        # TensorRT's constructors raise TypeError when there is no GPU.
        broken = f"Its library failed: {str(error).rstrip('.')}. Check it, and the GPU's driver."
        raise BackendError(broken) from error
