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
from headway.review.subgoals import Renaming, Retitling, proposed_times, retitlings
from headway.runtime.backends.graphs import checksum
from headway.sheet.table import find_sheet

_BOOKKEEPING = ("marked_by", "recording_checksum", "monitor_said")
"""Later edits of a row rely on these cells, so an undo does not empty them."""
_NOT_OURS = "That edit was not saved by this review, so it cannot be taken back."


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


class _Change(NamedTuple):
    before: Cells
    after: Cells


class LiveReview:
    """A review that follows its sheets on disk. The sheets hold all that a person has set."""

    def __init__(self, review: Review) -> None:
        self.review, self.lock = review, Lock()
        self._existed = {sheet_path(each) for each, _ in review.read if each.sheet}
        self._saved: dict[str, dict[int, _Change]] = {}
        self._retitled: dict[str, dict[Path, Retitling]] = {}
        self._follow(review.sheets())

    def refresh(self) -> None:
        if (
            self._version(content_of(find_sheet(p)) for p in self.review.paths)
            != self.state["version"]
        ):
            with suppress(BusyError):
                self._follow(self._sheets())

    def proposals(self, number: int) -> dict[str, float]:
        """The times proposed for the subgoals that the episode does not mark."""
        thumbnails = {each.entry["id"]: each.thumbnails for _, each in self.review.read}
        return proposed_times(number, self._rows, thumbnails)

    def save(self, edit: Edit) -> None:
        """Apply the edit to the sheets as they are now. One that is sent twice is saved once."""
        if any(field.startswith(CLICK) for labels in edit.changes.values() for field in labels):
            for number, labels in edit.changes.items():
                self.review.clicks.save(number, labels)
            return
        with locked(map(find_sheet, self.review.paths)):
            self._save_sheets(edit, dict(zip(self.review.paths, self._sheets(), strict=True)))

    def _save_sheets(self, edit: Edit, sheets: Mapping[Path, Sheet]) -> None:
        saved, retitled = (
            self._saved.setdefault(edit.id, {}),
            self._retitled.setdefault(edit.id, {}),
        )
        rows = {number: each for sheet in sheets.values() for number, each in sheet.rows.items()}
        columns = self._retitlings(edit, {p: s for p, s in sheets.items() if p not in retitled})
        # A column is there before its cells are set, and goes only after they have been emptied.
        for path in (path for path, each in columns.items() if each.new):
            columns[path].apply(sheets[path].grid)
        changes = {}
        for number in edit.changes.keys() - saved.keys():
            cells = self._cells(edit, number, rows[number])
            changes[number] = _Change(rows[number].cells(list(cells)), cells)
            rows[number].put(cells)
        for path in (path for path, each in columns.items() if not each.new):
            columns[path].apply(sheets[path].grid)
        for path, sheet in sheets.items():
            if (own := changes.keys() & sheet.rows.keys()) or path in columns:
                sheet.grid.save()
                self._existed.add(path)
                saved |= {number: changes[number] for number in own}
                retitled |= {path: columns[path]} if path in columns else {}
                for source in (rows[number].episode.source for number in own):
                    if isinstance(source, Log):
                        keep(source.path)

    def _retitlings(self, edit: Edit, sheets: Mapping[Path, Sheet]) -> dict[Path, Retitling]:
        if not edit.renaming:
            return {}
        if not edit.reverts:
            return retitlings(edit.renaming, sheets, begun=bool(self._retitled[edit.id]))
        if not (done := self._retitled.get(edit.reverts)):
            raise EditError(_NOT_OURS)
        return {path: Retitling(new, old) for path, (old, new) in done.items() if path in sheets}

    def _cells(self, edit: Edit, number: int, rows: EpisodeRows) -> Cells:
        if not edit.reverts:
            now, new = rows.labels, edit.changes[number]
            seen = edit.seen.get(number, {})
            if any(now.get(field, "") not in (seen[field], new[field], "") for field in seen):
                raise EditError(
                    f"{rows.episode.name} has just been changed elsewhere. Look at it again."
                )
            return rows.cells_for(new, edit.renaming.new if edit.renaming else "")
        if (change := self._saved.get(edit.reverts, {}).get(number)) is None:
            raise EditError(_NOT_OURS)
        now = rows.cells(list(change.after))
        if any(now[each] != change.after[each] for each in now if each not in _BOOKKEEPING):
            raise EditError(
                f"{rows.episode.name} has been changed elsewhere since that edit, so it stays as "
                "it is. Set it as you want it."
            )
        return {
            each: cell for each, cell in change.before.items() if cell or each not in _BOOKKEEPING
        }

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
