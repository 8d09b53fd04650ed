"""Real models, at small sizes. They are too weak to judge the toy task, but they do see."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import load_file

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway_export.labelling.drafting import draft_program
from headway_export.teachers import Clip, Goal
from headway_export.teachers.clips import digest_of, reordered, take_clip
from headway_export.teachers.registry import load_teacher
from headway_export.teachers.vlm.chat import CPU_MODEL, open_chat
from tests.export.conftest import TASK, TRUTH
from tests.scenes import toy_episode, write_toy

pytestmark = pytest.mark.slow

SIZE = 256
"""At half of this, the model no longer tells red from blue."""
SMALL = f"model={CPU_MODEL},size={SIZE}"
CLIP = Clip("a", (0, 1, 2), toy_episode(0, frames=3), [{"x": 0}, {"x": 1}, {"x": 2}])
RED, BLUE = (
    cv2.circle(np.full((240, 320, 3), 255, np.uint8), (160, 120), 80, colour, -1)
    for colour in ((220, 20, 20), (20, 20, 220))
)
COLOUR = "What colour is the circle? Answer with one word."


def copy_of_model(folder, side):
    """SmolVLM, which sees a frame as one small tile and not as 17 large ones."""
    from transformers import AutoProcessor  # Seconds, which collecting the tests is spared.

    edge = {"longest_edge": side}
    tile = {"size": edge, "max_image_size": edge, "image_seq_len": (side // 64) ** 2}
    processor = AutoProcessor.from_pretrained(CPU_MODEL, do_image_splitting=False, **tile)
    processor.save_pretrained(folder)
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (folder / name).symlink_to(hf_hub_download(CPU_MODEL, name))
    return folder


@pytest.fixture(scope="module")
def shallow(tmp_path_factory):
    """SmolVLM's own weights, but only the first layers. It cannot speak, and learns quickly."""
    path = copy_of_model(tmp_path_factory.mktemp("shallow"), SIZE) / "config.json"
    config = json.loads(path.read_text())
    config["text_config"]["num_hidden_layers"] = 2
    config["vision_config"]["num_hidden_layers"] = 4
    path.unlink()  # It is a link into the download cache.
    path.write_text(json.dumps(config))
    return str(path.parent.resolve())


def judge(words, clip=CLIP, goal=None):
    teacher, goal = load_teacher(words).teacher, goal or Goal(TASK)
    teacher.study([clip], goal)
    return teacher.judge(clip, goal)


def test_logits_tell_what_is_seen_whether_or_not_it_is_remembered():
    chat = open_chat(CPU_MODEL, size=SIZE)
    red, blue, again = (chat.score_words([i, COLOUR], ("Red", "Blue")) for i in (RED, BLUE, RED))
    assert red[0] > red[1]
    assert blue[0] < blue[1]
    assert again == red
    assert chat.write([BLUE, COLOUR], 2).strip(".") == "Blue"


def test_successvqa_and_topreward_answer_from_the_frames():
    other = reordered(CLIP, [0, 1, 0])
    chances = [judge(f"successvqa:{SMALL}", clip).success for clip in (CLIP, other)]
    assert 0 < min(chances) < max(chances) < 1
    whole, rewound = (judge(f"topreward:{SMALL}", clip).progress for clip in (CLIP, other))
    assert whole[:2] == rewound[:2]
    assert 0 > whole[2] != rewound[2]


@pytest.mark.parametrize(
    ("teacher", "answer"),
    [("gvl", "progress"), ("rlvlmf", "preferences"), ("subgoals", "subgoals")],
)
def test_a_teacher_that_reads_prose_answers_or_says_why_not(teacher, answer, shallow):
    opinion = judge(f"{teacher}:model={shallow},size=64{',pairs=1' * (teacher == 'rlvlmf')}")
    assert bool(getattr(opinion, answer)) != bool(opinion.abstention)


def test_a_reply_without_a_program_is_not_offered_to_be_run(shallow):
    shown, reports = [], []
    chat = open_chat(shallow, size=64)
    draft = draft_program(chat, "raise x", [CLIP], [None], 1, shown.append, reports.append, 24)
    assert (draft.works, shown, reports) == (False, [], ["Draft 1: It defines no reward(state)."])


def test_similarity_rises_towards_a_text_or_an_image():
    clip = Clip("a", (0, 1), (BLUE, RED), ({}, {}))
    before, after = judge("similarity", clip, Goal("a red circle")).progress
    assert after > before
    progress = judge("similarity", goal=Goal(images=[toy_episode(1)[-1]])).progress
    assert np.argmax(progress) == 2
    with pytest.raises(HeadwayError, match="--goal-image"):
        judge("similarity:model=facebook/dinov2-small")


def test_tuning_changes_the_vision_layers_alone_and_learns(headway, unlabelled, shallow):
    data = Path("data")
    data.mkdir()
    (data / "a.mp4").symlink_to(unlabelled / "take0.mp4")
    options = [data, "--task", TASK, "--out", "tuned.safetensors", "--model", shallow]
    assert "marked as a success" in headway("tune", *options).refusal()
    (data / "episodes.csv").write_text("episode,outcome\na,success")
    result = headway("tune", *options, "--size", 64, "--layers", 1, "--steps", 14)
    assert (result.code, "No episode is marked as a failure" in result.err) == (0, True)
    for command in ("label", "train"):
        mistaken = headway(command, unlabelled, "--teacher", "./tuned.safetensors", "--out", "out")
        assert "Write successvqa:tuned=./tuned.safetensors" in mistaken.refusal()
    names = list(load_file("tuned.safetensors"))
    assert {name.split(".")[1] for name in names} == {"vision_model", "connector"}
    assert {name.split(".")[4] for name in names if ".layers." in name} == {"3"}
    with safe_open("tuned.safetensors", "pt") as file:  # So that earlier releases open it too.
        end = digest_of(take_clip(*find_episodes([data])).images[-1:])
        released = {"format_version": "1", "model": shallow, "size": "64"}
        assert file.metadata() == released | {"ends": end}

    def margin(teacher):
        done, frozen = (teacher.judge(c, Goal(TASK)) for c in (clip, reordered(clip, [0] * 8)))
        return done.success - frozen.success

    clip = Clip("a", range(8), toy_episode(0, frames=8), [{}] * 8)
    assert margin(load_teacher("successvqa:tuned=tuned.safetensors").teacher) > 0.2


def test_an_adapter_tells_unseen_successes_from_failures(headway, tmp_path, shallow):
    data = write_toy(write_toy(tmp_path / "data", [0, 1]), [8, 9], misses=True)
    rows = (f"{name},{TRUTH[name]}\n" for name in sorted(path.name for path in data.iterdir()))
    (data / "episodes.csv").write_text("".join(["episode,outcome\n", *rows]))
    options = ["--task", TASK, "--out", "tuned.safetensors", "--size", 128, "--steps", 10]
    assert headway("tune", data, *options, "--model", shallow).code == 0
    assert set(load_file("tuned.safetensors")) == {
        "probe.weight",
        "probe.bias",
        "direction",
        "offset",
    }
    teacher = load_teacher("successvqa:tuned=tuned.safetensors").teacher
    done, missed = (
        teacher.judge(replace(CLIP, images=toy_episode(2, frames=3, misses=misses)), Goal(TASK))
        for misses in (False, True)
    )
    assert done.success > missed.success + 0.1
    seen = (take_clip(each, frames=3) for each in find_episodes([data]))
    assert all(map(teacher.was_tuned_on, seen))
    assert not teacher.was_tuned_on(CLIP)


@pytest.mark.parametrize("options", ["model=./nowhere", "model=.", "tuned=bad.safetensors"])
def test_a_wrong_model_is_refused(headway, unlabelled, options):
    Path("bad.safetensors").write_text("not weights")
    result = headway("label", unlabelled, "--task", TASK, "--teacher", f"successvqa:{options}")
    assert options.partition("=")[2] in result.refusal()


@pytest.fixture
def real_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1"]
    options = ["--port", str(port), "--dtype", "float32"]  # Most CPUs are slow at 16 bits.
    with subprocess.Popen([*command, *options], start_new_session=True) as process:
        try:
            while process.poll() is None and not listens(port):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_real_server_sees_our_images(real_server):
    chat = open_chat(str(copy_of_model(Path("small").resolve(), SIZE)), real_server)
    assert [chat.write([i, COLOUR], 2).strip(".") for i in (RED, BLUE)] == ["Red", "Blue"]
    assert max(chat.score_words([RED, COLOUR], ("Red", "Blue"))) > -1
