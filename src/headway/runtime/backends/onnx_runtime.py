"""ONNX Runtime, on one CPU thread or on its CUDA provider."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO

import onnxruntime as ort

from headway.core.arrays import Views
from headway.errors import BackendError, MissingBackendError
from headway.parallel.threads import map_threads
from headway.runtime.backends.cuda_driver import NO_DRIVER, driver_version
from headway.runtime.backends.network import INPUT, OUTPUTS, Network, NetworkOutput

_CUDA = "CUDAExecutionProvider"
_INSTALL_CUDA = (
    "If a library is missing or for another CUDA, run `pip install 'onnxruntime-gpu[cuda,cudnn]'` "
    "on a desktop, with <1.27 after the brackets if nvidia-smi shows CUDA 12."
)


def open_session(model: bytes) -> ort.InferenceSession:
    return _cpu_session(model, _options())


def _cpu_session(model: bytes, options: ort.SessionOptions) -> ort.InferenceSession:
    try:
        return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise BackendError(f"ONNX Runtime cannot load it: {_one_line(error)}") from error


class OnnxNetwork(Network):
    """A network in an ONNX Runtime session."""

    def __init__(self, session: ort.InferenceSession) -> None:
        self._session: ort.InferenceSession | None = session
        self._outputs = [each.name for each in session.get_outputs() if each.name in OUTPUTS]

    def __call__(self, views: Views) -> NetworkOutput:
        if self._session is None:
            raise BackendError("The network is closed. Load the bundle again.")
        try:
            outputs = self._session.run(self._outputs, {INPUT: views})
            return NetworkOutput.of(dict(zip(self._outputs, outputs, strict=True)))
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise BackendError(f"ONNX Runtime failed: {_one_line(error)}") from error

    def batch(self, frames: Sequence[Views]) -> list[NetworkOutput]:
        """A frame a thread. One frame keeps a core busy, so a batch axis would gain nothing."""
        return map_threads(self, frames)

    def close(self) -> None:
        self._session = None


def on_cpu(model: bytes) -> Network:
    return OnnxNetwork(open_session(model))


def as_written(model: bytes) -> Network:
    """A GPU's graph on the CPU. Fused, its int8 would overflow on some CPUs, as on no GPU."""
    options = _options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return OnnxNetwork(_cpu_session(model, options))


def require_cuda() -> None:
    if _CUDA not in ort.get_available_providers():
        raise MissingBackendError(
            "This ONNX Runtime has no CUDA provider. Install onnxruntime-gpu in its place."
        )
    if tuple(map(int, ort.__version__.split(".")[:2])) < (1, 18):
        raise BackendError(
            f"onnxruntime-gpu {ort.__version__} cannot turn TF32 off. Install 1.18 or later."
        )


def on_cuda(model: bytes) -> Network:
    """ONNX Runtime has three ways of using the CPU instead without a word. All are shut here."""
    options = _options()
    options.log_severity_level = 4
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    provider = _CUDA, {"use_tf32": "0"}  # It would round the float heads to 10 bits.
    try:
        if hasattr(ort, "preload_dlls"):  # Finds the CUDA libraries that pip installed.
            with redirect_stdout(StringIO()):
                ort.preload_dlls()
        session = ort.InferenceSession(model, options, providers=[provider], enable_fallback=False)
        if session.get_providers()[0] != _CUDA:
            raise RuntimeError("ONNX Runtime chose the CPU")
    except Exception as error:
        # If the provider does not load, the complaint is only that the CPU may not be used.
        cause = f"{_one_line(error)} {_INSTALL_CUDA}" if driver_version() else NO_DRIVER
        raise BackendError(f"The CUDA provider did not start. {cause}") from error
    session.disable_fallback()
    return OnnxNetwork(session)


def _options() -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return options


def _one_line(error: Exception) -> str:
    """The cause comes late, after paths and C++ signatures, and before only CUDA's details."""
    text = " ".join(str(error).split()).split(" ; GPU=")[0].split(" = void] ")[-1]
    return text[-300:].rstrip(".") + "."
