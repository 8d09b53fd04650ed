"""A bundle's false-alarm rate: which episodes count towards it, and how it is stated."""

import logging
import re
from pathlib import Path

from headway.core.alarms.setback import Setback
from headway.core.alarms.signals import signals_of, stall_limits
from headway.core.calibration import episodes_needed, supported_rate
from headway.core.config import CALIBRATION
from headway.errors import HeadwayError
from headway.runtime.bundle import Bundle, Calibration, setup_folder

log = logging.getLogger(__name__)

_HEADING = "## Alarms\n"


def require_enough(count: int, where: str, fewest: int = CALIBRATION.fewest_episodes) -> None:
    if count < fewest:
        raise HeadwayError(
            f"{where} has only {count} usable successful episode(s). Give at least "
            f"{fewest}; {episodes_needed(0.05)} support a false-alarm rate of 5%."
        )


def supported_calibration(rate: float, episodes: int, *, cross_validated: bool) -> Calibration:
    """The rate asked for or, with a warning, the strictest that so many episodes support."""
    supported = supported_rate(rate, episodes)
    if supported > rate:
        log.warning(
            "%d episodes support a false-alarm rate of %s, not %s, which takes %d.",
            *(episodes, _percent(supported), _percent(rate), episodes_needed(rate)),
        )
    return Calibration(supported, rate, episodes, cross_validated)


def rate_in_words(bundle: Bundle) -> str:
    calibration = bundle.calibration
    rate, count = _percent(calibration.false_alarm_rate), calibration.episodes
    if not count:
        return (
            "No false-alarm rate is promised, because a monitor gave some of the outcomes, and may "
            "have called the falsely alarmed runs failures. Judge some runs in `headway review`, "
            "and give them to `headway calibrate`."
        )
    if calibration.model_labelled:
        return (
            f"The false-alarm rate is estimated at {rate} of successful episodes, by "
            f"cross-validation on {count}, of which {calibration.model_labelled} are "
            "model-labelled. It is higher if hard successes are not among them. `headway "
            "calibrate` on successes that you have judged guarantees a rate."
        )
    if calibration.cross_validated:
        return (
            f"The false-alarm rate is about {rate} of successful episodes, by cross-validation "
            f"on {count}. `headway calibrate` on {episodes_needed(calibration.requested_rate)} "
            f"fresh successes guarantees {_percent(calibration.requested_rate)}."
        )
    return (
        f"The false-alarm rate is at most {rate} of successful episodes, for as long as they "
        f"resemble the {count} that it was calibrated on."
    )


def limits_in_words(bundle: Bundle) -> str:
    waits = stall_limits(bundle.profile)
    [setback] = (each for each in signals_of(bundle.profile) if isinstance(each, Setback))
    wait = " to ".join(dict.fromkeys(f"{seconds:.1f}" for seconds in (min(waits), max(waits))))
    return (
        f"A stall is {wait} s without headway. A failure is a loss of "
        f"{setback.limit(0):.2f} in progress, or something out of place for its stage."
    )


def card_section(bundle: Bundle) -> str:
    others = "".join(
        f"\nNone of this holds at the table or viewpoint of `{setup_folder(Path(), number)}`. "
        "Read the card there.\n"
        for number in range(1, len(bundle.setups))
    )
    return f"{_HEADING}\n{limits_in_words(bundle)}\n\n{rate_in_words(bundle)}\n{others}"


def with_card_section(card: str, bundle: Bundle) -> str:
    """The card with a new section on alarms, and the rest as the user may have edited it."""
    section = card_section(bundle) + "\n"
    new, found = re.subn(rf"(?ms)^{_HEADING}.*?(?=^## |\Z)", lambda _: section, card, count=1)
    return new if found else f"{card}\n{section}"


def _percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
