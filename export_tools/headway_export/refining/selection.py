"""Which episodes `refine` reads. This module needs no torch."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from headway.errors import HeadwayError
from headway.evaluation.replay import match_cameras
from headway.recordings.episode import Episode
from headway.recordings.truth import is_confirmed, is_monitors_word, without_retried
from headway.runtime.bundle import Bundle
from headway_export.data.episode_stats import episode_stats
from headway_export.training_set import TrainingSet

log = logging.getLogger(__name__)


def learnable_runs(episodes: Sequence[Episode], data: Sequence[Path]) -> list[Episode]:
    """All but those that a person has called unknown, and their successes that needed a retry."""
    chosen = without_retried([each for each in episodes if is_confirmed(each)])
    chosen += [each for each in episodes if not (is_confirmed(each) or _is_given_as_unknown(each))]
    if not chosen:
        raise HeadwayError(
            f"{' and '.join(map(str, data))} has no run to learn from: each is marked as unknown, "
            "or needed a retry. Give other runs, or set outcomes in `headway review --serve`."
        )
    return chosen


def warn_of_withdrawn(episodes: Sequence[Episode], old: Bundle, known: TrainingSet) -> None:
    """Name the episodes that the bundle has learned under an outcome that no longer stands."""
    learned = {
        each.name: each.fingerprint for each in known.episodes.values() if not each.model_labelled
    }
    promised = bool(old.calibration.episodes)  # Or it was trained on a monitor's outcomes.

    def is_learned(episode: Episode) -> bool:
        cameras = match_cameras(episode, old.camera_names)
        return episode_stats(episode, cameras).fingerprint == learned[episode.name]

    for each in episodes:
        withdrawn = _is_given_as_unknown(each) or (promised and is_monitors_word(each))
        if withdrawn and each.name in learned and not is_confirmed(each):
            with suppress(HeadwayError):
                if is_learned(each):
                    log.warning(
                        "%s has learned %s, whose outcome you have since taken back, and cannot "
                        "forget it. To do without it, refine the bundle from before.",
                        *(old.folder, each.name),
                    )


def _is_given_as_unknown(episode: Episode) -> bool:
    """By a person or a data set, or by a log that has only a part of its episode."""
    return episode.outcome == "unknown" and episode.labelled_by != "monitor"
