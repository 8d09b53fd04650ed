"""`headway bench` and `headway doctor`. No test here asserts a speed."""

import json
import subprocess
import sys

import pytest

from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

pytestmark = pytest.mark.usefixtures("loopback")


def run(*words):
    command = [sys.executable, "-m", "headway", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_bench_times_each_stage_the_node_and_the_floor():
    done = run("bench", "--no-peers", "--steps", "20", "--seconds", "0.5", "--json")
    report = json.loads(done.stdout)
    assert {"decode jpeg", "resize", "network", "belief", "publish"} <= set(report["stages"])
    assert report["step"]["samples"] == 20
    assert set(report["ros"]) == {"Headway", "Floor"}
    for node in report["ros"].values():
        assert 0 < node["processed"] <= node["sent"] == 15
        assert 0 < node["latency"]["p50_ms"] <= node["latency"]["p99_ms"]
        assert 0 < node["flood_processed"] <= node["flood_sent"]


def test_the_bench_takes_its_frames_from_a_recording(headway):
    result = headway("bench", DEMO_BUNDLE, DEMO_CLIPS, "--no-peers", "--no-ros", "--steps", "10")
    assert "Monitor.step" in result.out
    assert "Floor" not in result.out


def test_the_doctor_passes_a_sound_installation_and_names_a_damaged_file(bundle):
    done = run("doctor", bundle, "--json")
    found = {each["subject"]: each for each in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0, done.stdout
    assert {found[name]["verdict"] for name in ("numpy", "bundle", "cpu", "ROS 2")} == {"ok"}
    (bundle / "model.fp16.onnx").write_bytes(b"cut")
    done = run("doctor", bundle)
    assert done.returncode == 2
    assert "model.fp16.onnx does not match" in done.stdout
