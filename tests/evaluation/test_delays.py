"""Failures found, and how long after their onsets."""

import json
import shutil
from math import inf

import pytest

from headway.core.reading import Reading
from headway.evaluation.metrics import basic_verdict, summarise
from headway.evaluation.report import LABELS, as_json, rows
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS


def verdict(alarmed, onset, truth="failure", flag="failing"):
    """Six seconds at 10 Hz, with an alarm on the frames numbered in `alarmed`."""
    readings = [Reading(n / 10, **{flag: n in alarmed}) for n in range(61)]
    return basic_verdict("a", truth, readings, onset)


@pytest.mark.parametrize("flag", ["failing", "stalled"])
@pytest.mark.parametrize(
    ("alarmed", "found", "delay", "early"),
    [
        ([], False, inf, False),
        ([30, 31], True, 0.8, False),
        ([60], True, 3.8, False),
        ([17], True, 0, False),
        ([16], False, inf, False),
        ([12], False, inf, False),
        ([11], False, inf, True),
        ([5, 40], True, 1.8, True),
        (range(61), True, 0, True),
    ],
)
def test_an_alarm_counts_from_just_before_the_onset(alarmed, flag, found, delay, early):
    got = verdict(alarmed, 2.2, flag=flag)
    assert (got.found, got.delay, got.early_alarm) == (found, pytest.approx(delay), early)


def test_with_no_onset_any_alarm_finds_a_failure():
    verdicts = [verdict([1], None), verdict([], None), verdict([1], 3, "success")]
    assert [each.found for each in verdicts] == [True, False, False]
    figures = summarise(verdicts)
    assert (figures.failures_found, figures.early_alarms) == ((1, 2), (0, 0))
    assert figures.median_delay is None
    assert not any("onset" in label for label, _ in rows(verdicts))


def test_blindness_finds_nothing():
    assert not verdict(range(61), 0, flag="blind").found


def test_a_miss_is_an_infinite_delay():
    verdicts = [verdict([1], 3), verdict([5], 0), verdict([40], 3), verdict([1], None)]
    figures = summarise(verdicts)
    assert (figures.failures_found, figures.early_alarms) == ((3, 4), (1, 3))
    assert figures.median_delay == 1
    assert [LABELS["median_delay"], "1.000", "missed"] in rows(verdicts, verdicts[:2])
    report = json.loads(json.dumps(as_json(verdicts[:2]), allow_nan=False))
    assert report["median_delay"] is None
    assert [each["delay"] for each in report["verdicts"]] == [None, 0.5]


@pytest.mark.slow
def test_eval_takes_onsets_from_the_sheet_and_warns_of_one_past_the_end(headway, tmp_path):
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(DEMO_CLIPS / "stall.mp4", tmp_path / name)
    (tmp_path / "episodes.csv").write_text("episode,outcome,onset\na,failure,0.5\nb,failure,90")
    code, out, err = headway("eval", DEMO_BUNDLE, tmp_path, "--json")
    report = json.loads(out)
    assert code == 0
    assert "line 3: the onset, 90 s, is past the end of b.mp4" in err
    assert report["failures_found"] == report["early_alarms"] == {"count": 1, "of": 2}
    assert report["verdicts"][0]["delay"] >= 0
    assert report["clock"]["median_delay"] is None
