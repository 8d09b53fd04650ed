"""Which subgoals are done after a fault, when each is judged by its own state."""

from dataclasses import replace

import numpy as np
import pytest

from headway.core.observation import HIDDEN, Sighting
from headway.core.profile import Subgoal
from headway.core.reading import Place
from headway.core.tracker import Tracker
from tests.core.evidence import PROFILE, events, moving, seeing

TRAY = Place("front", 0.2, 0.8)
SIGHTINGS = {"+": Sighting(0.9, 0.0, TRAY), "-": Sighting(0.0, 0.9), "?": HIDDEN}
SIGHTINGS["~"] = Sighting(0.9, 0.0, replace(TRAY, x=0.27))
STEPS = (
    Subgoal("place", 0.2, "result", removed_by=3),
    Subgoal("press", 0.4, "moment"),
    Subgoal("open", 0.6, "result"),
    Subgoal("return", 1.0),
)
COUNTER = (
    Subgoal("at counter", 0.2, "result", removed_by=2),
    Subgoal("lifted", 0.4, "carried"),
    Subgoal("placed", 1.0),
)


class Episode:
    def __init__(self, subgoals=STEPS, rate=30, **profile):
        self.tracker = Tracker(replace(PROFILE, subgoals=subgoals, **profile))
        self.rate, self.progress, self.readings = rate, 0.0, []

    def work(self, to, states="", seconds=1.0, **more):
        """The arm goes on, while each state is there (+), aside (~), gone (-) or hidden (?)."""
        sightings = {number: SIGHTINGS[sign] for number, sign in enumerate(states)}
        for seen in moving(self.progress, to, seconds, self.rate, sightings=sightings, **more):
            self.readings.append(self.tracker.step(seen, len(self.readings) / self.rate))
        self.progress = to
        return self.readings[-1].completed

    def until_open(self):
        for to, states in ((0.2, "---"), (0.35, "+--"), (0.42, "++-"), (0.6, "+--"), (0.7, "+-+")):
            self.work(to, states)
        return self


@pytest.mark.parametrize("rate", [5, 10, 30])
def test_each_subgoal_is_done_when_it_is_seen_with_its_confidence_and_place(rate):
    episode = Episode(rate=rate).until_open()
    done = [e for r in episode.readings for e in r.events if e.kind == "subgoal_done"]
    assert [e.cause for e in done] == ["place", "press", "open"]
    assert [e.t for e in done] == pytest.approx([1.3, 2.1, 4.3], abs=0.15)
    assert {(e.confidence, e.place, e.detail) for e in done} == {(0.9, TRAY, "confidence 0.90")}
    assert [each.confidence for each in episode.tracker.milestones] == [0.9] * 3


def test_an_arm_that_goes_through_the_motions_completes_nothing():
    episode = Episode()
    assert episode.work(0.9, "---", 5) == ()
    assert episode.readings[-1].progress > 0.8
    assert episode.readings[-1].subgoal == "place"


def test_a_thing_that_is_carried_past_its_place_completes_nothing():
    episode = Episode()
    episode.work(0.2, "---")
    assert episode.work(0.22, "+--", 0.2) == episode.work(0.3, "---") == ()


def test_a_result_stays_while_it_is_hidden_and_the_arm_goes_home():
    assert Episode().until_open().work(0.0, "?-?", 8) == ("place", "press", "open")


def test_a_result_that_is_gone_is_undone_alone_and_bars_success_until_it_is_made_again():
    episode = Episode().until_open()
    assert episode.work(0.8, "+--") == ("place", "press")
    assert episode.work(1.0, "---", 3) == ("press",)
    assert not any(reading.succeeded for reading in episode.readings)
    episode.work(1.0, "+--")
    episode.work(1.0, "+-+")
    assert episode.readings[-1].succeeded


def test_a_result_that_the_step_in_hand_removes_by_design_stays_done():
    episode = Episode().until_open()
    assert episode.work(0.85, "--+") == ("place", "press", "open")
    episode.work(1.0, "--+")
    episode.work(1.0, "--+")
    assert episode.readings[-1].succeeded
    assert "subgoal_undone" not in [kind for kind, _ in events(episode.readings)]


def test_what_was_done_out_of_turn_counts_only_after_a_retry_and_a_moment_never():
    episode = Episode()
    episode.work(0.05, "-++", 0.5)
    episode.work(0.2, "--+", 2)
    assert episode.work(0.3, "+-+") == ("place",)
    assert episode.work(0.4, "+++") == ("place", "press")
    episode.tracker.retry()
    assert episode.work(0.45, "+-+", 0.2) == ("place", "press", "open")


def test_a_state_that_is_never_recognised_is_inferred_from_later_work_with_less_confidence():
    episode = Episode()
    assert episode.work(0.3, "???", 2) == ()
    assert episode.work(0.85, "???", 3) == ("place", "press", "open")
    assert max(each.confidence for each in episode.tracker.milestones) <= 0.5


@pytest.mark.parametrize(("ending", "succeeded"), [("+", True), ("-", False), ("~", False)])
def test_a_thing_to_put_back_must_be_seen_where_it_began(ending, succeeded):
    episode = Episode((Subgoal("return", 1.0, "result", radius=0.05),))
    for to, state in ((0.2, "+"), (0.5, "?"), (0.8, "?"), (1.0, "?"), (1.0, ending)):
        episode.work(to, state, 1.2)
    assert episode.readings[-1].succeeded == succeeded


def carrying(confidence=None):
    episode = Episode((COUNTER[0], *(replace(s, confidence=confidence) for s in COUNTER[1:])))
    for to, states in ((0.2, "--"), (0.4, "+-"), (0.5, "++"), (0.6, "-+"), (0.7, "-+")):
        episode.work(to, states)
    assert episode.readings[-1].completed == ("at counter", "lifted")
    return episode


def test_a_drop_undoes_a_lift_without_an_alarm_and_with_it_what_the_carrying_had_removed():
    episode = carrying()
    assert "lifted" not in episode.work(0.72, "--", 0.5)
    assert episode.work(0.72, "--", 0.5) == ()
    assert not any(reading.failing or reading.stalled for reading in episode.readings)


@pytest.mark.parametrize("clear", [Tracker.retry, Tracker.dismiss])
@pytest.mark.parametrize("shown", ["-+", "-?"])
def test_what_is_still_carried_after_a_false_alarm_counts_again_at_once(clear, shown):
    episode = carrying()
    assert episode.work(0.7, shown, anomaly=0.99) == ("at counter",)
    clear(episode.tracker)
    assert episode.work(0.7, shown, 0.1) == ("at counter", "lifted")
    episode.work(1.0, shown, 2)
    assert episode.work(1.0, shown) == ("at counter", "lifted", "placed")


def test_a_hand_that_goes_back_is_not_taken_to_carry_what_cannot_be_seen():
    episode = carrying()
    assert episode.work(0.1, "-?", 2) == ("at counter",)
    assert episode.readings[-1].cause == "regressed"


def test_a_hand_that_has_ended_its_work_without_the_result_carries_nothing():
    episode = carrying()
    episode.work(1.0, "-?", 2, success=0.0)
    assert "lifted" in episode.work(1.0, "-?", 2, success=0.0)
    assert "lifted" not in episode.work(1.0, "-?", 2, success=0.0)


@pytest.mark.parametrize(("then", "left"), [("-+", 2), ("--", 0)])
def test_a_state_that_goes_as_the_next_subgoal_comes_waits_for_it(then, left):
    episode = Episode(COUNTER)
    episode.work(0.2, "--")
    episode.work(0.4, "+-")
    assert episode.work(0.42, "--") == ("at counter",)
    assert len(episode.work(0.42, then, 1.5)) == left


def test_a_robot_that_went_home_for_its_retry_is_soon_not_at_the_counter():
    episode = Episode(COUNTER)
    episode.work(0.2, "--")
    episode.work(0.4, "+-")
    episode.tracker.retry()
    assert episode.work(0.0, "--", 0.5) == ()


def test_a_false_alarm_loses_no_carried_subgoal_whose_state_a_later_step_has_removed():
    steps = Subgoal("grasp", 0.2, "carried", removed_by=1), *COUNTER[1:]
    episode = Episode(steps)
    for to, states in ((0.2, "--"), (0.3, "+-"), (0.4, "--"), (0.5, "-+")):
        episode.work(to, states)
    assert episode.work(0.5, "-+", anomaly=0.99) == ()
    episode.tracker.retry()
    assert episode.work(0.5, "-+", 0.1) == ("grasp", "lifted")


def test_what_a_retry_finds_gone_is_not_done_again_for_a_moment():
    episode = carrying()
    episode.work(0.7, "-+", anomaly=0.99)
    episode.tracker.retry()
    since = len(episode.readings)
    episode.work(0.3, "--")
    assert not any("lifted" in each.completed for each in episode.readings[since:])


@pytest.mark.parametrize(("states", "done"), [("-+", ("at counter", "lifted")), ("--", ())])
def test_a_state_that_came_and_went_unseen_does_not_hold_up_one_that_is_seen(states, done):
    episode = Episode(COUNTER)
    episode.work(0.4, "--", 2.5)
    assert episode.work(0.55, states) == done


def test_a_task_whose_subgoals_are_yet_to_be_found_can_be_followed_and_retried():
    episode = Episode(())
    episode.work(0.5, seconds=3)
    episode.tracker.retry()
    episode.work(1.0, seconds=3)
    assert (episode.work(1.0), episode.readings[-1].succeeded) == ((), True)


def test_a_second_grasp_in_place_lifts_it_again():
    episode = carrying()
    episode.work(0.4, "+-", anomaly=0.99)
    episode.tracker.retry()
    assert episode.work(0.4, "+-") == ("at counter",)
    assert episode.work(0.45, "++", 0.5) == ("at counter", "lifted")


def test_no_subgoal_has_more_confidence_than_its_check_gave_it():
    episode = carrying(confidence=0.4)
    episode.work(1.0, "-+", 2)
    episode.work(1.0, "-+")
    confidences = [each.confidence for each in episode.tracker.milestones]
    assert confidences == pytest.approx([0.9, 0.36, 0.4])


@pytest.mark.parametrize("slowness", [1, 2])
def test_work_that_is_redone_after_a_retry_raises_no_alarm(slowness):
    episode = Episode(checkpoints=(0.2, 0.4, 0.6)).until_open()
    episode.tracker.retry()
    since = len(episode.readings)
    again = [(0.7, "+-+"), (0.0, "+-+"), (0.2, "--+"), (0.35, "+-+"), (0.42, "+++")]
    for to, states in (*again, (0.42, "+-+"), (0.2, "+-+"), (0.6, "+-+"), (0.9, "--+")):
        episode.work(to, states, 0.8 * slowness)
    episode.work(1.0, "--+")
    episode.work(1.0, "--+")
    assert not any(each.failing or each.stalled for each in episode.readings[since:])
    assert episode.readings[-1].succeeded


def test_a_scene_like_a_later_step_after_a_retry_is_no_wrong_order():
    episode = Episode(checkpoints=(0.2, 0.4, 0.6))
    episode.work(0.2, "---")
    episode.tracker.retry()
    episode.progress = 0.85
    episode.work(0.9, "---", 3)
    episode.progress = 0.2
    for to, states in ((0.35, "+--"), (0.42, "++-"), (0.6, "+--"), (0.7, "+-+"), (0.8, "+-+")):
        episode.work(to, states)
    assert not any(each.failing for each in episode.readings)
    assert episode.readings[-1].completed == ("place", "press", "open")


def test_a_robot_that_does_nothing_after_a_retry_still_stalls():
    episode = Episode().until_open()
    episode.tracker.retry()
    episode.work(0.7, "+-+", 9)
    assert episode.readings[-1].stalled


@pytest.mark.parametrize(("kind", "left"), [("held", ()), ("progress", ("lift",))])
def test_a_failure_drops_what_is_held_until_it_is_dismissed(kind, left):
    episode = Episode((Subgoal("lift", 0.1, kind), Subgoal("place", 1.0)))
    assert episode.work(0.8, seconds=5) == ("lift",)
    assert episode.work(0.82, anomaly=0.99) == left
    episode.tracker.dismiss()
    assert episode.work(0.85) == ("lift",)


def test_what_was_dropped_is_held_again_only_once_the_arm_has_gone_back_for_it():
    episode = Episode((Subgoal("lift", 0.6, "held"), Subgoal("place", 1.0)))
    episode.work(0.8, seconds=5)
    episode.work(0.82, anomaly=0.99)
    episode.tracker.retry()
    since = len(episode.readings)
    episode.work(0.82, seconds=2)
    episode.work(0.4)
    assert not any(reading.completed for reading in episode.readings[since:])
    assert episode.work(0.7, seconds=2) == ("lift",)
    assert episode.tracker.milestones[0].confidence <= 0.5


def test_what_is_inferred_to_be_held_counts_again_once_the_work_goes_on_in_place():
    episode = Episode((Subgoal("lift", 0.2, "held"), Subgoal("place", 1.0)))
    episode.work(0.4, seconds=2.5)
    assert episode.work(0.42, anomaly=0.99) == ()
    episode.tracker.retry()
    assert episode.work(0.7, seconds=2) == ("lift",)


def test_a_retry_resumes_in_the_step_that_is_due_whatever_the_arm_had_reached():
    episode = Episode()
    episode.work(0.2, "---")
    episode.work(0.9, "---", 4)
    episode.tracker.retry()
    alike = seeing(0.1, 0.85, sightings=dict.fromkeys(range(3), SIGHTINGS["-"]))
    readings = [episode.tracker.step(alike, t) for t in np.arange(6, 7, 0.1)]
    assert readings[-1].progress < 0.2


@pytest.mark.parametrize(("seconds", "done"), [(1, ()), (4, ("place",))])
def test_what_was_seen_missing_is_inferred_only_after_it_has_long_been_hidden(seconds, done):
    episode = Episode((STEPS[0], STEPS[-1]))
    episode.work(0.5, "-", 3)
    assert episode.work(0.6, "?", seconds) == done


def test_a_carried_subgoal_stays_once_the_next_one_is_done():
    episode = Episode((Subgoal("lifted", 0.2, "carried"), STEPS[2], STEPS[-1]))
    for to, states in ((0.2, "--"), (0.5, "+-"), (0.7, "++")):
        episode.work(to, states, 1.5)
    assert episode.work(0.9, "?+", 5) == ("lifted", "open")


def test_what_is_made_while_an_earlier_result_is_undone_counts_only_in_its_turn():
    episode = Episode((STEPS[0], STEPS[1], STEPS[-1]))
    for to, states in ((0.2, "--"), (0.3, "+-"), (0.35, "--")):
        episode.work(to, states)
    assert episode.work(0.4, "-+") == ()
    assert episode.work(0.45, "++") == ("place",)
