"""Every module on the robot imports, as an old NumPy or a missing library can prevent."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from headway.shipped import DEMO_BUNDLE

LIBRARY = ("core", "files", "logs", "recovery", "runtime", "session")
FROM_PIP = "av bs4 matplotlib mcap mcap_ros2 onnxruntime pyarrow rich rosbags scipy"


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("package", LIBRARY)
def test_every_module_imports(package):
    folders = import_module(f"headway.{package}").__path__
    assert [import_module(m.name) for m in pkgutil.walk_packages(folders, f"headway.{package}.")]


def test_the_node_imports_with_only_numpy_opencv_and_yaml_and_then_names_what_it_lacks():
    """ROS is mocked, as this also runs on Pythons that have none."""
    script = f"""
import pkgutil, sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

class Ros:
    def find_spec(self, name, *_):
        top = name.split(".")[0]
        if top.startswith(("launch", "rcl", "rosidl")) or top.endswith(("_msgs", "_srvs")):
            return ModuleSpec(name, self, is_package=True)
    def create_module(self, spec):
        return MagicMock(__path__=[], __spec__=spec)
    def exec_module(self, module):
        pass

sys.meta_path.insert(0, Ros())
sys.modules.update(dict.fromkeys({FROM_PIP.split()}))
import headway.cli.main, headway.ros
for module in pkgutil.walk_packages(headway.ros.__path__, "headway.ros."):
    if not module.name.startswith("headway.ros.tools."):
        import_module(module.name)
from headway.doctor.installation import check_versions
print(*check_versions())
headway.Monitor.load({str(DEMO_BUNDLE.parents[1] / "launch/monitor.yaml")!r})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install beautifulsoup4" in done.stdout, done.stderr
    assert "pip install beautifulsoup4" in done.stderr.splitlines()[-1]
