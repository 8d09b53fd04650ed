"""On Arm, starts ONNX Runtime in another process first, as no `except` can catch its abort.

Before 1.27 it indexes a list of the online cores by their numbers, which offline cores can put
past the end. Whether they do depends on the board and its power mode, so only a trial tells.
"""

import platform
import subprocess
import sys
from functools import cache

from headway.errors import BackendError
from headway.runtime.backends.graphs import MODEL
from headway.shipped import DEMO_BUNDLE

# From 1.21 on it aborts in the import, and in 1.20 as it opens a network.
_TRIAL = (
    "import sys, onnxruntime; "
    "onnxruntime.InferenceSession(sys.argv[1], providers=['CPUExecutionProvider'])"
)


def require_onnx_runtime_starts() -> None:
    if platform.machine() == "aarch64" and _trial_is_killed():
        raise BackendError(
            "ONNX Runtime crashes as it starts, as releases before 1.27 can while cores are "
            "offline. Choose a power mode with every core online (`nvpmodel` on a Jetson). Or, on "
            "Python 3.11 or later, run `pip install --user --no-deps --upgrade onnxruntime`."
        )


@cache
def _trial_is_killed() -> bool:
    command = [sys.executable, "-c", _TRIAL, str(DEMO_BUNDLE / MODEL)]
    return subprocess.run(command, capture_output=True, check=False).returncode < 0
