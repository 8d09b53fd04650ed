"""`headway demo` where there is no ROS."""

import pytest


@pytest.mark.slow
def test_the_demo_runs_the_monitor_without_the_node(headway, monkeypatch, tmp_path):
    monkeypatch.setattr("headway.cli.commands.demo.find_spec", lambda _: None)
    monkeypatch.setattr("headway.cli.commands.demo.CLIPS", ["success.mp4"])
    monkeypatch.setattr("time.sleep", lambda _: None)
    result = headway("demo", "--out", tmp_path / "demo.png")
    assert "no ROS here" in result.err
    assert "success: outcome success, succeeded at" in result.out
    assert (tmp_path / "demo.png").stat().st_size > 20_000
