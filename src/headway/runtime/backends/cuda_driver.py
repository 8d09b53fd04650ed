"""Asks NVIDIA's driver directly, as CUDA's Python bindings may be absent."""

from ctypes import CDLL, byref, c_int

NO_DRIVER = (
    "There is no NVIDIA driver. Install one, or in a container, start it with NVIDIA's runtime."
)


def driver_version() -> int:
    """The newest CUDA that the driver supports, such as 12060 for 12.6, or 0 with no driver."""
    version = c_int()
    try:
        CDLL("libcuda.so.1").cuDriverGetVersion(byref(version))
    except OSError:
        return 0
    return version.value
