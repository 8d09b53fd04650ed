from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pytest

from benchmarks.lab.ground_truth import PATIENCE, lab_truth
from benchmarks.lab.layout import draw_layout
from benchmarks.lab.recording import as_meant, first_as_meant, record_lab, simulate
from benchmarks.lab.take import LabFault, LabTake
from headway.recordings.discovery import find_episodes

SEED = 1


@cache
def states_of(fault=None, *, retry=False):
    take = LabTake("clutter", SEED, fault, retry)
    # Not every push tips a thing over.
    take = first_as_meant(take) if fault in ("knock", "knock_own") else take
    return [world.state for world in simulate(take)]


@pytest.mark.slow
@pytest.mark.parametrize("retry", [False, True])
def test_the_expert_succeeds_at_the_first_try_or_the_second(retry):
    truth = lab_truth(states_of(retry=retry))
    assert (truth.succeeded, truth.onset, truth.misses) == (True, None, retry)


@pytest.mark.slow
@pytest.mark.parametrize("fault", get_args(LabFault))
def test_the_states_alone_tell_each_fault(fault):
    truth = lab_truth(states_of(fault))
    assert (truth.succeeded, truth.fault, truth.placed) == (False, fault, fault == "knock")
    assert 1 < truth.onset <= states_of(fault)[-1].t - 3


@pytest.mark.parametrize("fault", ["hover", "miss"])
def test_a_first_miss_is_no_onset(fault):
    missed = next(state.t for state in states_of(fault) if state.empty_fist)
    assert 0.5 < lab_truth(states_of(fault)).onset - missed < PATIENCE + 0.2


@pytest.mark.slow
def test_a_bottle_that_rocks_and_stays_up_is_no_knock():
    states = [
        replace(state, tilts={**state.tilts, "bottle": 0.4}) if 3 < state.t < 3.5 else state
        for state in states_of()
    ]
    assert lab_truth(states).succeeded


def test_a_take_whose_fault_does_not_happen_is_not_as_meant(monkeypatch):
    monkeypatch.setattr("benchmarks.lab.script._LOW", 0.25)
    assert not as_meant(LabTake("clutter", SEED, "knock"))


def test_everything_lies_anywhere_but_the_lookalike_lies_beside_the_mug():
    rng = np.random.default_rng(0)
    layouts = [draw_layout(rng, blocked=False) for _ in range(40)]
    for name in layouts[0]:
        assert (np.ptp([each[name] for each in layouts], axis=0) > (0.25, 0.4)).all()
    assert max(np.linalg.norm(each["mug"] - each["lookalike"]) for each in layouts) < 0.12


@pytest.mark.slow
def test_a_recording_is_a_plain_video_with_its_outcome_and_onset(tmp_path):
    record_lab(tmp_path / "runs", {"run": LabTake("pale", SEED, "miss")})
    [episode] = find_episodes([tmp_path / "runs"])
    assert (episode.outcome, episode.subgoals) == ("failure", ())
    assert episode.onset == pytest.approx(lab_truth(states_of("miss")).onset)
    assert len(list(episode.frames(["camera"]))) == len(states_of("miss"))
