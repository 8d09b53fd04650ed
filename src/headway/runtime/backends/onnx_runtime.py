"""ONNX Runtime, on one CPU thread or on its CUDA provider."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from io import StringIO

import onnxruntime as ort

from headway.core.arrays import Views
from headway.errors import BackendError, MissingBackendError
from headway.parallel.threads import map_threads
from headway.runtime.backends.cuda_driver import NO_DRIVER, dotted, driver_version
from headway.runtime.backends.network import INPUT, OUTPUTS, Network, NetworkOutput

_CUDA = "CUDAExecutionProvider"


def open_session(model: bytes) -> ort.InferenceSession:
    return ort.InferenceSession(model, _options(), providers=["CPUExecutionProvider"])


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
    with _loading():
        return OnnxNetwork(open_session(model))


def as_written(model: bytes) -> Network:
    """A GPU's graph on the CPU. Fused, its int8 would overflow on some CPUs, as on no GPU."""
    options = _options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    with _loading():
        return OnnxNetwork(ort.InferenceSession(model, options, providers=["CPUExecutionProvider"]))


@contextmanager
def _loading() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise BackendError(f"ONNX Runtime cannot load it: {_one_line(error)}") from error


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
    printed = StringIO()
    try:
        if hasattr(ort, "preload_dlls"):  # Finds the CUDA libraries that pip installed.
            with redirect_stdout(printed):
                ort.preload_dlls()
        session = ort.InferenceSession(model, options, providers=[provider], enable_fallback=False)
    except Exception as error:
        raise _not_started(printed.getvalue(), _one_line(error)) from error
    if session.get_providers()[0] != _CUDA:
        raise _not_started(printed.getvalue(), "ONNX Runtime chose the CPU.")
    session.disable_fallback()
    return OnnxNetwork(session)


def _not_started(preloading: str, complaint: str) -> BackendError:
    """If the provider does not load, ONNX Runtime complains only that it may not use the CPU."""
    driver = driver_version()
    built_for = int((getattr(ort, "cuda_version", None) or "0").split(".")[0])
    release = "<1.27" if built_for == 12 or driver < 13000 else ""  # Later ones need CUDA 13.
    install = f"`pip install 'onnxruntime-gpu[cuda,cudnn]{release}'`"
    if not driver:
        cause = NO_DRIVER
    elif driver // 1000 < built_for:
        cause = (
            f"This onnxruntime-gpu needs CUDA {built_for}, and the driver supports "
            f"{dotted(driver)}. Update the driver, or for CUDA 12 run {install}."
        )
    elif lacking := re.findall(r"Failed to load (\S+):", preloading):
        cause = f"It cannot load {', '.join(lacking)}. On a desktop, run {install}."
    else:
        cause = f"{complaint} Check CUDA and cuDNN, and ONNX Runtime's log above."
    return BackendError(f"The CUDA provider did not start. {cause}")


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
