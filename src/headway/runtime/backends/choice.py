"""Chooses a back end, and falls back or reopens it after an error."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from math import inf, isfinite

import numpy as np

from headway.core.arrays import Views
from headway.errors import BackendError, MissingBackendError
from headway.runtime.backends.graphs import Graphs
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.backends.registry import auto_choices, open_network

log = logging.getLogger(__name__)

RETRY_AFTER = 5.0
"""The seconds between tries to reopen a back end, as each try holds up the frames."""


class Backend(Network):
    """The network on the back end in use.

    After an error, `auto` goes on with its next choice, and a named back end is opened again.
    """

    other_setups: Sequence["Backend"] = ()

    def __init__(self, wanted: str, graphs: Graphs) -> None:
        self._choices = auto_choices() if wanted == "auto" else (wanted,)
        self._graphs = graphs
        self._network: Network | None = None
        self._refusals: dict[str, str] = {}
        self._retry_at = inf
        self._failed: str | None = None
        self._cause = ""
        self.name = wanted
        if not self._open(self._choices, at_start=True):
            raise BackendError(f"Cannot run {graphs.folder}. {self.reason}")

    @property
    def reason(self) -> str:
        """Why this back end runs, or none does."""
        refusals = " ".join(f"Not {name}: {why}" for name, why in self._refusals.items())
        return refusals or (
            "It was asked for." if len(self._choices) == 1 else "It is the fastest."
        )

    @property
    def error(self) -> str | None:
        if self._failed not in self._refusals:
            return None
        # What stops it from opening again is often a mere result of the first error.
        causes = dict.fromkeys((self._cause, self._refusals[self._failed]))
        return f"The back end {self._failed} is out of use. {' On reopening: '.join(causes)}"

    def warm_up(self, views: Views) -> None:
        """Run the network once. An error here is the bundle's, so no other back end is tried."""
        assert self._network is not None
        self._network(views)

    def __call__(self, views: Views) -> NetworkOutput:
        if self._network is None and time.monotonic() >= self._retry_at:
            self._reopen(self._choices)
        while self._network is not None:
            try:
                return _finite(self._network(views))
            except BackendError as error:
                log.error("The back end %s failed. %s", self.name, str(error))
                self._release()
                self._failed, self._cause = self.name, f"It failed while running. {error}"
                self._refusals[self.name] = self._cause
                self._reopen(self._choices[self._choices.index(self.name) + 1 :])
        raise BackendError(self.reason)

    def batch(self, frames: Sequence[Views]) -> list[NetworkOutput]:
        """After an error, the frames go one at a time, which reports it and falls back."""
        if self._network is not None and len(frames) > 1:
            with suppress(BackendError):
                return [_finite(output) for output in self._network.batch(frames)]
        return super().batch(frames)

    def close(self) -> None:
        for each in (self, *self.other_setups):
            each._release()

    def _release(self) -> None:
        if self._network is not None:
            self._network.close()
        self._network, self._retry_at = None, inf

    def _reopen(self, choices: Sequence[str]) -> None:
        if self._open(choices, at_start=False):
            log.warning("The network now runs on %s.", self.name)
        self._retry_at = time.monotonic() + RETRY_AFTER

    def _open(self, choices: Sequence[str], *, at_start: bool) -> bool:
        for name in choices:
            try:
                self._network = open_network(name, self._graphs, may_build=at_start)
            except BackendError as error:
                self._refusals[name] = str(error)
                if at_start and name != choices[-1] and not isinstance(error, MissingBackendError):
                    log.warning("Passing over the back end %s. %s", name, str(error))
            else:
                self.name = name
                self._refusals.pop(name, None)
                return True
        return False


def _finite(output: NetworkOutput) -> NetworkOutput:
    """A GPU can give NaN without an error, and one would spoil the belief for good."""
    if not isfinite(sum(float(np.sum(each)) for each in output if each is not None)):
        raise BackendError("Its output is not a number. Check it with `headway doctor`.")
    return output
