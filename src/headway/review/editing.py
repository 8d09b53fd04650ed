"""Saves a served review's edits to its sheets, one at a time, and takes them back."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from headway.errors import HeadwayError
from headway.files.shared_file import BusyError, content_of, locked, require_finished
from headway.logs.retention import keep
from headway.recordings.formats.log import Log
from headway.review.clicks import CLICK
from headway.review.report import Review
from headway.review.sheets import Cells, EditError, EpisodeRows, Labels, Sheet, sheet_path
from headway.review.subgoals import Renaming, Retitling, proposed_times, retitling
from headway.runtime.backends.graphs import checksum
from headway.sheet.table import find_sheet

_BOOKKEEPING = ("marked_by", "recording_checksum", "monitor_said")
"""Later edits of a row rely on these cells, so an undo does not empty them."""


class Edit(NamedTuple):
    """One action in the page."""

    id: str
    changes: Mapping[int, Labels]
    """The labels that it sets, by episode."""
    seen: Mapping[int, Labels]
    """What the page showed in those fields."""
    reverts: str = ""
    """The id of the edit that it takes back, if it is an undo or a redo."""
    renaming: Renaming | None = None
    """The subgoal that it adds, renames or removes."""

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Edit":
        changes, seen = ({int(n): own for n, own in sent[k].items()} for k in ("changes", "seen"))
        renaming = Renaming(**sent["renaming"]) if sent.get("renaming") else None
        return cls(str(sent["id"]), changes, seen, sent.get("reverts", ""), renaming)


class _Change(NamedTuple):
    """What an edit does to one sheet: its episodes' cells before and after, and a column."""

    before: Mapping[int, Cells]
    after: Mapping[int, Cells]
    column: Retitling | None


class LiveReview:
    """A review that follows its sheets on disk. The sheets hold all that a person has set."""

    def __init__(self, review: Review) -> None:
        self.review, self.lock = review, Lock()
        self._existed = {sheet_path(each) for each, _ in review.read if each.sheet}
        self._saved: dict[str, dict[Path, _Change]] = {}
        self._follow(review.sheets())

    def refresh(self) -> None:
        contents = (content_of(find_sheet(path)) for path in self.review.paths)
        if self._version(contents) != self.state["version"]:
            with suppress(BusyError):
                self._follow(self._sheets())

    def proposals(self, number: int) -> dict[str, float]:
        """The times proposed for the subgoals that the episode does not mark."""
        thumbnails = {each.entry["id"]: each.thumbnails for _, each in self.review.read}
        return proposed_times(number, self._rows, thumbnails)

    def save(self, edit: Edit) -> None:
        """Apply the edit to the sheets as they are now. If sent again, it skips those it is in."""
        if edit.changes.keys() - self._rows.keys():
            raise ValueError("the review has no such episode")
        if any(field.startswith(CLICK) for labels in edit.changes.values() for field in labels):
            for number, labels in edit.changes.items():
                self.review.clicks.save(number, labels)
            return
        if edit.reverts and not self._saved.get(edit.reverts):
            raise EditError("That edit was not saved by this review, so it cannot be taken back.")
        saved = self._saved.setdefault(edit.id, {})
        with locked(map(find_sheet, self.review.paths)):
            sheets = [sheet for sheet in self._sheets() if sheet.path not in saved]
            # The open episode's sheet checks a new name, which the others must not have yet.
            sheets.sort(key=lambda s: bool(edit.renaming and edit.renaming.episode not in s.rows))
            # Any sheet may refuse the edit, so none is saved until all have taken it.
            for sheet, change in [(sheet, self._apply(edit, sheet)) for sheet in sheets]:
                if change.after or change.column:
                    sheet.grid.save()
                    saved[sheet.path] = change
                    self._existed.add(sheet.path)
                for source in (sheet.rows[number].episode.source for number in change.after):
                    if isinstance(source, Log):
                        keep(source.path)

    def _apply(self, edit: Edit, sheet: Sheet) -> _Change:
        if edit.reverts:
            done = self._saved[edit.reverts].get(sheet.path, _Change({}, {}, None))
            column = done.column and Retitling(done.column.new, done.column.old)
        else:
            column = retitling(edit.renaming, sheet) if edit.renaming else None
        # A column is there before its cells are set, and goes only after they have been emptied.
        if column and column.new:
            column.apply(sheet.grid)
        if edit.reverts:
            after = {n: _restored(sheet.rows[n], done.before[n], done.after[n]) for n in done.after}
        else:
            after = {n: _edited(rows, edit) for n, rows in sheet.rows.items() if n in edit.changes}
        before = {number: sheet.rows[number].cells(list(after[number])) for number in after}
        for number, cells in after.items():
            sheet.rows[number].put(cells)
        if column and not column.new:
            column.apply(sheet.grid)
        return _Change(before, after, column)

    def _sheets(self) -> list[Sheet]:
        for path in self.review.paths:
            require_finished(found := find_sheet(path))
            if found.exists():
                self._existed.add(path)
            elif path in self._existed:
                raise HeadwayError(
                    f"{path} has been moved or deleted. Put it back, or start the review again "
                    "to begin a new one."
                )
        return self.review.sheets()

    def _follow(self, sheets: Sequence[Sheet]) -> None:
        version = self._version(sheet.grid.data for sheet in sheets)
        self.state: dict[str, Any] = self.review.state(sheets) | {"version": version}
        """The last state that could be read. Its `version` is a digest of the files."""
        self._rows = {number: each for sheet in sheets for number, each in sheet.rows.items()}

    def _version(self, sheets: Iterable[bytes | None]) -> str:
        contents = (*sheets, *self.review.clicks.contents())
        digests = ("none" if each is None else checksum(each) for each in contents)
        return checksum("".join(digests).encode())[:16]


def _edited(rows: EpisodeRows, edit: Edit) -> Cells:
    number, now = rows.entry["id"], rows.labels
    new, seen = edit.changes[number], edit.seen.get(number, {})
    if any(now.get(field, "") not in (seen[field], new[field], "") for field in seen):
        raise EditError(f"{rows.episode.name} has just been changed elsewhere. Look at it again.")
    return rows.cells_for(new, edit.renaming.new if edit.renaming else "")


def _restored(rows: EpisodeRows, before: Cells, after: Cells) -> Cells:
    now = rows.cells(list(after))
    if any(now[each] != after[each] for each in now if each not in _BOOKKEEPING):
        raise EditError(
            f"{rows.episode.name} has been changed elsewhere since that edit, so it stays as it "
            "is. Set it as you want it."
        )
    return {each: cell for each, cell in before.items() if cell or each not in _BOOKKEEPING}
