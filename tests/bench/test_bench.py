"""`headway bench`. No test here asserts a speed."""

import json
from dataclasses import replace
from itertools import count

import pytest
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image

from headway.bench.config import BENCH
from headway.bench.frames import bundle_frames
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("loopback")]


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    for name, value in {"warm_up_steps": 5, "stage_samples": 10, "flood_time": 0.3}.items():
        monkeypatch.setitem(vars(BENCH), name, value)


def test_the_bench_times_each_stage_the_node_and_the_floor(headway, monkeypatch):
    publish, frames = Publisher.publish, count()

    def congested(publisher, message):
        if isinstance(message, Image) and next(frames) in (3, 60):
            raise rclpy_implementation.RCLError("Failed to publish: cannot publish data")
        publish(publisher, message)

    monkeypatch.setattr(Publisher, "publish", congested)
    done = headway("bench", "--no-peers", "--steps", "20", "--seconds", "0.5", "--json")
    assert done.code == 0, done.err
    report = json.loads(done.out)
    assert {"decode jpeg", "resize", "network", "belief", "publish"} <= set(report["stages"])
    assert (report["step"]["samples"], report["long_run"]["blind"]) == (20, 0)
    assert set(report["ros"]) == {"Headway", "Floor"}
    for node in report["ros"].values():
        assert 0 < node["processed"] <= node["sent"] == 15
        assert 0 < node["latency"]["p50_ms"] <= node["latency"]["p99_ms"]
        assert 0 < node["flood_processed"] <= node["flood_sent"]


def test_a_bundle_without_a_start_view_gives_one_scene_with_noise():
    bundle = replace(read_bundle(DEMO_BUNDLE), start_view=None)
    [first], [second], *_ = bundle_frames(bundle, DEMO_BUNDLE, (64, 48))
    assert 0 < abs(first.astype(int) - second).max() < BENCH.noise


def test_the_bench_takes_its_frames_from_a_recording(headway):
    result = headway("bench", DEMO_BUNDLE, DEMO_CLIPS, "--no-peers", "--no-ros", "--steps", "10")
    assert "Monitor.step" in result.out
    assert "Floor" not in result.out
