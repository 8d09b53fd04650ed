"""The teacher that labels finished runs, on made-up patches and on the demo's clips."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from headway import Monitor, Session
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from headway_export.hindsight.course import find_onset
from headway_export.hindsight.endings import Ending
from headway_export.hindsight.outcomes import failure_odds
from headway_export.hindsight.runs import RunReader
from headway_export.hindsight.teacher import (
    CUT_SHORT,
    NO_SUCCESS,
    Known,
    label_runs,
    most_in_doubt,
    was_cut_short,
)
from tests.scenes import clip

PROFILE, READER = read_bundle(DEMO_BUNDLE).profile, RunReader(DEMO_BUNDLE)


def ending(seed, failed, day=0, look=None):
    """A scene in which the result appears in one place, or after a failure in another."""
    scene, light = (np.random.default_rng(n).normal(size=(1, 8, 8, 16)) for n in (999, 998))
    start, end = scene + day * light + np.random.default_rng(seed).normal(0, 0.15, (2, 1, 8, 8, 16))
    end[0, 1:3, slice(5, 7) if failed else slice(1, 3)] += 1
    start, end = (each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (start, end))
    return Ending(start, end, np.ones((1, 8, 8)), np.zeros((1, 16)) if look is None else look)


@pytest.mark.parametrize("failures", [0, 2, 10, 18])
@pytest.mark.parametrize("day", [0, 0.2])
def test_any_share_of_failures_is_found_even_if_the_monitor_called_them_successes(failures, day):
    failed = np.arange(20) < failures
    endings = [ending(n, each, day) for n, each in enumerate(failed)]
    endings += [ending(100 + n, failed=False) for n in range(10)]
    odds = failure_odds(endings, np.repeat([np.nan, 0], [20, 10]), np.full(30, -2.0))
    assert ((odds.failed[:20] > 0.5) == failed).all()
    assert odds.sure[:20].mean() >= 0.85


@pytest.mark.parametrize("odd", [0, 2, 6])
def test_an_object_that_ends_with_another_look_is_a_failure_unless_that_is_rare(odd):
    rng = np.random.default_rng(0)
    looks = rng.normal(1, 0.2, (24, 1, 16))
    looks[:odd, :, :4] = 0
    looks /= np.linalg.norm(looks, axis=-1, keepdims=True)
    endings = [ending(n, failed=False, look=look) for n, look in enumerate(looks)]
    odds = failure_odds(endings, np.full(24, np.nan), np.full(24, -1.0))
    assert np.flatnonzero(odds.sure & (odds.total > 0)).tolist() == list(range(odd * (odd > 2)))


def test_an_onset_lies_above_what_the_same_policys_successes_reach():
    times, shares = np.arange(60) / 10, np.repeat([0.2, 0.8, 1.5], 20)
    assert [find_onset(shares, times, usual).t for usual in (0.3, 0.9)] == [2, 4]


def test_the_monitors_word_alone_makes_no_failure():
    endings = [ending(n, failed=False) for n in range(20)]
    odds = failure_odds(endings, np.repeat([np.nan, 0], 10), np.repeat([9.0, 0], [3, 17]))
    assert not odds.sure[:3].any()


@cache
def run_of(name, end=np.inf):
    [episode] = find_episodes([DEMO_CLIPS], f"{name}*")
    return READER(replace(episode, outcome=None, onset=None, subgoals=(), end=end))


def labels_of(*runs):
    known = [Known(run_of("success").ending, failed=False, model_labelled=False)] * 4
    return label_runs(runs, known, PROFILE)


@pytest.mark.slow
def test_a_failure_gets_its_onset_and_what_became_of_the_object():
    good, dropped = labels_of(run_of("success"), run_of("dropped_object"))
    assert (good.outcome, good.onset, good.episode.labelled_by) == ("success", None, "model")
    assert dropped.outcome == "failure"
    assert dropped.onset.t == pytest.approx(2.7, abs=0.5)
    assert dropped.object.where in ("where it began", "elsewhere")


def test_another_teachers_vote_moves_the_odds_its_way():
    runs, known = [run_of("success")], [Known(run_of("success").ending, False, False)] * 4
    votes = [{runs[0].episode: each} for each in ("success", "unknown", "failure")]
    low, even, high = (label_runs(runs, known, PROFILE, each)[0].failed for each in votes)
    assert low < even < high


def test_a_persons_label_wins_and_is_not_asked_for_again():
    run = run_of("dropped_object")
    said = replace(run.episode, outcome="success", labelled_by="person")
    labels = labels_of(replace(run, stats=replace(run.stats, episode=said)), run_of("stall"))
    assert labels[0].episode == said
    assert [each.run.episode.name for each in most_in_doubt(labels)] == ["stall.mp4"]


def test_runs_of_which_none_succeeds_may_only_end_in_another_way():
    labels = labels_of(run_of("dropped_object"), run_of("stall"))
    assert {(each.outcome, each.abstention) for each in labels} == {("unknown", NO_SUCCESS)}


def test_a_success_that_was_stopped_early_is_no_failure():
    _, short = labels_of(run_of("success"), run_of("success", 2.0))
    assert (short.outcome, short.abstention) == ("unknown", CUT_SHORT)


@pytest.mark.slow
@pytest.mark.parametrize("reaction", ["stop", "pause", "retry", "shutdown", None])
def test_a_logged_run_proves_nothing_if_its_alarm_was_acted_on(tmp_path, reaction):
    acted = False
    with Session(Monitor.load(DEMO_BUNDLE), log=tmp_path) as session:
        session.start()
        for t, image in clip("dropped_object")[::2]:
            if session.step(image, t).failing and not acted:
                acted = True
                if reaction == "stop":
                    break
                if reaction == "pause":
                    session.pause()
                    session.resume()
                if reaction == "retry":
                    session.retry()
        session.stop(cause="shutdown" if reaction == "shutdown" else "")
    [episode] = find_episodes([tmp_path])
    run = READER(episode)
    assert acted
    assert was_cut_short(run.stats, PROFILE, run.readings) == bool(reaction)
