"""CUDA's runtime, with its error codes as exceptions."""

from collections.abc import Callable
from typing import Any

from cuda.bindings import runtime as cudart

from headway.errors import BackendError


def call(function: Callable[..., tuple[Any, ...]], *arguments: object) -> Any:
    """The call's result, if it has one."""
    status, *results = function(*arguments)
    if status != cudart.cudaError_t.cudaSuccess:
        cause = cudart.cudaGetErrorString(status)[1].decode()
        raise BackendError(f"CUDA reports: {cause}. Check the GPU and its driver with nvidia-smi.")
    return results[0] if results else None


def describe_gpu() -> str:
    """Everything about CUDA that an engine depends on."""
    gpu = call(cudart.cudaGetDeviceProperties, call(cudart.cudaGetDevice))
    name = gpu.name.decode(errors="replace").split("\0")[0]
    driver = call(cudart.cudaDriverGetVersion)
    return (
        f"{name} (compute capability {gpu.major}.{gpu.minor}, {gpu.multiProcessorCount} "
        f"multiprocessors), CUDA {driver // 1000}.{driver % 1000 // 10}"
    )
