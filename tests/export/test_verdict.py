from dataclasses import replace

import pytest

from headway.evaluation.metrics import Share, Verdict
from headway.runtime.bundle import Calibration
from headway_export.validation import ValidationReport
from headway_export.verdict import verdict_on

GOOD = Verdict("take", "success", "success", 1.0, 1.0, True, False, None, False, 0, True, 1)
CALIBRATION = Calibration(0.05, 0.05, 13, cross_validated=True)


def verdict(calibration=CALIBRATION, spoilt=0, lacks_objects=False, fooled=0, **change):
    verdicts = [replace(GOOD, **change)] * spoilt + [GOOD] * (13 - spoilt)
    report = ValidationReport(verdicts, verdicts, [], Share(fooled, 13), {}, lacks_objects)
    return verdict_on(calibration, report)


def test_a_good_bundle_may_stop_a_robot_and_is_still_told_what_would_help():
    assert str(verdict()).startswith("A robot may be stopped")
    assert "failed runs" in verdict(spoilt=1, outcome="failure").advice
    assert "objects.csv" in verdict(lacks_objects=True).advice


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"outcome": "failure"}, "only 8 of 13"),
        ({"ever_blind": True}, "blind in 5 of its 13"),
        ({"stopped_stalled": False}, "halted robot in only 8 of 13"),
    ],
)
def test_a_bundle_that_follows_too_few_of_its_demonstrations_may_not(change, words):
    said = str(verdict(spoilt=5, **change))
    assert said.startswith("Do NOT stop a robot")
    assert words in said


@pytest.mark.parametrize(
    ("calibration", "advice"),
    [
        (Calibration(0.25, 0.05, 3, cross_validated=True), "at least 6 more"),
        (Calibration(0.3, 0.3, 13, cross_validated=True), "--false-alarm-rate of 0.1"),
        (Calibration(0.07, 0.05, 0, cross_validated=True), "Judge the runs"),
    ],
)
def test_nor_may_one_whose_false_alarm_rate_is_high_or_unknown(calibration, advice):
    said = verdict(calibration)
    assert (said.may_stop, advice in said.advice) == (False, True)


@pytest.mark.parametrize("fooled", [0, 13])
def test_successes_are_not_to_be_trusted_if_they_need_no_result(fooled):
    said = verdict(spoilt=3, truth="failure", outcome="failure", fooled=fooled)
    assert ("Do not trust its successes" in said.reason) == bool(fooled)
    assert ("headway calibrate" in said.advice) != bool(fooled)
