"""The whole path on real recordings, with a short training. benchmarks/live.py adds the rate."""

import json
from dataclasses import replace

import pytest

from headway.recordings.discovery import find_episodes
from headway_export.config import REFINING, TrainingConfig
from headway_export.labelling.pseudo_labels import PseudoLabels
from tests.ros.peer import outcomes_through_ros

pytestmark = pytest.mark.slow

RUNS = {
    "policy1_layout02.mp4": "success",
    "policy2_layout12.mp4": "failure",
    "policy3_layout12.mp4": "failure",
}
NEXT_DAY = "policy1_layout03.mp4"


@pytest.fixture(scope="session")
def cube_bundle(real_data, tmp_path_factory):
    """Session-wide, so that it is made before the network, and the encoder, are out of reach."""
    from headway_export.pipeline import train  # Here, so that only one worker imports torch.

    out = tmp_path_factory.mktemp("cube") / "bundle"
    demos = find_episodes([real_data / "cube/demos"])[::3]
    settings = TrainingConfig(segmenter="", size=96, folds=2, examples=1500, fewest_steps=250)
    train(PseudoLabels(demos), "cube", out, settings)
    return out


def test_real_runs_get_the_same_outcomes_live_as_in_replay_and_their_logs_teach_the_next_day(
    cube_bundle, real_data, start_node, headway, tmp_path, monkeypatch
):
    data = [real_data / "cube/runs", "--episodes", ",".join(RUNS)]
    node = start_node(bundle=cube_bundle, log=tmp_path / "day1")
    live = outcomes_through_ros(node, data, "--size", "640x480")
    scored = map(json.loads, headway("score", cube_bundle, *data, "--json").out.splitlines())
    assert live == {run["episode"]: run["outcome"] for run in scored} == RUNS

    node.reset()
    monkeypatch.setattr("headway_export.refining.heads.REFINING", replace(REFINING, steps=10))
    words = cube_bundle, tmp_path / "day1", "--out", tmp_path / "day2", "--allow-worse"
    assert "1 success(es) and" in (refined := headway("refine", *words)).out, refined
    next_day = [real_data / "cube/runs", "--episodes", NEXT_DAY]
    assert outcomes_through_ros(start_node(bundle=tmp_path / "day2"), next_day) == {
        NEXT_DAY: "success"
    }
