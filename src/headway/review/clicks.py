"""A review's objects.csv: the points that the page shows, and the rows that a click sets."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.shared_file import content_of, locked, require_finished
from headway.files.table import title_key
from headway.recordings import clicks
from headway.recordings.clicks import COLUMNS, Click
from headway.recordings.episode import Episode
from headway.review.entries import Entry
from headway.review.sheets import EditError, Labels, check_name, folder_of
from headway.sheet.grid import Grid
from headway.sheet.table import find_sheet

CLICK = "click:"
_SHARE = r"(0\.\d{3}|1\.000)"
_FIELD = re.compile(rf"{CLICK}(\d{{1,6}}\.\d{{3}}) {_SHARE} {_SHARE} (\d{{1,2}}) (.+)", re.DOTALL)
"""A point as a label's field: its time, x, y, its camera's number in the video, and its name."""


class ClickFiles:
    """The objects.csv beside each reviewed episode, where training looks for it."""

    def __init__(self, members: Sequence[tuple[Episode, Entry]], fps: float | None) -> None:
        self._members = {entry["id"]: (episode, entry) for episode, entry in members}
        self._paths = {n: folder_of(e) / clicks.NAME for n, (e, _) in self._members.items()}
        self._fps = fps
        self._beside = cache(clicks.episodes_beside)

    def contents(self) -> Iterator[bytes | None]:
        """Each file's bytes. One that cannot be read must not keep outcomes from being saved."""
        for path in dict.fromkeys(self._paths.values()):
            try:
                yield content_of(find_sheet(path))
            except HeadwayError as error:
                yield ascii(error).encode()

    def labels(self) -> dict[int, tuple[Labels, str]]:
        """Each episode's points, and what is wrong with its file, if anything."""
        found: dict[tuple[Path, str], list[Click]] = {}
        problems = dict.fromkeys(self._paths.values(), "")
        for path in problems:
            try:
                for click in self._read(path)[1]:
                    found.setdefault(_identity(click.episode), []).append(click)
            except HeadwayError as error:
                problems[path] = str(error)
        result: dict[int, tuple[Labels, str]] = {}
        for number, (episode, entry) in self._members.items():
            fields = filter(None, (_field(c, entry) for c in found.get(_identity(episode), ())))
            result[number] = dict.fromkeys(fields, "yes"), problems[self._paths[number]]
        return result

    def save(self, number: int, changes: Labels) -> None:
        """Add the points that are set, and remove those that are not. Other rows stay."""
        (episode, entry), path = self._members[number], self._paths[number]
        with locked([find_sheet(path)]):
            require_finished(find_sheet(path))
            try:
                grid, found = self._read(path)
            except HeadwayError as error:
                raise EditError(str(error)) from error
            own = [each for each in found if _identity(each.episode) == _identity(episode)]
            for field, value in changes.items():
                same = [each for each in own if _field(each, entry) == field]
                if value and not same:
                    grid.add_row(self._cells(number, field, own))
                for click in () if value else same:
                    _remove(grid, click.line)
            grid.save()

    def _read(self, path: Path) -> tuple[Grid, list[Click]]:
        grid = Grid(path, clicks.read_table, title_key, COLUMNS)
        if not grid.table.rows:
            return grid, []
        try:
            return grid, clicks.parse(grid.path, grid.table, self._beside(path, self._fps))
        except HeadwayError:
            self._beside.cache_clear()  # A row may name a recording that has come since.
            return grid, clicks.parse(grid.path, grid.table, self._beside(path, self._fps))

    def _cells(self, number: int, field: str, own: Sequence[Click]) -> dict[str, str]:
        (episode, entry), path = self._members[number], self._paths[number]
        if not (match := _FIELD.fullmatch(field)) or int(match[4]) >= len(entry["cameras"]):
            raise ValueError(f"'{field}' is no point")
        t, x, y, camera, name = match.groups()
        check_name(name)
        # Training outlines a thing in one frame of an episode, and ignores its other points.
        for other in (each for each in own if abs(each.t - float(t)) > 1e-3):
            if _field(other, entry).split(" ", 3)[3:] == [f"{camera} {name}"]:
                raise EditError(
                    f"'{name}' is pointed at in the frame at {other.t:.1f} s. Add points there, "
                    "or remove that one first."
                )
        try:
            beside = self._beside(path, self._fps)
        except HeadwayError as error:
            raise EditError(f"Training could not read {path}. {error}") from error
        listed = next((e.name for e in beside if _identity(e) == _identity(episode)), "")
        if not listed or listed != listed.encode(errors="replace").decode().strip():
            raise EditError(
                f"{path} cannot name {episode.name}. Point in another episode, or give this "
                "recording a plain name in a folder of recordings."
            )
        cells = dict(zip(COLUMNS, (name, listed, t, x, y), strict=True))
        several = len(episode.source.cameras) > 1
        return cells | {"camera": entry["cameras"][int(camera)]["recorded"] if several else ""}


def _identity(episode: Episode) -> tuple[Path, str]:
    """The same for an episode, whether its file or its folder was named."""
    path = episode.source.path
    return path.resolve(), episode.name.removeprefix(f"{path.name}/")


def _field(click: Click, entry: Entry) -> str:
    """The point's field, or nothing if the video does not show its camera."""
    try:
        camera = click.camera_among([each["recorded"] for each in entry["cameras"]])
    except HeadwayError:
        return ""
    place = f"{click.t:.3f} {click.x:.3f} {click.y:.3f}"
    return f"{CLICK}{place} {camera} {click.name}" if entry["cameras"] else ""


def _remove(grid: Grid, line: int) -> None:
    """A row that holds more than its point, such as a note, stays as a comment."""
    cells = zip(grid.meanings, dict(grid.table.rows)[line], strict=False)
    if any(cell for meaning, cell in cells if meaning not in (*COLUMNS, "camera")):
        grid.comment_out(line)
    else:
        grid.remove_row(line)
