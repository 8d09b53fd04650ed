"""Reads objects.csv, in which a user points at the task's objects and at the robot."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.files.table import (
    Table,
    find_table,
    fold_cell,
    read_seconds,
    title_key,
    unescape_formula,
)
from headway.recordings.episode import Episode
from headway.sheet.names import keys_of, name_key
from headway.sheet.table import find_sheet

NAME, ROBOT = "objects.csv", "robot"
COLUMNS = ("object", "episode", "time", "x", "y")


class Click(NamedTuple):
    """A point on a thing, in one frame of one episode."""

    place: str
    """The file and the line, for messages."""
    name: str
    episode: Episode
    t: float
    x: float
    y: float
    """`x` and `y` are shares of the whole image's width and height, from its top left."""
    camera: str
    line: int = 0

    def camera_among(self, cameras: Sequence[str]) -> int:
        """The index of its camera, which it names in whole or in part. Unnamed, it is the first."""
        if not self.camera:
            return 0
        matches = [n for n, name in enumerate(cameras) if self.camera.lower() in name.lower()]
        if self.camera not in cameras and len(matches) != 1:
            raise HeadwayError(
                f"{self.place}: '{self.camera}' is not one of the cameras to train on. "
                f"Write one of {', '.join(cameras)}."
            )
        return cameras.index(self.camera) if self.camera in cameras else matches[0]


def read_clicks(episodes: Sequence[Episode], fps: float | None = None) -> list[Click]:
    """The clicks beside these episodes. Any episode of their task serves, chosen or not."""
    paths, tasks = {each.source.path for each in episodes}, set(map(_task, episodes))
    folders = {path.parent for path in paths} | {path for path in paths if path.is_dir()}
    files = (find_sheet(folder / NAME) for folder in sorted(folders))
    tables = ((file, read_table(file)) for file in files if file.is_file())
    clicks = [c for file, table in tables for c in parse(file, table, episodes_beside(file, fps))]
    return [each for each in clicks if _task(each.episode) in tasks]


def _task(episode: Episode) -> str:
    return task_key(episode.task or "")


def episodes_beside(path: Path, fps: float | None) -> list[Episode]:
    """The episodes that the file may name. A log's times are those that the review shows."""
    from headway.recordings.discovery import find_episodes  # The node runs without its libraries.

    return find_episodes([path.parent], real_time=True, fps=fps)


def read_table(path: Path) -> Table:
    table = find_table(path, lambda cells: set(COLUMNS) <= set(map(title_key, cells)))
    if table is None:
        raise HeadwayError(
            f"{path} has no header row with all the columns {','.join(COLUMNS)}. Correct it."
        )
    return table


def parse(path: Path, table: Table, beside: Sequence[Episode]) -> list[Click]:
    clicks = []
    for line, cells in table.rows:
        place = f"{path}, line {line}"
        row = dict(zip(map(title_key, table.titles), map(unescape_formula, cells), strict=False))
        if any(cells[len(table.titles) :]):
            raise HeadwayError(f"{place} has more cells than the header. Write decimals as 0.5.")
        if missing := [column for column in COLUMNS if not row.get(column)]:
            raise HeadwayError(f"{place} has nothing under {missing[0]}. Fill it in.")
        name = ROBOT if fold_cell(row["object"]) == ROBOT else row["object"]
        episode, t = _episode(place, row["episode"], beside), read_seconds(place, row["time"])
        x, y = (_share(place, row[axis]) for axis in "xy")
        clicks.append(Click(place, name, episode, t, x, y, row.get("camera", ""), line))
    return clicks


def _episode(place: str, written: str, episodes: Sequence[Episode]) -> Episode:
    exact = [each for each in episodes if each.name == written]
    found = exact or [each for each in episodes if name_key(written) in keys_of(each.name)]
    if len(found) != 1:
        raise HeadwayError(
            f"{place}: '{written}' is not one of the episodes beside it. Write a name that "
            "`headway inspect` lists for that folder, or remove the row."
        )
    return found[0]


def _share(place: str, cell: str) -> float:
    text = fold_cell(cell).replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise HeadwayError(
            f"{place}: '{cell:.40}' is no share of the image. Write 0 to 1: pixels divided by "
            "the image's width for x, and by its height for y."
        )
    return share
