"""Fitting subgoals to held-out traces, and checking them against their marks."""

from dataclasses import replace

import numpy as np
import pytest

from headway.core.observation import Sighting
from headway.core.profile import Subgoal
from headway_export.calibration.subgoals import Replay, fit_subgoals
from tests.core.evidence import PROFILE, seeing

SUBGOALS = (Subgoal("open", 0.3, "result"), Subgoal("fill", 0.6, "result"), Subgoal("shut", 1.0))
TIMES = (1.8, 3.6, 5.7)


def replay(*spans, marked=True):
    """An episode of 6 s, in which each state is there during its span and gone otherwise."""

    def sighting(t, begins, ends):
        return Sighting(1.0, 0.0) if begins <= t < ends else Sighting(0.0, 1.0)

    trace = [
        (t, seeing(min(t / 6, 1), sightings={n: sighting(t, *s) for n, s in enumerate(spans)}))
        for t in np.arange(0, 6.5, 0.1)
    ]
    marks = [(each.name, t) for each, t in zip(SUBGOALS, TIMES, strict=True)]
    return Replay(trace, TIMES, marks if marked else ())


def fitted(*replays):
    profile, checks = fit_subgoals(replace(PROFILE, subgoals=SUBGOALS), replays)
    return profile.subgoals, checks


def test_a_state_that_a_later_step_takes_away_is_removed_by_design():
    (first, second, _), checks = fitted(*[replay((1.8, 4.5), (3.6, 9))] * 3)
    assert (first.removed_by, second.removed_by) == (2, None)
    assert checks[0].row == ["open", "3 of 3 within 1.0 s", "0.3", "0.3 late", "yes"]


@pytest.mark.parametrize(("early", "confidence"), [(0, 11 / 12), (2, 9 / 12)])
def test_the_confidence_is_the_share_of_the_calls_that_were_not_too_early(early, confidence):
    replays = [replay((1.8, 9), (2.2 if n < early else 3.6, 9)) for n in range(10)]
    assert fitted(*replays)[0][1].confidence == pytest.approx(confidence, abs=1e-3)


def test_a_detector_that_fires_long_before_the_mark_gives_way_to_progress(caplog):
    (_, second, _), checks = fitted(*[replay((1.8, 9), (2.0, 9))] * 5)
    assert (second.kind, checks[1].on_time) == ("held", 5)
    assert "only 0 of 5 held-out demonstrations, so it is inferred" in caplog.text


def test_a_subgoal_that_nothing_gets_right_is_named_and_has_no_confidence(caplog):
    late = replay((1.8, 9), (3.6, 9))._replace(marks=[("fill", 2.0)])
    assert fitted(*[late] * 8)[0][1].confidence == 0.5
    assert "'fill' is on time in only 0 of 8" in caplog.text


def test_a_subgoal_that_no_mark_checks_has_no_confidence():
    subgoals, checks = fitted(replay((1.8, 9), (3.6, 9), marked=False))
    assert ([each.confidence for each in subgoals], checks) == ([0.5, 0.5, None], [])
