"""What the HDF5 formats share."""

from pathlib import Path
from typing import Any

from headway.core.reading import Outcome
from headway.recordings.containers import hdf5_attributes
from headway.recordings.episode import Episode
from headway.recordings.formats.arrays import ArrayReader, Arrays


class Hdf5Reader(ArrayReader):
    """An episode whose arrays are an HDF5 file's datasets."""

    @classmethod
    def _whole_file(
        cls, path: Path, about: dict[str, Any], outcome: Outcome | None
    ) -> list[Episode]:
        """A file's one episode, with the rate and the task that its attributes state."""
        source = cls(path, stated_rate=hdf5_attributes.stated_rate(about))
        task = hdf5_attributes.stated_task(about)
        return [Episode(path.name, source, task=task, outcome=outcome)]

    def _check_written(self, arrays: Arrays, camera: str) -> None:
        arrays[camera].refuse_unwritten()
