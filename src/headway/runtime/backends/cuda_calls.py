"""CUDA's runtime, with its error codes as exceptions that name the cause."""

from collections.abc import Callable
from typing import Any

from cuda.bindings import runtime as cudart

from headway.errors import BackendError, NoGpuError
from headway.runtime.backends.cuda_driver import NO_DRIVER

_REMEDIES = {
    "cudaErrorNoDevice": "Check CUDA_VISIBLE_DEVICES, and that this user may use the GPU.",
    "cudaErrorMemoryAllocation": "Stop another program on the GPU, or use the back end cpu.",
    "cudaErrorSystemDriverMismatch": "Reboot, as the driver has changed since it was loaded.",
    "cudaErrorInsufficientDriver": (
        "Update the driver, or install the cuda-bindings for the CUDA that nvidia-smi shows."
    ),
}
_OTHERWISE = "Restart the process. If that does not help, look for the driver's errors in dmesg."


def call(function: Callable[..., tuple[Any, ...]], *arguments: object) -> Any:
    """The call's result, if it has one."""
    status, *results = function(*arguments)
    if status == cudart.cudaError_t.cudaSuccess:
        return results[0] if results else None
    # CUDA says this both of an old driver and of none.
    if status.name == "cudaErrorInsufficientDriver" and not cudart.cudaDriverGetVersion()[1]:
        raise NoGpuError(NO_DRIVER)
    kind = NoGpuError if status.name == "cudaErrorNoDevice" else BackendError
    raise kind(f"CUDA reports {status.name}. {_REMEDIES.get(status.name, _OTHERWISE)}")


def find_gpu() -> tuple[str, tuple[int, int]]:
    """In words, all about CUDA that an engine depends on, and then the compute capability."""
    try:
        device = call(cudart.cudaGetDevice)
    except RuntimeError as error:  # The bindings of 12.6 raise this if libcuda does not load.
        raise NoGpuError(NO_DRIVER) from error
    gpu, driver = call(cudart.cudaGetDeviceProperties, device), call(cudart.cudaDriverGetVersion)
    name = gpu.name.decode(errors="replace").split("\0")[0]
    words = (
        f"{name} (compute capability {gpu.major}.{gpu.minor}, {gpu.multiProcessorCount} "
        f"multiprocessors), CUDA {driver // 1000}.{driver % 1000 // 10}"
    )
    return words, (gpu.major, gpu.minor)
