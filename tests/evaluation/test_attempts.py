"""Takes as people record them: with the reset, or with several attempts in one file."""

import json

import pytest

from headway.evaluation.record import record_of
from headway.recordings.episode import Frame
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, write_quickly

SUCCESS, STALL, DROPPED = ([i for _, i in clip(n)] for n in ("success", "stall", "dropped_object"))
RESET = SUCCESS[-2::-2]


def record(monitor, images, **options):
    return record_of(monitor, (Frame(n / 10, (i,), {}) for n, i in enumerate(images)), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("images", "outcome", "attempts"),
    [
        (SUCCESS + RESET, "success", 0),
        (SUCCESS[:44] + SUCCESS[36::-2], "failure", 0),
        (SUCCESS + DROPPED[26:31] * 4, "failure", 0),
        (STALL + STALL[-2::-2], "failure", 0),
        (STALL + STALL, "failure", 0),
        (STALL + SUCCESS, "unknown", 2),
        (SUCCESS + STALL, "unknown", 2),
        (SUCCESS + RESET + SUCCESS + RESET, "unknown", 2),
    ],
)
def test_only_one_lasting_success_is_a_success(monitor, images, outcome, attempts):
    found = record(monitor, images)
    assert (found.outcome, len(found.hindsight.attempts)) == (outcome, attempts)


def test_a_retried_episode_is_one(monitor):
    assert record(monitor, STALL + SUCCESS, whole=True).outcome == "success"


@pytest.mark.slow
def test_score_keeps_the_take_and_trims_its_reset_and_eval_agrees(headway, tmp_path):
    write_quickly(take := tmp_path / "take.mp4", SUCCESS + RESET)
    scored = headway("score", DEMO_BUNDLE, take, "--out", tmp_path / "out", "--jobs", 1)
    assert "reset" in scored.err
    assert "undone" not in scored.out
    trim = json.loads((tmp_path / "out/trim.json").read_text())["take.mp4"]
    assert trim["drop_n_last_frames"] == pytest.approx(len(RESET), abs=7)
    figures = json.loads(headway("eval", DEMO_BUNDLE, take, "--json").out)
    assert figures["successes_called"] == {"count": 1, "of": 1}
    (tmp_path / "episodes.csv").write_text("episode,outcome\ntake.mp4,failure")
    scored = headway("score", DEMO_BUNDLE, take, "--jobs", 1)
    assert ("undone" in scored.out, "reset" in scored.err) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "outcomes"),
    [
        *((name, "FFS") for name in ("tripod_slips", "white_balance_drifts", "idle_start")),
        *((name, "FFS") for name in ("wider_mode", "reset_is_recorded")),
        *((name, "UUU") for name in ("grey", "frozen_in_av1")),
        ("three_runs_in_one", "U"),
    ],
)
def test_the_spoilt_clips_have_their_outcomes(headway, real_data, folder, outcomes):
    result = headway("score", DEMO_BUNDLE, real_data / "cameras" / folder, "--json", "--jobs", 1)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert "".join(line["outcome"][0].upper() for line in lines) == outcomes
    assert ("3 attempts" in result.err, "--fps" in result.err) == (len(lines) == 1, False)
    assert ("blind" in result.err) == (outcomes == "UUU")
    for line in lines if len(lines) > 1 else ():
        alarms = [event for event in line["events"] if event["kind"] in ("stall", "failure")]
        assert bool(alarms) == (line["outcome"] == "failure")
