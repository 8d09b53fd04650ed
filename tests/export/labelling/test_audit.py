from dataclasses import replace

import numpy as np
import pytest

from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway_export.data.alignment import align_progress
from headway_export.data.demonstration import Demonstration
from headway_export.labelling.audit import CONTROLS, audit
from headway_export.labelling.labels import Label
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.labelling.scale import fit_scale
from headway_export.labelling.vote import calls_in_words, teachers_calls
from headway_export.teachers import Opinion
from tests.export.conftest import TRUTH, combined, outcomes

T = tuple(range(6))
FAILED = Opinion(success=0)


def audit_of(labels):
    return audit("a", {Episode(str(n), None): label for n, label in enumerate(labels)})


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
        return audit_of(labels).dropped

    assert sum(dropped() for _ in range(50)) >= 49


@pytest.mark.parametrize(("episodes", "successes"), [(5, 2), (4, 1), (8, 3)])
def test_a_flawless_teacher_of_a_few_episodes_is_not_blamed_for_that(episodes, successes):
    controls = dict.fromkeys(("frozen", "rewound"), Opinion(success=0))
    labels = [Label("", "", T, Opinion(success=n < successes), controls) for n in range(episodes)]
    assert "too few episodes to judge" in audit_of(labels).problem
    assert not audit_of(labels * 5).dropped


@pytest.mark.slow
def test_a_random_teacher_changes_nothing_that_is_taught(ask_teachers):
    alone, both = ask_teachers("red"), ask_teachers("dice", "red")
    assert outcomes(alone) == outcomes(both) == TRUTH
    alone, both = combined(alone), combined(both)
    assert len(alone.curves) == 14
    assert all(np.array_equal(both.curves[e], curve) for e, curve in alone.curves.items())


def test_a_clock_is_perfect_in_order_and_still_dropped(ask_teachers, caplog):
    audits = ask_teachers("clock")
    assert (audits[0].order, audits[0].dropped) == (
        pytest.approx(1),
        True,
    )
    assert set(outcomes(audits).values()) == {None}
    assert "14 episode(s) without one are taken for successes" in caplog.text


def test_ignoring_the_instruction_halves_the_weight(ask_teachers):
    assert [each.success_weight for each in ask_teachers("red", "hand")] == [1, 0.5]


def test_known_outcomes_expose_a_teacher_that_watches_the_hand(ask_teachers, known):
    [found] = ask_teachers("hand", episodes=known)
    assert (found.separation, found.dropped) == (0.5, True)


def test_a_known_outcome_stands_and_an_unknown_one_stays_out(ask_teachers, unlabelled):
    first, second, *rest = find_episodes([unlabelled])
    episodes = [replace(first, outcome="failure"), replace(second, outcome="unknown"), *rest]
    expected = {first.name: "failure"} | {episode.name: TRUTH[episode.name] for episode in rest}
    assert outcomes(ask_teachers("red", episodes=episodes)) == expected


def test_only_what_it_calls_a_success_tests_whether_a_teacher_heeds_the_words():
    opinions = [Opinion(success=n < 4) for n in range(10)]
    labels = [Label("", "", T, each, {"wrong_task": each}) for each in opinions]
    assert audit_of(labels).controls["wrong_task"] == (0, 4)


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
    audits = [audit("a", labels)]
    assert list(outcomes(audits)) == list(TRUTH)[3:]
    doubted = calls_in_words(teachers_calls(episodes, audits))[-1]
    assert doubted == "In doubt (3): take0.mp4, take1.mp4, take2.mp4"


def test_a_teachers_progress_brings_a_quick_and_a_slow_start_together():
    times, names = np.linspace(0, 1, 21), ["quick", "slow", "failed"]
    good = Demonstration(np.zeros(21), times, np.zeros(21), 1, times=times)
    demos = [good, good, replace(good, progress=times * np.nan, failed=True)]
    truths = times**0.5, times**2, times.clip(0, 0.3)
    curves = {name: (times, 40 * truth - 7) for name, truth in zip(names, truths, strict=True)}
    quick, slow, failed = align_progress(
        demos, names, PseudoLabels(curves=curves, progress_weight=1)
    )
    assert quick.progress[10] > 0.55 > 0.45 > slow.progress[10]
    assert (quick.progress[[0, -1]] == [0, 1]).all()
    assert failed.progress[-1] == pytest.approx(0.3, abs=0.1)


def flawless(opinion, frozen=FAILED, count=12):
    return [Label("", "", T, opinion, {"frozen": frozen, "rewound": FAILED})] * count


def test_each_control_that_fools_a_teacher_costs_it_weight():
    done = Opinion(success=1)
    found = audit_of(flawless(done, count=8) + flawless(done, frozen=done, count=2))
    assert found.success_weight == 0.9


def test_a_vote_counts_by_its_teachers_weight():
    yes = audit_of(flawless(Opinion(success=1)))
    no = replace(yes, labels=dict.fromkeys(yes.labels, Label("", "", T, FAILED)))
    for light, heavy, outcome in ((yes, no, "failure"), (no, yes, "success")):
        assert set(outcomes([replace(light, success_weight=0.3), heavy]).values()) == {outcome}


def test_progress_that_rises_only_at_the_last_frame_is_not_taught():
    found = audit_of(flawless(Opinion([0.2, 0.1, 0.3, 0.2, 0.1, 1], success=1)))
    assert (found.success_weight, found.progress_weight) == (1, 0)


def test_subgoals_that_are_found_in_a_frozen_video_keep_only_their_names():
    named = Opinion(subgoals={"lift": 2, "drop": 4})
    honest, fooled = (combined([audit_of(flawless(named, each))]) for each in (FAILED, named))
    assert honest.subgoals == fooled.subgoals == ("lift", "drop")
    assert (len(honest.subgoal_times), len(fooled.subgoal_times)) == (12, 0)
