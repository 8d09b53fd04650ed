"""Which episodes count as corrections. This module needs no torch."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from headway.errors import HeadwayError
from headway.evaluation.replay import match_cameras
from headway.recordings.episode import Episode
from headway.recordings.truth import (
    has_false_alarm,
    is_monitors_word,
    true_outcome,
    without_retried,
)
from headway.runtime.bundle import Bundle
from headway_export.data.episode_stats import episode_stats
from headway_export.refining.training_set import TrainingSet

log = logging.getLogger(__name__)


def corrected(episodes: Sequence[Episode], data: Sequence[Path]) -> list[Episode]:
    """The episodes whose outcome a person gave or confirmed. A monitor's own teach it nothing."""
    chosen = without_retried([episode for episode in episodes if _is_confirmed(episode)])
    if not chosen:
        raise HeadwayError(
            f"{' and '.join(map(str, data))} has no corrected episode. Set outcomes in "
            "`headway review --serve`, or write them in episodes.csv."
        )
    if unsure := [e.name for e in episodes if e.false_alarms and not _is_confirmed(e)]:
        log.warning(
            "Leaving out %d episode(s) with a dismissed alarm but no sure outcome, such as %s. "
            "Set their outcomes too.",
            *(len(unsure), unsure[0]),
        )
    return chosen


def warn_of_withdrawn(episodes: Sequence[Episode], old: Bundle, known: TrainingSet) -> None:
    """Name the episodes that the bundle has learned under an outcome that no longer stands."""
    learned = {each.name: each.fingerprint for each in known.episodes.values()}
    promised = bool(old.calibration.episodes)  # Or it was trained on a monitor's outcomes.

    def is_learned(episode: Episode) -> bool:
        cameras = match_cameras(episode, old.camera_names)
        return episode_stats(episode, cameras).fingerprint == learned[episode.name]

    for each in episodes:
        withdrawn = each.outcome == "unknown" or (promised and is_monitors_word(each))
        if withdrawn and each.name in learned and not _is_confirmed(each):
            with suppress(HeadwayError):
                if is_learned(each):
                    log.warning(
                        "%s has learned %s, whose outcome you have since taken back, and cannot "
                        "forget it. To do without it, refine the bundle from before.",
                        *(old.folder, each.name),
                    )


def _is_confirmed(episode: Episode) -> bool:
    return has_false_alarm(episode) or true_outcome(episode) in ("success", "failure")
