import json

import pytest

from headway.evaluation.comparison.summary import compare, summarise
from headway.evaluation.comparison.trial import Trial

SUCCESS, FAILURE, BLIND = Trial("success"), Trial("failure"), Trial("unknown")


def test_every_trial_counts_and_a_persons_outcome_stands():
    found = summarise(
        [
            Trial("success", progress=1, seconds=4),
            Trial("success", "failure", progress=1, seconds=1, subgoal="place"),
            Trial("failure", valid_start=False, progress=0.1, subgoal="grasp", cause="no_headway"),
            Trial("unknown", "success", progress=0.3, seconds=8),
            BLIND,
        ]
    )
    counts = "episodes", "successes", "failures", "unknown", "invalid_starts", "by_person"
    assert [found[key] for key in counts] == [5, 2, 2, 1, 1, 2]
    assert (found["rate"], found["mean_progress"], found["time_to_success"]) == (0.4, 0.7, 6)
    assert found["failures_by"] == [
        {"subgoal": "place", "cause": "no_alarm", "count": 1},
        {"subgoal": "grasp", "cause": "no_headway", "count": 1},
    ]


def audit(right, invented):
    agreed, disputed = (Trial("success", label, audited=True) for label in ("success", "failure"))
    return [agreed] * right + [disputed] * invented


def test_only_a_random_sample_corrects_the_episodes_that_nobody_judged():
    audited = summarise(audit(5, 5) + [SUCCESS] * 30 + [BLIND] * 10)
    assert (audited["successes"], audited["rate"]) == (35, pytest.approx(20 / 50))
    assert audited["audit"] == {"judged": 10, "wrong": 5, "corrected": True}
    picked = summarise([Trial("success", "failure")] * 10 + [SUCCESS] * 30)
    assert (picked["rate"], picked["audit"]["corrected"]) == (0.75, False)
    assert summarise(audit(2, 2) + [SUCCESS] * 6)["rate"] == 0.8


def test_an_audit_of_most_episodes_leaves_little_doubt_about_the_monitor():
    low, high = summarise(audit(45, 45) + [SUCCESS] * 10)["interval"]
    assert (low, high) == pytest.approx((0.393, 0.607), abs=0.002)  # 0.398 to 0.602 with no doubt.


def test_episodes_that_the_bundle_learned_from_do_not_vouch_for_it():
    learned = [Trial("success", "success", audited=True, trained_on=True)] * 10
    found = summarise(learned + [SUCCESS] * 30)
    assert (found["audit"]["corrected"], found["audited_but_trained_on"]) == (False, 10)
    assert summarise(learned + audit(5, 5) + [SUCCESS] * 20)["rate"] == pytest.approx(25 / 40)


def test_an_audit_never_contradicts_what_a_person_saw():
    everything = summarise(audit(5, 5) + [Trial("success", "success")] * 10)
    plain = summarise([SUCCESS] * 15 + [FAILURE] * 5)
    assert everything["rate"] == plain["rate"]
    assert everything["interval"] == pytest.approx(plain["interval"])
    assert summarise(audit(0, 5) + [FAILURE] * 20)["rate"] == 0


def test_pairs_are_in_natural_order_and_corrected_for_their_number():
    trials = [SUCCESS] * 6 + [FAILURE] * 12
    found = compare(trials, ["step10"] * 6 + ["step9"] * 6 + [""] * 6)
    assert [group["name"] for group in found["groups"]] == ["(none)", "step9", "step10"]
    alike, _, apart = json.loads(json.dumps(found, allow_nan=False))["pairs"]
    assert (alike["p"], alike["significant"], alike["more_trials"]) == (1, False, None)
    assert apart == {
        "names": ["step9", "step10"],
        "difference": -1,
        "p": pytest.approx(3 * 2 / 924),
        "p_uncorrected": pytest.approx(2 / 924),
        "significant": True,
        "more_trials": 0,
    }
    assert compare(trials, ["one"] * 18)["pairs"] == []
