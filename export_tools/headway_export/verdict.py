"""Says plainly whether a robot may be stopped on a new bundle, and what would help it most."""

from typing import NamedTuple

from headway.core.calibration import episodes_needed
from headway.evaluation.metrics import Share, summarise
from headway.runtime.bundle import Calibration
from headway_export.config import CHECKS
from headway_export.validation import ValidationReport

_FAILURES = "Add about ten failed runs, marked in episodes.csv with their onsets, and train again."
_CLICKS = "No object was found. If the task has one, point at it in objects.csv, and train again."


class Verdict(NamedTuple):
    """Whether the bundle's alarms may stop a robot, why, and the one thing to do next."""

    may_stop: bool
    reason: str
    advice: str

    def __str__(self) -> str:
        answer = "A robot may be stopped" if self.may_stop else "Do NOT stop a robot"
        return (
            f"{answer} on this bundle's alarms: {self.reason}.\nWhat would help most: {self.advice}"
        )


def verdict_on(calibration: Calibration, report: ValidationReport) -> Verdict:
    figures, rate = summarise(report.verdicts), calibration.false_alarm_rate
    called, stalls = figures.successes_called, figures.stopped_stalls
    seeing = Share.true(not v.ever_blind for v in report.verdicts if v.truth == "success")
    if _is_poor(seeing):
        return Verdict(
            False,
            f"it went blind in {seeing.of - seeing.hits} of its {seeing.of} demonstrations",
            "Check the camera in those that card.md lists, and record them again.",
        )
    if _is_poor(called):
        return Verdict(
            False,
            f"it called only {called.hits} of {called.of} held-out demonstrations a success",
            "Watch those that card.md lists. If they are good, record more like them, each until "
            "its result lies still in plain view.",
        )
    if _is_poor(stalls):
        return Verdict(
            False,
            f"it noticed a halted robot in only {stalls.hits} of {stalls.of} trials",
            "Leave out or trim the demonstrations that wait for long in mid-task.",
        )
    if not calibration.episodes:
        return Verdict(
            False,
            "its false-alarm rate is not known",
            "Judge the runs in `headway review --serve`, and train again.",
        )
    if rate > CHECKS.highest_rate:
        more = episodes_needed(CHECKS.highest_rate) - calibration.episodes
        return Verdict(
            False,
            f"they may stop {rate:.0%} of the good runs",
            f"Record at least {more} more demonstration(s), which brings that to "
            f"{CHECKS.highest_rate:.0%}."
            if more > 0
            else f"Ask for a --false-alarm-rate of {CHECKS.highest_rate:g} or less.",
        )
    reason = f"it called {called.hits} of {called.of} held-out demonstrations a success"
    reason += f", and about {rate:.0%} of good runs like them will raise a false alarm"
    if not report.sees_the_result:
        reason += ". Do not trust its successes, though"
    elif not figures.failures_found.of:
        reason += ". How many failures it finds is unknown until `headway eval` is run on some"
    if figures.failures_found.of:
        advice = "Run `headway calibrate` on the policy's own successes."
        return Verdict(True, reason, advice if report.sees_the_result else _FAILURES)
    return Verdict(True, reason, _CLICKS if report.lacks_objects else _FAILURES)


def _is_poor(share: Share) -> bool:
    return share.hits < CHECKS.least_share * share.of
