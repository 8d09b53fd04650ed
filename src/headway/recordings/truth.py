"""What counts as true of an episode. Every command asks here.

A monitor's own verdict is never evidence that a monitor is right. Training may learn from it, but
no figure and no false-alarm rate rests on it.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from headway.core.reading import Outcome
from headway.errors import HeadwayError
from headway.recordings.config import RECORDING
from headway.recordings.episode import Episode
from headway.recordings.formats.log import ROUNDING, Log, Recovery

log = logging.getLogger(__name__)

JUDGE_THEM = "Judge them in `headway review --serve`, or write their outcomes in episodes.csv."


def persons_outcome(episode: Episode) -> Outcome | None:
    """The outcome that overrules any monitor. To mark an onset is to call the episode a failure."""
    confirmed = episode.labelled_by == "monitor" and episode.onset is not None
    return episode.outcome if confirmed or episode.labelled_by == "person" else None


def is_monitors_word(episode: Episode) -> bool:
    """Whether it is a success or a failure only because a monitor said so."""
    called = episode.labelled_by == "monitor" and episode.outcome != "unknown"
    return called and persons_outcome(episode) is None


def true_outcome(episode: Episode) -> Outcome | None:
    """The outcome that a person, a data set or a labelling model gave, if any did."""
    return None if is_monitors_word(episode) else episode.outcome


def has_false_alarm(episode: Episode) -> bool:
    """Whether it is a success in which a person dismissed an alarm, whoever gave its outcome.

    That is enough to learn from, and to widen the limits for, though not for a figure.
    """
    return episode.outcome == "success" and bool(episode.false_alarms)


def is_confirmed(episode: Episode) -> bool:
    """Whether it is known to be a success or a failure, well enough to learn from."""
    return has_false_alarm(episode) or true_outcome(episode) in ("success", "failure")


def marks_of(episode: Episode) -> tuple[tuple[str, float], ...]:
    """The subgoal times that count as true, which a monitor's own do not."""
    return () if episode.marked_by == "monitor" else episode.subgoals


def was_retried(episode: Episode) -> bool:
    """Whether it is a success that needed a retry, or a recovery from an alarm."""
    return _first_recovery(episode) is not None


def first_attempt(episode: Episode) -> Episode:
    """A success up to any retry, after which the robot's way home would look like a failure."""
    recovery = _first_recovery(episode)
    return replace(episode, end=recovery.t + 2 * ROUNDING) if recovery else episode


def dismissed_alarms(alarms: Sequence[float], false_alarms: Sequence[float]) -> set[float]:
    """Which of the alarms' times a person dismissed: for each dismissal, the nearest."""
    nearest = ((min(alarms, key=lambda a: abs(a - t)), t) for t in false_alarms if alarms)
    return {alarm for alarm, t in nearest if abs(alarm - t) <= RECORDING.same_alarm}


def judgeable(episodes: Sequence[Episode], *, for_limits: bool = False) -> list[Episode]:
    """The episodes that a figure or a rate may rest on. One with no outcome is a success.

    `for_limits` adds every success that is known to have a false alarm.
    """
    known = _without_unknown(episodes)
    kept = [e for e in known if not is_monitors_word(e) or (for_limits and has_false_alarm(e))]
    if not known:
        raise HeadwayError("Every outcome is unknown. Mark successes and failures in episodes.csv.")
    if all(map(is_monitors_word, known)):
        raise HeadwayError(
            f"The outcomes of all {len(known)} episode(s), such as {known[0].source.path}, are a "
            f"monitor's own, and so cannot test a monitor. {JUDGE_THEM}"
        )
    _warn(
        _without(known, kept),
        f"Leaving out %d episode(s) whose outcome is a monitor's own, such as %s. {JUDGE_THEM}",
    )
    # An alarm that was acted on is true unless a person says otherwise.
    retried = [each for each in kept if was_retried(each) and not _was_falsely_alarmed(each)]
    _warn(
        retried,
        "Leaving out %d success(es) that needed a recovery or a retry, such as %s. "
        "Where the alarm was false, mark it so in `headway review --serve`.",
    )
    if len(retried) == len(kept):
        raise HeadwayError("Each episode of known outcome needed a retry. Give clean runs too.")
    return _without(kept, retried)


def learnable(episodes: Sequence[Episode]) -> list[Episode]:
    """The episodes to train on. One with no outcome is taken for a success."""
    known = _without_unknown(episodes)
    if any(each.outcome for each in episodes):
        warn_of_no_outcome(known)
    return without_retried(known)


def without_retried(episodes: Sequence[Episode]) -> list[Episode]:
    """A success that went wrong first would teach that going wrong is normal."""
    retried = [each for each in episodes if was_retried(each)]
    _warn(retried, "Leaving out %d success(es) that needed a recovery or a retry, such as %s.")
    return _without(episodes, retried)


def warn_of_no_outcome(episodes: Sequence[Episode]) -> None:
    unlabelled = [each for each in episodes if each.outcome is None]
    _warn(unlabelled, "%d episode(s) have no outcome, such as %s, and so count as successes.")


def _first_recovery(episode: Episode) -> Recovery | None:
    if not isinstance(episode.source, Log) or episode.outcome in ("failure", "unknown"):
        return None
    since = episode.start or -inf  # A row that begins at a retry is the new attempt alone.
    return next((each for each in episode.source.recoveries if since < each.t < episode.end), None)


def _was_falsely_alarmed(episode: Episode) -> bool:
    """Whether a person has marked the alarm that led to its first recovery as false."""
    source, recovery = episode.source, _first_recovery(episode)
    if not (isinstance(source, Log) and recovery and recovery.alarm is not None):
        return False
    alarm = source.clock(recovery.alarm) - source.clock(episode.start)
    return bool(dismissed_alarms([alarm], episode.false_alarms))


def _without_unknown(episodes: Sequence[Episode]) -> list[Episode]:
    unknown = [each for each in episodes if each.outcome == "unknown"]
    _warn(unknown, "Leaving out %d episode(s) whose outcome is unknown, such as %s.")
    return _without(episodes, unknown)


def _without(episodes: Sequence[Episode], others: Sequence[Episode]) -> list[Episode]:
    left_out = set(map(id, others))
    return [each for each in episodes if id(each) not in left_out]


def _warn(episodes: Sequence[Episode], message: str) -> None:
    if episodes:
        log.warning(message, len(episodes), episodes[0].name)
