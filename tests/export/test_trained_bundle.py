import json
import re
import shutil

import cv2
import onnx
import pytest

from headway import HeadwayError, Monitor
from headway.runtime.backends.graphs import MEMORY_BANK, Graphs
from headway.runtime.bundle import open_bundle, read_bundle
from tests.scenes import clip, toy_episode, write_toy
from tests.toy_bundle import TASK, Adapting

pytestmark = pytest.mark.slow


def test_the_bundle_follows_episodes_that_it_never_saw(headway, trained, tmp_path):
    fresh = write_toy(tmp_path / "fresh", range(10, 13), idle=8)
    report = json.loads(headway("eval", trained[0], fresh, "--json").out)
    assert report["order"] > 0.9
    for figure in ("successes_called", "half_is_no_success", "stopped_stalls", "rewound_falls"):
        assert report[figure] == {"count": 3, "of": 3}, figure


def test_training_says_what_it_left_out_and_what_it_can_promise(trained):
    bundle, _ = open_bundle(trained[0])
    assert "Skipping episode take7.mp4" in trained[1]
    assert "take8.mp4: it is a copy of take0.mp4" in trained[1]
    assert "6 episodes support a false-alarm rate of 14.3%" in trained[1]
    assert bundle.calibration.false_alarm_rate == pytest.approx(1 / 7)


def test_the_crop_and_the_duration_leave_out_what_is_idle(trained):
    bundle, _ = open_bundle(trained[0])
    left, _, right, _ = bundle.cameras[0].crop
    assert 0.4 < left < 0.57 < 0.93 < right
    assert bundle.profile.duration == pytest.approx(2.9, abs=0.3)


def test_the_encoder_is_int8_and_tells_nothing_of_this_machine(trained):
    model = onnx.load(trained[0] / "model.onnx")
    sizes = {onnx.TensorProto.INT8: 0, onnx.TensorProto.FLOAT: 0}
    for tensor in model.graph.initializer:
        sizes[tensor.data_type] = (
            sizes.get(tensor.data_type, 0) + onnx.numpy_helper.to_array(tensor).size
        )
    assert sizes[onnx.TensorProto.INT8] > 5 * sizes[onnx.TensorProto.FLOAT] > 0
    for file in trained[0].iterdir():
        assert b"site-packages" not in file.read_bytes()
        assert str(trained[0].parent).encode() not in file.read_bytes()


def test_the_card_has_figures_and_a_picture_and_keeps_text_as_text(trained):
    card = (trained[0] / "card.md").read_text()
    assert "| Successes called | 6 of 6 |" in card
    assert "false successes is unmeasured" in card
    assert "The student has" in card
    assert "painted out of 6 held-out demonstration(s)" in card
    assert "cannot always tell" not in card + trained[1]
    assert "<b>" not in card
    assert Monitor.load(trained[0]).task == TASK
    assert (trained[0] / "subgoals.png").read_bytes().startswith(b"\x89PNG")


def test_training_episodes_are_known_again(headway, trained, demos):
    assert "trained on every episode" in headway("calibrate", trained[0], demos).refusal()
    assert "flatter" in headway("eval", trained[0], demos, "--episodes", "0").err


def test_a_missed_block_is_no_success_and_is_pointed_at(trained):
    monitor = Monitor.load(trained[0])
    images = toy_episode(20, idle=8, misses=True)
    readings = [monitor.step(image, n / 10) for n, image in enumerate(images)]
    assert not any(reading.succeeded for reading in readings)
    place = next(reading.place for reading in readings if reading.place)
    assert (160 * place.x, 120 * place.y) == pytest.approx((100, 85), abs=20)


@pytest.mark.usefixtures("accurate")
def test_three_episodes_adapt_a_bundle_to_a_new_table(headway, trained, tmp_path, monkeypatch):
    monkeypatch.setattr("headway.cli.commands.train.TrainingConfig", Adapting)
    table = {"table": (40, 150, 60), "flip": True, "idle": 8}
    few, fresh = (write_toy(tmp_path / str(n), range(n, n + 3), **table) for n in (20, 30))
    picture = tmp_path / "held.png"
    cv2.imwrite(str(picture), toy_episode(40, **table)[8 + 17][..., ::-1])
    subgoals = ["--subgoal", f"held={picture}", "--subgoal", "put"]
    result = headway("train", few, "--from", trained[0], "--out", tmp_path / "new", *subgoals)
    assert result.code == 0, result.err

    def outcomes(bundle):
        lines = headway("score", bundle, fresh, "--json").out.splitlines()
        return {json.loads(line)["outcome"] for line in lines}

    assert "success" not in outcomes(trained[0])
    assert outcomes(tmp_path / "new") == {"success"}
    bundle, _ = open_bundle(tmp_path / "new")
    assert (bundle.task, len(bundle.trained_on)) == (TASK, 9)
    assert bundle.profile.subgoals[0].progress == pytest.approx(0.58, abs=0.1)


def test_both_gpu_graphs_build_and_the_default_one_is_close_to_float(trained):
    from tests.runtime.backends import rtx

    card = (trained[0] / "card.md").read_text()
    assert re.search(r"\| model.fp16.onnx .* yes \|", card)
    for name in rtx.GPU_GRAPHS:
        assert rtx.build(Graphs(trained[0], read_bundle(trained[0]).checksums).whole(name))


@pytest.mark.parametrize("name", [MEMORY_BANK, "variation.npz"])
def test_a_damaged_file_is_named(trained, tmp_path, name):
    copy = shutil.copytree(trained[0], tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(HeadwayError, match=f"damaged: {name}"):
        Monitor.load(copy)


def test_another_scene_is_unknown(trained):
    monitor = Monitor.load(trained[0])
    assert [monitor.step(image, t) for t, image in clip("success")][-1].outcome == "unknown"
