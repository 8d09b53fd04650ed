"""`headway bench`. No test here asserts a speed."""

import json

import pytest

from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.ros.peer import (
    run_headway,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("loopback")]


def test_the_bench_times_each_stage_the_node_and_the_floor():
    done = run_headway("bench", "--no-peers", "--steps", "20", "--seconds", "0.5", "--json")
    assert done.returncode == 0, done.stderr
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
