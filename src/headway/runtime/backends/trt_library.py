"""TensorRT and TensorRT for RTX, two libraries with one API: building and loading engines."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from headway.errors import BackendError, MissingBackendError, NoGpuError
from headway.runtime.config import ENGINE

if TYPE_CHECKING:
    import tensorrt

OLDEST = 10
UPGRADE = (
    "On a Jetson, upgrade to JetPack 6.1 or later, since 6.0 has TensorRT 8.6. "
    "On a desktop, add the `gpu` extra."
)


class TensorRt:
    """TensorRT, whose engines are built on the GPU that will run them, and fit no other."""

    name = "TensorRT"

    def __init__(self) -> None:
        self._trt = self._import()
        self._log = _logger(self._trt)

    def platform(self) -> str:
        """Everything but the network that an engine depends on."""
        from headway.runtime.backends.cuda_calls import find_gpu

        return f"{self.name} {self._trt.__version__} on {find_gpu()[0]}"

    def require_gpu(self) -> None:
        """Raise unless an engine can run here. `platform` has shown that, if it names a GPU."""

    def build(self, model: bytes) -> bytes:
        if TYPE_CHECKING:  # So the calls to both libraries are checked against TensorRT's stubs.
            trt = tensorrt
        else:
            trt = self._trt
        with self._starting():
            builder = trt.Builder(self._log)
        # The graph sets the precision. TensorRT 11 knows no other way, and ignores this flag.
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, self._log)
        if not parser.parse(model):
            causes = "; ".join(str(parser.get_error(n)) for n in range(parser.num_errors))
            raise BackendError(f"{self.name} cannot read the graph: {causes}. Upgrade it.")
        config = builder.create_builder_config()
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, ENGINE.workspace)
        config.clear_flag(trt.BuilderFlag.TF32)  # It would round the float heads to 10 bits.
        self._log.take_cause()
        if (plan := builder.build_serialized_network(network, config)) is None:
            raise self.failure("build the engine")
        return bytes(plan)

    def load(self, plan: bytes) -> "tensorrt.ICudaEngine":
        with self._starting():
            runtime: tensorrt.Runtime = self._trt.Runtime(self._log)
        if (engine := runtime.deserialize_cuda_engine(plan)) is None:
            raise self.failure("load the engine")
        return engine

    def failure(self, what: str, remedy: str = "Check the GPU with `headway doctor`.") -> Exception:
        """The error of a call that has failed. The library gives the cause only to its logger."""
        cause = self._log.take_cause() or "it gives no cause"
        return BackendError(f"{self.name} could not {what}: {cause}. {remedy}")

    def _import(self) -> ModuleType:
        trt = import_module("tensorrt")
        if int(trt.__version__.split(".")[0]) < OLDEST:
            raise BackendError(f"TensorRT {trt.__version__} is older than {OLDEST}. {UPGRADE}")
        return trt

    @contextmanager
    def _starting(self) -> Iterator[None]:
        """If CUDA does not start, a constructor raises a `TypeError` that speaks of pybind11."""
        self._log.take_cause()
        try:
            yield
        except TypeError as error:
            remedy = "It must be built for a CUDA that the driver supports, which nvidia-smi shows."
            raise self.failure("start", remedy) from error


class TensorRtRtx(TensorRt):
    """TensorRT for RTX, which builds on the CPU, and compiles for a GPU as it loads an engine."""

    name = "TensorRT for RTX"

    def platform(self) -> str:
        return f"{self.name} {self._trt.__version__} on RTX 30 series GPUs and later"

    def require_gpu(self) -> None:
        from headway.runtime.backends.cuda_calls import find_gpu

        try:
            gpu, capability = find_gpu()
        except NoGpuError as error:  # No fault, as the library may be here only to build.
            raise MissingBackendError(str(error)) from error
        # The library's default targets. It also knows 7.5, but has no fp32 MatMul there.
        if capability not in ((8, 0), (8, 6), (8, 9)) and capability < (12, 0):
            raise MissingBackendError(
                f"{self.name} cannot run the network on {gpu}. Use the back end tensorrt."
            )

    def _import(self) -> ModuleType:
        with suppress(ModuleNotFoundError):
            return import_module("tensorrt_rtx")
        return import_module("tensorrt_rtx_bindings")  # The first only passes on its names.


@cache  # A library keeps the first logger that it is given, for the life of the process.
def _logger(trt: Any) -> Any:
    class Logger(trt.ILogger):  # type: ignore[misc]
        """Keeps the first error, which is the cause of any others, and the last."""

        def __init__(self) -> None:
            trt.ILogger.__init__(self)
            self._errors: list[str] = []
            self._warning = ""

        def log(self, severity: object, msg: str) -> None:
            if severity in (trt.ILogger.Severity.ERROR, trt.ILogger.Severity.INTERNAL_ERROR):
                self._errors[1:] = [msg.strip(" .\n")]
            elif severity == trt.ILogger.Severity.WARNING:
                self._warning = msg.strip(" .\n")

        def take_cause(self) -> str:
            """What it has kept, which it then forgets. That CUDA did not start may be a warning."""
            cause = "; ".join(dict.fromkeys(self._errors)) or self._warning
            self._errors, self._warning = [], ""
            return cause

    return Logger()
