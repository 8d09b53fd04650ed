"""Rendered episodes, kept on disk with their truth."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.suite.cache import digest
from headway.outputs import staged
from headway.sim.recording import film
from headway.sim.referee import Truth
from headway.sim.take import Take


@dataclass(frozen=True)
class Film:
    folder: Path
    take: Take

    @property
    def video(self) -> Path:
        return self.folder / f"{self.take.task}-{self.take.seed}-{digest(self.take)}.mp4"

    @property
    def truth(self) -> Truth:
        return Truth(**self._notes["truth"])

    @property
    def as_meant(self) -> bool:
        """Physics can spoil a demonstration, or let a faulty episode succeed."""
        truth = self.truth
        return (
            truth.onset is not None and not truth.succeeded if self.take.fault else truth.succeeded
        )

    def shoot(self) -> None:
        notes = self.video.with_suffix(".json")
        if not notes.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            states, truth = film(self.video, self.take)
            joints = [state.joints.round(4).tolist() for state in states]
            with staged(notes) as path:
                path.write_text(json.dumps({"truth": asdict(truth), "joints": joints}))

    @cached_property
    def _notes(self) -> Any:
        return json.loads(self.video.with_suffix(".json").read_text())
