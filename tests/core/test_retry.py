"""Clearing alarms: for a new attempt, or as false."""

from dataclasses import replace

import pytest

from headway.core.tracker import Tracker
from tests.core.evidence import PROFILE, events, moving, seeing

FALL = moving(0, 0.8, 4.8) + [seeing(0.35, scene=n) for n in range(20)]
SENSITIVE = replace(PROFILE, scales={**PROFILE.scales, "anomaly_odds": (0.7,)})
STALL = moving(0, 0.5, 3) + [seeing(0.5)] * 80


def anomalous(frames, anomaly=0.99):
    return [seeing(0.5, anomaly=anomaly, scene=n) for n in range(frames)]


ANOMALY = moving(0, 0.5, 3) + anomalous(20)


class Episode:
    def __init__(self, observations, profile=PROFILE):
        self.tracker, self._frames = Tracker(profile), 0
        self.last = self.play(observations)[-1]

    def play(self, observations):
        first, self._frames = self._frames, self._frames + len(observations)
        return [self.tracker.step(seen, n / 30) for n, seen in enumerate(observations, first)]


def alarmed(readings):
    return any(reading.stalled or reading.failing for reading in readings)


@pytest.mark.parametrize("clear", [Tracker.retry, Tracker.dismiss])
@pytest.mark.parametrize(
    ("before", "stage", "kind"),
    [(FALL, 0.35, "failure"), (STALL, 0.5, "stall"), (ANOMALY, 0.5, "failure")],
)
def test_a_cleared_alarm_is_announced_and_the_task_can_still_succeed(clear, before, stage, kind):
    episode = Episode(before)
    assert alarmed([episode.last])
    clear(episode.tracker)
    readings = episode.play(moving(stage, 1, 4))
    assert ("cleared", kind) in events(readings[:1])
    assert not alarmed(readings)
    assert readings[-1].succeeded


@pytest.mark.parametrize("clear", [Tracker.retry, Tracker.dismiss])
def test_a_cleared_stall_comes_again_after_a_whole_limit(clear):
    episode = Episode(STALL)
    clear(episode.tracker)
    readings = episode.play([seeing(0.5)] * 120)
    assert not alarmed(readings[:55])
    assert readings[-1].stalled


def test_a_dismissed_cause_is_silent_until_it_has_gone_and_then_counts_again():
    episode = Episode(ANOMALY)
    episode.tracker.dismiss()
    assert not alarmed(episode.play(anomalous(20) + moving(0.5, 0.55, 1)))
    assert episode.play(anomalous(20))[-1].cause == "unexpected_scene"


@pytest.mark.parametrize("clear", [Tracker.retry, Tracker.dismiss])
def test_a_cleared_cause_does_not_come_back_through_another_of_its_signals(clear):
    episode = Episode(moving(0, 0.5, 3) + anomalous(20, 0.4), SENSITIVE)
    assert episode.last.cause == "unexpected_scene"
    clear(episode.tracker)
    assert not alarmed(episode.play(anomalous(20, 0.4) + anomalous(30)))


def test_a_slight_anomaly_waits_until_a_retry_has_had_its_time_to_fetch_the_object():
    episode = Episode(ANOMALY, SENSITIVE)
    episode.tracker.retry()
    assert not alarmed(episode.play(anomalous(20) + anomalous(30, 0) + anomalous(120, 0.4)))
    assert episode.play(anomalous(40, 0.4))[-1].cause == "unexpected_scene"


def test_a_slight_anomaly_that_is_there_at_a_second_retry_is_silent_however_long_it_lasts():
    episode = Episode(ANOMALY, SENSITIVE)
    episode.tracker.retry()
    episode.play(anomalous(20) + anomalous(30, 0))
    episode.tracker.retry()
    assert not any(reading.failing for reading in episode.play(anomalous(300, 0.4)))


def test_a_retry_keeps_the_subgoals_that_hold_and_drops_the_others():
    episode = Episode(moving(0, 0.8, 4.8))
    assert episode.last.completed == ("grasp", "carry")
    episode.tracker.retry()
    readings = episode.play(moving(0.35, 0.45, 1))
    assert (readings[-1].completed, alarmed(readings)) == (("grasp",), False)


@pytest.mark.parametrize("clear", [Tracker.retry, Tracker.dismiss])
def test_clearing_before_the_first_frame_changes_nothing(clear):
    tracker, work = Tracker(PROFILE), moving(0, 1, 6)
    clear(tracker)
    readings = [tracker.step(seen, n / 30) for n, seen in enumerate(work)]
    assert readings[-1] == Episode(work).last
