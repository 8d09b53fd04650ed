"""Which episodes count as corrections. This module needs no torch."""

import logging
from collections.abc import Sequence
from pathlib import Path

from headway.errors import HeadwayError
from headway.recordings.episode import Episode
from headway.recordings.truth import true_outcome, without_retried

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


def _is_confirmed(episode: Episode) -> bool:
    """A dismissed alarm is enough to learn from the monitor's success, though for no figure."""
    dismissed = episode.outcome == "success" and bool(episode.false_alarms)
    return dismissed or true_outcome(episode) in ("success", "failure")
