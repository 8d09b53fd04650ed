import ast
import os
import re
import subprocess
import sys
from dataclasses import fields
from importlib.metadata import PathDistribution, distribution
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement

import headway
from headway.ros.launching.arguments import DESCRIPTIONS
from headway.ros.launching.params_file import names_for
from headway.ros.parameters import Parameters
from headway.ros.tools.reference import reference
from headway.shipped import LAUNCH

ROOT = Path(__file__).parents[2]


def run(*command, cwd=ROOT, **variables):
    # The ROS wheels set these for their own environment, which is not the one under test.
    inherited = ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "LD_LIBRARY_PATH", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if name not in inherited} | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def link_requirements(package, extras, site, seen):
    """Link what a package declares, and nothing else, from this environment into `site`."""
    for wanted in map(Requirement, package.requires or ()):
        key = wanted.name, *sorted(wanted.extras)
        applies = (wanted.marker.evaluate({"extra": each}) for each in ("", *extras))
        if key in seen or (wanted.marker and not any(applies)):
            continue
        seen.add(key)
        found = distribution(wanted.name)
        assert wanted.specifier.contains(found.version, prereleases=True), wanted
        # The ROS wheels also put files outside site-packages.
        for name in {each if each.parts[0] == ".." else each.parts[0] for each in found.files}:
            if name != "__pycache__" and not (site / name).exists():
                (site / name).parent.mkdir(parents=True, exist_ok=True)
                (site / name).symlink_to(found.locate_file(name))
        link_requirements(found, wanted.extras, site, seen)


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """The wheel with the `ros` extra. Installing its dependencies anew would take a minute."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [wheel], [site] = folder.glob("*.whl"), folder.glob("lib/*/site-packages")
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", "--no-deps", "--no-compile", wheel)
    link_requirements(PathDistribution(*site.glob("headway*.dist-info")), ["ros"], site, set())
    return folder


@pytest.mark.slow
def test_the_demo_runs_outside_the_checkout_without_torch(venv, loopback, tmp_path):
    assert not list(venv.glob("lib/*/site-packages/torch"))
    out = run(venv / "bin/headway", "demo", cwd=tmp_path)
    assert "through the ROS 2 node" in out
    assert "success: outcome success, succeeded at" in out
    assert "stall: outcome failure, stalled at" in out
    assert "failing at" in out.splitlines()[-2]
    assert (tmp_path / "headway-demo.png").stat().st_size > 20_000


@pytest.mark.slow
def test_the_wheel_has_its_files_and_logs_and_reviews(venv, tmp_path):
    code = (
        "import headway, numpy; session = headway.Session(log='logs'); session.start(); "
        "session.step(numpy.ones((9, 9, 3), 'uint8'), 0); session.stop(); "
        "from headway.shipped import *; print(DEMO_CLIPS, DDS_PROFILE, MESSAGES, sep='\\n')"
    )
    shipped = run(venv / "bin/python", "-c", code, cwd=tmp_path).splitlines()
    assert [Path(each).resolve(strict=True).is_relative_to(venv) for each in shipped] == [True] * 3
    run(venv / "bin/headway", "review", "logs", cwd=tmp_path)
    assert (tmp_path / "headway-review/page/main.js").is_file()


@pytest.mark.slow
def test_colcon_builds_a_package_that_runs(tmp_path):
    install, tools = tmp_path / "install", Path(sys.executable).parent
    path = f"{tools}{os.pathsep}{os.environ['PATH']}"
    run(
        *(tools / "colcon", "--log-base", tmp_path / "log", "build"),
        *("--packages-select", "headway"),
        *("--build-base", tmp_path / "build", "--install-base", install),
        cwd=ROOT / "ros2_ws",
        AMENT_PREFIX_PATH=sys.prefix,
        PATH=path,
    )
    script = (
        f". {install}/setup.sh && headway --version && {install}/headway/lib/headway/monitor --help"
        " && python3 -c 'from headway.shipped import *; print(DEMO_BUNDLE)'"
    )
    lines = run("sh", "-c", script, cwd=tmp_path, PATH=path).splitlines()
    assert lines[0] == f"headway {headway.__version__}"
    assert lines[1].startswith("usage: headway node")
    assert (Path(lines[-1]) / "model.onnx").resolve(strict=True).is_relative_to(install)
    assert (Path(lines[-1]).parents[1] / "launch/fastdds.xml").is_file()
    assert (install / "headway/share/headway/launch/monitor.yaml").is_file()
    for shipped in ("msg/State.msg", "launch/recovery/demo.yaml", "review/page/index.html"):
        assert (Path(lines[-1]).parents[1] / shipped).is_file()
    arm = install / "headway/lib/headway/arm"
    assert os.access(arm, os.X_OK)
    assert "from headway.demo.arm import main" in arm.read_text()
    found = run(tools / "colcon", "--log-base", tmp_path, "list", "-n", cwd=ROOT / "ros2_ws")
    assert found.split() == ["headway", "headway_msgs"]


def test_the_ros_package_has_the_python_packages_version():
    for package in (ROOT, ROOT / "ros2_ws/src/headway_msgs"):
        assert ElementTree.parse(package / "package.xml").findtext("version") == headway.__version__


def test_the_steps_for_a_robot_install_every_dependency():
    project = (ROOT / "pyproject.toml").read_text().split("dependencies = [")[1].split("]")[0]
    steps = (ROOT / "docs/install.md").read_text()
    lacking = [each for each in re.findall(r'"(.+)"', project) if f"'{each}'" not in steps]
    # rosdep brings four, and ONNX Runtime may be NVIDIA's.
    assert {each.split(">")[0] for each in lacking} == {
        *("beautifulsoup4", "numpy", "opencv-python-headless", "pyyaml", "onnxruntime")
    }
    needed = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    assert needed >= {f"python3-{name}" for name in ("bs4", "numpy", "opencv", "yaml")}
    assert "rosbag2_storage_mcap" in needed


def test_the_launch_files_name_only_what_exists():
    example = LAUNCH / "monitor.yaml"
    declared = {field.name for field in fields(Parameters)}
    assert {"dry_run"} < names_for("/headway", example, shared=False) <= declared
    for path in LAUNCH.glob("*.launch.py"):
        keywords = (
            n.arg for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.keyword)
        )
        assert set(keywords) <= set(DESCRIPTIONS)


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs/reference.md").read_text() == reference(), "run `make reference`"


def test_the_shipped_models_stay_small():
    assert sum(file.stat().st_size for file in (ROOT / "models").rglob("*")) < 10e6
