"""The launch files, on ROS's own launch and launch_ros where those are installed."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from headway.shipped import LAUNCH

pytest.importorskip("launch_ros")
pytestmark = pytest.mark.slow

ROS2_LAUNCH = """
import sys
from ros2launch.api import launch_a_launch_file
sys.exit(launch_a_launch_file(launch_file_path=sys.argv[1], launch_file_arguments=sys.argv[2:]))
"""
PARENT = f"""
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, LogInfo
from launch.substitutions import LaunchConfiguration

def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument("autostart", default_value="false"),
        DeclareLaunchArgument("tag", default_value="the parent's"),
        IncludeLaunchDescription(
            "{LAUNCH}/monitor.launch.py",
            launch_arguments={{"bundle": LaunchConfiguration("bundle"), "time_limit": "9"}}.items(),
        ),
        DeclareLaunchArgument("use_sim_time", default_value="a sibling's"),
        LogInfo(msg=["use_sim_time is ", LaunchConfiguration("use_sim_time")]),
    ])
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Makes this checkout a ROS package, and gives the words of `ros2 launch`."""
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    (index / "headway").touch()
    (programs := tmp_path / "lib/headway").mkdir(parents=True)
    for name, module in (("monitor", "headway node"), ("arm", "headway.demo.arm")):
        (programs / name).write_text(f'#!/bin/sh\nexec python -m {module} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    return [sys.executable, "-u", "-c", ROS2_LAUNCH]


@pytest.fixture
def launched(launch, command):
    def start(file, *words):
        @contextmanager
        def run(log, namespace, /, bundle):
            more = [f"namespace:={namespace}", f"bundle:={bundle}"]
            line = [*command, file, *words, *more]
            with subprocess.Popen(line, stdout=log, stderr=log, start_new_session=True) as process:
                try:
                    yield process
                finally:
                    os.killpg(process.pid, signal.SIGINT)

        return launch(run)

    return start


def values(peer, *names):
    reply = peer.call("get_parameters", GetParameters, names=names)
    return [parameter_value_to_python(each) for each in reply.values]


def test_the_arguments_reach_the_node_and_override_only_themselves(launched, tmp_path):
    (tmp_path / "my.yaml").write_text("/**: {ros__parameters: {dry_run: false, time_limit: 7}}")
    words = "dry_run:=true", "tag:=007", "cameras:=[top]", f"params_file:={tmp_path}/my.yaml"
    peer = launched(LAUNCH / "monitor.launch.py", *words, f"recovery:={LAUNCH}/recovery/demo.yaml")
    assert values(peer, "dry_run", "tag", "cameras", "time_limit") == [True, "007", ["top"], 7]
    assert "only say what they would do" in peer.log


def test_a_parent_keeps_its_own_values_but_cannot_swallow_a_dry_run(launched, tmp_path):
    (tmp_path / "parent.launch.py").write_text(PARENT)
    peer = launched(tmp_path / "parent.launch.py", "dry_run:=true", "log:=debug", "other:=1")
    names = "autostart", "tag", "log", "time_limit", "dry_run"
    assert values(peer, *names) == [True, "", "", 9, True]
    assert "use_sim_time is a sibling's" in peer.log
    assert "Headway does not get log" in peer.log


@pytest.mark.parametrize("file", ["monitor", "closed_loop"])
@pytest.mark.parametrize(
    ("word", "cause"), [("dryrun:=true", "Write dry_run"), ("params_file:=no.yaml", "no.yaml")]
)
def test_a_wrong_argument_starts_nothing(loopback, command, file, word, cause):
    line = [*command, LAUNCH / f"{file}.launch.py", word]
    ended = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)
    assert (ended.returncode, cause in ended.stdout) == (1, True), ended
    assert "process started" not in ended.stdout
