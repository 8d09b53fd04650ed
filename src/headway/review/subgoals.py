"""The subgoals that a user names where no monitor does. Each is a column of the sheets."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from headway.core.task_names import task_key
from headway.review.proposals import Marked, propose
from headway.review.sheets import EditError, EpisodeRows, Sheet, check_name
from headway.review.thumbnails import Thumbnails
from headway.sheet.grid import Grid
from headway.sheet.table import REMOVED, SUBGOAL


class Renaming(NamedTuple):
    """A change of a subgoal's name. With no `old` name it is added, and with no `new` removed."""

    episode: int
    """The episode that was open."""
    old: str
    new: str


class Retitling(NamedTuple):
    """A change of a column's title in one sheet. An empty title is no column."""

    old: str
    new: str

    def apply(self, grid: Grid) -> None:
        old, new = self
        taken = new and new.casefold() != old.casefold() and grid.has_column(new)
        lost = old and not (grid.has_column(old) and (new or grid.is_empty(old)))
        if taken or lost:
            raise EditError(f"The subgoals in {grid.path} have changed since. Look at them again.")
        if new:
            grid.rename_column(old or new, new)
        else:
            grid.remove_column(old)


def share_subgoals(sheets: Sequence[Sheet]) -> None:
    """Give each episode without a monitor's subgoals those that its task has in any sheet."""
    tasks = _by_task(rows for sheet in sheets for rows in sheet.rows.values())
    marked = {name.casefold() for task in tasks for rows in task for name in rows.times}
    for task in tasks:
        # Each subgoal's share of the length, in the episode that marks it along with most others.
        shares = {
            name.casefold(): (t / (rows.entry["seconds"] or 1), name)
            for rows in sorted(task, key=lambda rows: len(rows.times))
            for name, t in rows.times.items()
        }
        grids = dict.fromkeys(rows.grid for rows in task)
        titles = (each for grid in grids for each in grid.meanings if each.startswith(SUBGOAL))
        columns = {name.casefold(): name for name in (t.removeprefix(SUBGOAL) for t in titles)}
        # A column without marks keeps its place, and the others take theirs in the order of time.
        in_order = (name for _, name in sorted(shares.values()))
        names = [
            next(in_order) if key in shares else columns[key]
            for key in {**columns, **shares}
            if key in shares or key not in marked
        ]
        for rows in task:
            rows.subgoals = names


def proposed_times(
    number: int, rows: Mapping[int, EpisodeRows], thumbnails: Mapping[int, Thumbnails]
) -> dict[str, float]:
    """One episode's proposals, from each other of its task that has marks and is no failure."""
    task = next((task for task in _by_task(rows.values()) if rows.get(number) in task), [])
    marked = {
        each.entry["id"]: Marked(thumbnails[each.entry["id"]], each.times)
        for each in task
        if not each.has_failed
    }
    return propose(marked.pop(number), marked.values()) if number in marked else {}


def retitling(renaming: Renaming, sheet: Sheet) -> Retitling | None:
    """What the renaming changes in this sheet, if anything."""
    (number, old, new), grid = renaming, sheet.grid
    if rows := sheet.rows.get(number):
        check_name(new)
        if old and old not in rows.subgoals:
            raise EditError(f"There is no subgoal '{old}' any more.")
        if new.casefold() in {name.casefold() for name in rows.subgoals if name != old}:
            raise EditError(f"There is a subgoal '{new}' already. Choose another name.")
    if not old:  # The sheet may have that column for another task.
        return Retitling("", SUBGOAL + new) if rows and not grid.has_column(SUBGOAL + new) else None
    if not grid.has_column(SUBGOAL + old):
        return None
    if new or grid.is_empty(SUBGOAL + old):
        return Retitling(SUBGOAL + old, new and SUBGOAL + new)
    # A person's marks are never deleted, so a removed subgoal's column stays if it holds any.
    titles = (REMOVED + old + f" ({n})" * (n > 1) for n in count(1))
    return Retitling(SUBGOAL + old, next(title for title in titles if not grid.has_column(title)))


def _by_task(episodes: Iterable[EpisodeRows]) -> list[list[EpisodeRows]]:
    """Those without a monitor's subgoals. If only one task is named, it is that of all."""
    tasks: dict[str, list[EpisodeRows]] = {}
    for rows in (each for each in episodes if not each.entry["subgoalNames"]):
        tasks.setdefault(task_key(rows.episode.task or ""), []).append(rows)
    if len(tasks.keys() - {""}) == 1:
        return [[rows for task in tasks.values() for rows in task]]
    return list(tasks.values())
