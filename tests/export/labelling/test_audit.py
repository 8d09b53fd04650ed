import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from headway import Monitor
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import open_bundle
from headway_export.config import LABELLING
from headway_export.data.alignment import align_progress
from headway_export.data.demonstration import Demonstration
from headway_export.labelling.audit import CONTROLS, audit
from headway_export.labelling.labels import Label
from headway_export.labelling.pseudo_labels import PseudoLabels, combine_labels
from headway_export.labelling.scale import fit_scale
from headway_export.pipeline import train
from headway_export.teachers import Opinion
from tests.export.conftest import TASK, TRUTH, outcomes
from tests.recordings.writers import as_lerobot

T = tuple(range(6))


@pytest.fixture
def known(unlabelled):
    return [
        replace(episode, outcome=TRUTH[episode.name]) for episode in find_episodes([unlabelled])
    ]


@pytest.mark.parametrize("episodes", [6, 20, 60])
@pytest.mark.parametrize(
    "answer",
    [
        lambda rng: Opinion(rng.random(6), rng.random()),
        lambda rng: Opinion(rng.random(6)),
        lambda rng: Opinion(np.sort(rng.random(6))),
        lambda rng: Opinion(success=rng.random() < 0.15),
        lambda rng: Opinion(success=rng.random() < 0.85),
        lambda rng: Opinion(subgoals=dict.fromkeys(rng.integers(0, 9, 3).tolist(), 1)),
    ],
)
def test_a_teacher_that_answers_at_random_is_dropped(answer, episodes):
    rng = np.random.default_rng(0)

    def dropped():
        controls = ({k: answer(rng) for k in CONTROLS if n < 10} for n in range(episodes))
        labels = [Label("", "", T, answer(rng), each) for each in controls]
        return audit("dice", labels, [None] * episodes).dropped

    assert sum(dropped() for _ in range(50)) >= 49


@pytest.mark.parametrize(("episodes", "successes"), [(5, 2), (4, 1), (8, 3)])
def test_a_flawless_teacher_of_a_few_episodes_is_not_blamed_for_that(episodes, successes):
    controls = dict.fromkeys(("frozen", "rewound"), Opinion(success=0))
    labels = [Label("", "", T, Opinion(success=n < successes), controls) for n in range(episodes)]
    assert "too few episodes to judge" in audit("right", labels, [None] * episodes).problem
    assert not audit("right", labels * 5, [None] * episodes * 5).dropped


def test_a_random_teacher_changes_nothing_that_is_taught(pseudo_label):
    alone, both = pseudo_label("red"), pseudo_label("dice", "red")
    assert outcomes(alone) == outcomes(both) == TRUTH
    assert len(alone.curves) == 14
    assert all(np.array_equal(both.curves[e], curve) for e, curve in alone.curves.items())


def test_a_clock_is_perfect_in_order_and_still_dropped(pseudo_label, caplog):
    pseudo_labels = pseudo_label("clock")
    assert (pseudo_labels.audits[0].order, pseudo_labels.audits[0].dropped) == (
        pytest.approx(1),
        True,
    )
    assert set(outcomes(pseudo_labels).values()) == {None}
    assert "14 episode(s) without one are taken for successes" in caplog.text


def test_ignoring_the_instruction_halves_the_weight(pseudo_label):
    assert [each.success_weight for each in pseudo_label("red", "hand").audits] == [1, 0.5]


def test_known_outcomes_expose_a_teacher_that_watches_the_hand(pseudo_label, known):
    [found] = pseudo_label("hand", episodes=known).audits
    assert (found.separation, found.dropped) == (0.5, True)


def test_a_known_outcome_stands_and_an_unknown_one_stays_out(pseudo_label, unlabelled):
    first, second, *rest = find_episodes([unlabelled])
    episodes = [replace(first, outcome="failure"), replace(second, outcome="unknown"), *rest]
    expected = {first.name: "failure"} | {episode.name: TRUTH[episode.name] for episode in rest}
    assert outcomes(pseudo_label("red", episodes=episodes)) == expected


def test_only_what_it_calls_a_success_tests_whether_a_teacher_heeds_the_words():
    opinions = [Opinion(success=n < 4) for n in range(10)]
    labels = [Label("", "", T, each, {"wrong_task": each}) for each in opinions]
    assert audit("deaf", labels, [None] * 10).controls["wrong_task"] == (0, 4)


def test_failures_do_not_set_the_bar_where_successes_are_few():
    opinions = [Opinion([0, 0.5, 1]), *[Opinion([0, 0.2, 0.4])] * 15]
    scale = fit_scale(opinions, [None] * 16)
    assert [scale.vote(opinion) > 0 for opinion in opinions] == [True] + [False] * 15


def test_an_episode_that_the_teachers_are_unsure_of_is_left_out(unlabelled):
    episodes = find_episodes([unlabelled])
    unsure = [Opinion(success=0.55), Opinion(success=1, confidence=0.1), Opinion(abstention="dark")]
    opinions = [*unsure, *[Opinion(success=1)] * 11]
    controls = dict.fromkeys(CONTROLS, Opinion(success=0))
    labels = {e: Label("", "", T, o, controls) for e, o in zip(episodes, opinions, strict=True)}
    pseudo_labels = combine_labels(episodes, [("a", labels)])
    assert list(outcomes(pseudo_labels)) == list(TRUTH)[3:]
    assert pseudo_labels.decided == {"unknown": list(TRUTH)[:3], "success": list(TRUTH)[3:]}


def test_a_teachers_progress_brings_a_quick_and_a_slow_start_together(pseudo_label):
    times, names = np.linspace(0, 1, 21), ["quick", "slow", "failed"]
    good = Demonstration(np.zeros(21), times, np.zeros(21), 1, times=times)
    demos = [good, good, replace(good, progress=times * np.nan, failed=True)]
    truths = times**0.5, times**2, times.clip(0, 0.3)
    curves = {name: (times, 40 * truth - 7) for name, truth in zip(names, truths, strict=True)}
    trusted = replace(pseudo_label("red").audits[0], progress_weight=1.0)
    quick, slow, failed = align_progress(
        demos, names, PseudoLabels(audits=[trusted], curves=curves)
    )
    assert quick.progress[10] > 0.55 > 0.45 > slow.progress[10]
    assert (quick.progress[[0, -1]] == [0, 1]).all()
    assert failed.progress[-1] == pytest.approx(0.3, abs=0.1)


@pytest.fixture
def tied(monkeypatch):
    """Has a copy of the taught bundle stand for the one without teachers, so that it is kept."""
    trained = []

    def train_once(pseudo_labels, task, folder, *settings):
        if trained:
            shutil.copytree(trained[0][0], folder)
        else:
            trained.append((folder, train(pseudo_labels, task, folder, *settings)))
        return trained[0][1]

    monkeypatch.setattr("headway_export.ablation.train", train_once)
    monkeypatch.setitem(vars(LABELLING), "least_learned", 0)


@pytest.mark.usefixtures("hastiest", "tied")
@pytest.mark.slow
def test_a_bundle_is_distilled_from_an_unlabelled_lerobot_data_set(headway, unlabelled, tmp_path):
    data = as_lerobot(tmp_path / "data", [unlabelled / name for name in TRUTH], TASK)
    teachers = ["--teacher", "red:names=yes", "--teacher", "dice"]
    result = headway("train", data, "--out", "out", *teachers)
    assert "Dropping the teacher dice" in result.err
    card = Path("out/card.md").read_text()
    assert "| Weight in outcomes | 1.00 | 0.00 |" in card
    assert "8 success(es) and 6 failure(s) are model-labelled" in card
    assert "Called a failure (6): " in card.replace("\\", "")
    assert "learned from 6 failure(s). In cross-validation, 0 of" in card
    assert "Kept the bundle with the teachers' labels" in card
    assert Monitor.load("out").subgoals == ("lift", "drop")
    assert open_bundle(Path("out"))[0].profile.subgoals[0].progress == pytest.approx(0.57, abs=0.1)
