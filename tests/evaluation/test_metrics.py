from dataclasses import replace
from functools import partial

import pytest

from headway.evaluation.controls import Controls
from headway.evaluation.metrics import Case, Verdict, clock, judge, order, summarise
from headway.evaluation.replay import follow
from tests.core.evidence import PROFILE, moving, seeing, timed


@pytest.mark.parametrize(
    ("progress", "expected"),
    [
        ([0, 0.1, 0.9], 1),
        ([3, 2, 1], -1),
        ([1, 1, 1], 0),
        ([1, 3, 2, 4], 0.8),
        ([0, 0, 1, 1], 0.894),
    ],
)
def test_order_is_spearmans_correlation(progress, expected):
    assert order(progress) == pytest.approx(expected, abs=1e-3)


def test_a_clock_is_perfect_in_order_and_fails_the_controls():
    trace = timed(moving(0, 1, 6.1))
    held = [(3.1 + t, seen) for t, seen in timed([seeing(0.5)] * 360)]
    case = Case("a", trace, Controls(trace[:92], held))
    ours, blind = (summarise([judge(case, f)]) for f in (partial(follow, PROFILE), clock(6.0)))
    assert min(ours.order, blind.order) > 0.99
    assert ours.stopped_holds == ours.stopped_stalls == ours.rewound_falls == (1, 1)
    assert blind.stopped_holds == blind.stopped_stalls == blind.rewound_falls == (0, 1)


def test_unknown_is_wrong_blind_is_an_alarm_and_a_passing_success_is_false():
    good = Verdict("", "success", "success", 1.0, 1.0, True, False, None)
    bad = Verdict("", "failure", "failure", 0.0, 0.0, False, False, 0.5, found=True)
    figures = summarise(
        [
            good,
            replace(good, outcome="unknown", ever_blind=True, success_probability=0.0),
            bad,
            replace(bad, ever_succeeded=True, alarm_at=None, found=False),
            replace(bad, outcome="unknown"),
            bad,
        ]
    )
    assert figures.balanced_accuracy == (1 / 2 + 3 / 4) / 2
    assert (figures.false_alarms, figures.false_successes) == ((1, 2), (1, 4))
    assert (figures.failures_found, figures.alarm_time) == ((3, 4), 2.5 / 4)
    assert figures.calibration_error == pytest.approx(1 / 6)
