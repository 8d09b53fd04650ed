"""An ONNX Runtime that aborts, as the real one does on Arm with cores offline."""

import os
import subprocess
import sys

import pytest

from headway import Monitor
from headway.shipped import DEMO_BUNDLE

ABORTS = "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
ON_ARM = (
    "import platform, sys; platform.machine = lambda: 'aarch64'; sys.modules['rclpy'] = None; "
    "from headway.cli.main import main; sys.exit(main(['doctor']))"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "module",
    ["os.abort()", "__version__ = '1.20.1'; InferenceSession = lambda *_, **__: os.abort()"],
    ids=["in the import", "in opening a network"],
)
def test_the_doctor_outlives_the_abort_and_gives_the_remedy(tmp_path, module):
    (tmp_path / "onnxruntime.py").write_text(ABORTS + module)
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([sys.executable, "-c", ON_ARM], env=env, capture_output=True, text=True)
    told = [line.split()[:2] for line in done.stdout.splitlines() if "nvpmodel" in line]
    assert done.returncode == 2, done.stderr
    assert told == [["FAILED", name] for name in ("onnxruntime", "cuda", "cpu")]


def test_an_onnx_runtime_that_starts_is_used(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert Monitor.load(DEMO_BUNDLE, "cpu").backend == "cpu"
