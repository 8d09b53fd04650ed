"""The whole path on real recordings, with a short training. benchmarks/live.py adds the rate."""

import json

import pytest

from headway.recordings.discovery import find_episodes
from headway_export.config import CHECKS, TrainingConfig
from headway_export.labelling.pseudo_labels import PseudoLabels
from tests.ros.peer import outcomes_through_ros

pytestmark = pytest.mark.slow

RUNS = {"policy1_layout02.mp4": "success", "policy2_layout12.mp4": "failure"}


@pytest.fixture(scope="session")
def cube_bundle(real_data, tmp_path_factory):
    """Session-wide, so that it is made before the network, and the encoder, are out of reach."""
    from headway_export.pipeline import train  # Here, so that only one worker imports torch.

    out = tmp_path_factory.mktemp("cube") / "bundle"
    demos = find_episodes([real_data / "cube/demos"])[1:7]
    settings = TrainingConfig(segmenter="", size=64, folds=2, examples=600, fewest_steps=120)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("reference_frames", "quantisation_samples"):
            patch.setitem(vars(CHECKS), name, 8)
        train(PseudoLabels(demos), "cube", out, settings)
    return out


def test_real_runs_get_the_same_outcomes_live_in_replay_and_from_their_logs(
    cube_bundle, real_data, start_node, headway, tmp_path
):
    def replayed(*data):
        lines = headway("score", cube_bundle, *data, "--json").out.splitlines()
        return [json.loads(line)["outcome"] for line in lines]

    data = [real_data / "cube/runs", "--episodes", ",".join(RUNS)]
    node = start_node(bundle=cube_bundle, log=tmp_path / "logs")
    assert outcomes_through_ros(node, data, "--size", "640x480", "--speed", "2") == RUNS
    node.reset()
    assert replayed(*data) == replayed(tmp_path / "logs") == list(RUNS.values())
