"""What the robot's and the object's masks decide: an object left behind, and another displaced."""

from dataclasses import replace

import numpy as np
import pytest

from headway.core.calibration import fit_scales
from headway.core.camera import Camera, peak_place
from headway.core.observation import Masks, PatchDistances
from headway.core.tracker import Tracker
from headway.evaluation.replay import follow
from tests.core.evidence import PROFILE, moving, seeing, timed

CAMERAS = (Camera("front"),)
WATCHING = replace(
    PROFILE, scales={**PROFILE.scales, "left_behind": (0.15,), "displaced_object": (0.08,)}
)
MUG, BOTTLE, HOME = (12, 3), (12, 12), (1, 8)


def blob(at, height=1.0):
    values = np.zeros((1, 16, 16), np.float32)
    if at:
        values[0, at[0] - 1 : at[0] + 1, at[1] - 1 : at[1] + 1] = height
    return values


def scene(hand, mug=MUG, others=(BOTTLE,), familiar=1.0):
    robot, thing = blob(hand), blob(mug, familiar)
    standing = 0.3 * np.max([blob(each) for each in (hand, mug, *others)], axis=0)
    return {
        "masks": Masks(robot, thing, mug and peak_place(thing, CAMERAS)),
        "distances": PatchDistances(CAMERAS, np.True_, 0 * robot, None, standing),
    }


def reaching(rate=30, **more):
    far, near = scene(HOME, **more), scene((10, 3), **more)
    return moving(0, 0.2, 1, rate, **far) + moving(0.2, 0.4, 1, rate, **near)


def first_alarm(frames, rate=30, profile=WATCHING):
    readings = follow(profile, timed(frames, rate))
    return next((each for each in readings if each.failing or each.stalled), None)


def cell(place):
    return pytest.approx((16 * place.y, 16 * place.x), abs=1.6)


@pytest.mark.parametrize("rate", [5, 10, 30])
def test_a_hand_that_leaves_without_the_object_is_a_failure_at_the_object(rate):
    alarm = first_alarm(reaching(rate) + moving(0.4, 0.6, 1, rate, **scene((5, 8))), rate)
    assert (alarm.cause, alarm.t) == ("unexpected_scene", pytest.approx(2.3, abs=0.15))
    assert cell(alarm.place) == MUG


@pytest.mark.parametrize("mug", [(7, 8), None])
@pytest.mark.parametrize("familiar", [1.0, 0.05])
def test_an_object_that_goes_with_the_hand_is_no_failure_seen_or_not(mug, familiar):
    carrying = moving(0.4, 0.7, 2, **scene((5, 8), mug, familiar=familiar))
    assert first_alarm(reaching(familiar=familiar) + carrying) is None


def test_the_object_may_be_left_at_the_stage_where_the_demonstrations_leave_it():
    def letting_go(at):
        held, left = scene((5, 8), (7, 8)), scene(HOME, (12, 8))
        return reaching() + moving(0.4, at, 1, **held) + moving(at, 0.9, 2, **left)

    scales = fit_scales(WATCHING, [[timed(letting_go(at))] for at in (0.76, 0.8, 0.84)]).scales
    fitted = replace(WATCHING, scales={**WATCHING.scales, "left_behind": scales["left_behind"]})
    assert first_alarm(letting_go(0.82), profile=fitted) is None
    assert first_alarm(letting_go(0.45), profile=fitted).t < 3.5


def test_a_hand_may_leave_the_object_at_its_goal_before_the_success_is_plain():
    leaving = moving(0.4, 0.6, 1, goal_state=0.9, **scene((5, 8)))
    assert first_alarm(reaching() + leaving) is None


def test_another_thing_that_leaves_its_place_is_a_failure_there():
    alarm = first_alarm(reaching() + moving(0.4, 0.6, 1, **scene((5, 8), (7, 8), [(14, 9)])))
    assert (alarm.cause, alarm.t) == ("unexpected_scene", pytest.approx(2.3, abs=0.15))
    assert cell(alarm.place) == BOTTLE


def test_a_thing_that_only_fades_a_little_has_not_left():
    blurred = scene((10, 3))
    blurred["distances"].to_background[...] *= 0.7
    assert first_alarm(reaching() + moving(0.4, 0.6, 1, **blurred)) is None


def test_what_leaves_before_the_work_begins_or_arrives_later_is_no_failure():
    operator = moving(0, 0.01, 0.7, **scene(HOME, others=[BOTTLE, (6, 14)]))
    put_down = moving(0.4, 0.6, 1, **scene((10, 3), others=[BOTTLE, (14, 7)]))
    assert first_alarm(operator + reaching() + put_down) is None


def test_a_retry_takes_the_scene_as_it_now_is():
    tracker, clock = Tracker(WATCHING), iter(np.arange(1000) / 30)
    knocked = scene((5, 8), others=[])
    for seen in reaching() + moving(0.4, 0.5, 1, **knocked):
        reading = tracker.step(seen, next(clock))
    assert reading.failing
    tracker.retry()
    assert not any(tracker.step(s, next(clock)).failing for s in moving(0.3, 0.8, 8, **knocked))


def test_a_stall_points_at_the_object():
    alarm = first_alarm(reaching() + [seeing(0.4, **scene((10, 3)))] * 90)
    assert (alarm.cause, cell(alarm.place)) == ("no_headway", MUG)
    assert [event.place for event in alarm.events] == [alarm.place]


def test_the_object_may_hide_another_thing_and_look_like_the_table():
    placed = scene(HOME, BOTTLE, [])
    placed["distances"].to_background[blob(BOTTLE) > 0] = 0
    assert first_alarm(reaching() + moving(0.4, 0.6, 1, goal_state=1.0, **placed)) is None


@pytest.mark.parametrize(
    ("at", "others", "profile", "alarmed"),
    [
        (BOTTLE, [BOTTLE], WATCHING, False),
        (BOTTLE, [BOTTLE], PROFILE, True),
        ((4, 13), [BOTTLE, (4, 13)], WATCHING, True),
        (MUG, [BOTTLE], WATCHING, True),
    ],
)
def test_an_unfamiliar_patch_counts_if_it_has_changed_or_may_be_the_object(
    at, others, profile, alarmed
):
    later = scene((8, 3), others=others)
    later["distances"] = replace(later["distances"], to_stage=blob(at, 0.2))
    alarm = first_alarm(reaching() + moving(0.4, 0.6, 1, **later), profile=profile)
    assert (alarm and cell(alarm.place) == at) == (alarmed or None)
