"""What hindsight finds in a recording: the reset after a success, or several attempts."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from headway.core.config import SCENE
from headway.core.estimation.scene import Scene
from headway.core.reading import Reading
from headway.evaluation.config import ATTEMPTS
from headway.recordings.episode import Episode
from headway.recordings.truth import is_monitors_word, was_retried
from headway.session.automatic import BEGUN, SUCCESS_FOR

log = logging.getLogger(__name__)


class Hindsight(NamedTuple):
    """Why a recording's last frame does not give its outcome. By default, it does."""

    reset_at: float | None = None
    """When its success ends and the reset begins."""
    attempts: tuple[float, ...] = ()
    """When each attempt begins, if there are several and one succeeds."""


class AttemptFinder:
    """An attempt ends when, after an alarm or a success, the scene is a start again."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._ready_at = self._worked = self._last = self._held = 0.0
        self._decided = self._succeeded = self._at_start = False
        self._success_end: float | None = None

    def add(self, reading: Reading, scene: Scene) -> None:
        dt, self._last = reading.t - self._last, reading.t
        self._at_start = scene.at_start
        self._succeeded |= reading.succeeded
        self._held = self._held + dt if reading.succeeded else 0.0
        if self._held >= SUCCESS_FOR:
            rests = scene.still_for >= ATTEMPTS.rest
            if rests or self._success_end is None:
                self._success_end = reading.t
        if self._worked < ATTEMPTS.work:
            if scene.at_start and self._starts:  # A start looks like one for a while yet.
                self._ready_at = max(self._ready_at, reading.t - 2 * ATTEMPTS.work)
            self._worked += dt * (scene.visible and scene.stage >= BEGUN)
            self._starts += [self._ready_at] * (self._worked >= ATTEMPTS.work)
        elif self._decided and scene.ready and not reading.succeeded:
            self._worked, self._decided, self._ready_at = 0.0, False, reading.t - SCENE.ready_after
        else:
            self._decided |= reading.succeeded or reading.failing or reading.stalled

    @property
    def found(self) -> Hindsight:
        """A result that falls apart leaves no start behind, or did not last."""
        if len(self._starts) > 1:
            return Hindsight(attempts=tuple(self._starts) * self._succeeded)
        return Hindsight(self._success_end if self._at_start and not self._held else None)


def is_whole(episode: Episode) -> bool:
    """Whether it is known to be one attempt to its end: a retried one, or a labelled failure."""
    return was_retried(episode) or (episode.outcome == "failure" and not is_monitors_word(episode))


def warn_of_hindsight(runs: Iterable[tuple[Episode, Hindsight]]) -> None:
    resets = []
    for episode, (reset_at, attempts) in runs:
        resets += [] if reset_at is None else [(episode.name, reset_at)]
        if attempts:
            log.warning(
                "%s holds %d attempts, which begin at about %s s, so it has no one outcome. Give "
                "each a row with its start and end in episodes.csv.",
                *(episode.name, len(attempts), ", ".join(f"{t:.1f}" for t in attempts)),
            )
    if resets:
        log.warning(
            "%d episode(s) end with a reset of the scene, such as %s from %.1f s. Each is judged "
            "up to its reset. If a result fell apart by itself, mark that episode as a failure.",
            *(len(resets), *resets[0]),
        )
