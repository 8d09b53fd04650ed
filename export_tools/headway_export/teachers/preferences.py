"""The user's own comparisons, from a file."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath

from headway.errors import HeadwayError
from headway.files.table import find_table, read_seconds, title_key
from headway_export.teachers.contract import Clip, Goal, Moment, Opinion, Preference, Teacher

log = logging.getLogger(__name__)

SIDES = ("better", "worse")


class Preferences(Teacher):
    """The teacher that reads comparisons of episodes or moments from a CSV file."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def heeds_text(self, goal: Goal) -> bool:
        return False

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:
        self._all = read_preferences(self._file, {clip.episode: clip.t[-1] for clip in clips})

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        return Opinion(preferences=[p for p in self._all if p.better.episode == clip.episode])


def read_preferences(path: Path, lengths: Mapping[str, float]) -> list[Preference]:
    """Read the file's comparisons. `lengths` has the seconds of each episode that may be named."""
    table = find_table(path, lambda cells: set(SIDES) <= set(map(title_key, cells)))
    if table is None:
        raise HeadwayError(
            f"{path} has no header row that Headway knows. Save it as CSV, "
            "with the columns better and worse."
        )
    names = {PurePath(name).stem.casefold(): name for name in lengths}
    names |= {name.casefold(): name for name in lengths} | {name: name for name in lengths}
    preferences, unknown = [], []

    def moment(place: str, row: dict[str, str], side: str) -> Moment | None:
        if not (cell := row.get(side)):
            raise HeadwayError(f"{place} has no {side} episode. Name one, or remove the row.")
        if not (name := names.get(cell) or names.get(cell.casefold())):
            unknown.append(cell)
            return None
        t = read_seconds(place, row[f"{side}_t"]) if row.get(f"{side}_t") else None
        if t is not None and t > 1.1 * lengths[name] + 1:
            raise HeadwayError(
                f"{place}: {name} lasts {lengths[name]:.1f} s, not {t:g}. Give times in seconds."
            )
        return Moment(name, t)

    named = [row for row in table.comments if row[1][0].casefold() in names]
    titles, rows = table.titles, sorted(table.rows + named)
    for key in map(title_key, titles):
        if key.startswith(SIDES) and key.removesuffix("_t") not in SIDES:
            raise HeadwayError(f"{path} has the column {key}. Name times better_t and worse_t.")
    for line, cells in rows:
        place, row = f"{path}, line {line}", dict(zip(map(title_key, titles), cells, strict=False))
        better, worse = (moment(place, row, side) for side in SIDES)
        if better and worse:
            if (better.t is None) != (worse.t is None) or better == worse:
                raise HeadwayError(
                    f"{place} compares unlike things, or one with itself. Name two episodes, "
                    "and give a time for both or for neither."
                )
            preferences.append(Preference(better, worse))
    if not preferences:
        raise HeadwayError(
            f"{path} compares none of these episodes. Name them as `headway score` does, "
            f"such as {next(iter(lengths))}."
        )
    if unknown:
        log.warning(
            "Skipping rows of %s, which name %d other episode(s), such as %s.",
            path,
            len(set(unknown)),
            unknown[0],
        )
    return preferences
