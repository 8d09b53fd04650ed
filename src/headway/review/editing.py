"""Saves a served review's edits to its sheets, one at a time, and takes them back."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple

from headway.errors import HeadwayError
from headway.files.shared_file import BusyError, content_of, locked, require_finished
from headway.logs.retention import keep
from headway.recordings.formats.log import Log
from headway.review.report import Review
from headway.review.sheets import Cells, EditError, EpisodeRows, Labels, Sheet, sheet_path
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


class _Change(NamedTuple):
    before: Cells
    after: Cells


class LiveReview:
    """A review that follows its sheets on disk. The sheets hold all that a person has set."""

    def __init__(self, review: Review) -> None:
        self.review, self.lock = review, Lock()
        self._existed = {sheet_path(each) for each, _ in review.read if each.sheet}
        self._saved: dict[str, dict[int, _Change]] = {}
        self.state = self._state_of(review.sheets())
        """The last state that could be read. Its `version` is a digest of the sheets."""

    def refresh(self) -> None:
        if _version(content_of(find_sheet(p)) for p in self.review.paths) != self.state["version"]:
            with suppress(BusyError):
                self.state = self._state_of(self._sheets())

    def save(self, edit: Edit) -> None:
        """Apply the edit to the sheets as they are now. One that is sent twice is saved once."""
        with locked(map(find_sheet, self.review.paths)):
            sheets, saved = self._sheets(), self._saved.setdefault(edit.id, {})
            rows = {number: each for sheet in sheets for number, each in sheet.rows.items()}
            changes = {}
            for number in edit.changes.keys() - saved.keys():
                cells = self._cells(edit, number, rows[number])
                changes[number] = _Change(rows[number].cells(list(cells)), cells)
                rows[number].put(cells)
            for path, sheet in zip(self.review.paths, sheets, strict=True):
                if own := changes.keys() & sheet.rows.keys():
                    sheet.grid.save()
                    self._existed.add(path)
                    saved |= {number: changes[number] for number in own}
                    for source in (rows[number].episode.source for number in own):
                        if isinstance(source, Log):
                            keep(source.path)

    def _cells(self, edit: Edit, number: int, rows: EpisodeRows) -> Cells:
        if not edit.reverts:
            now, new = rows.labels, edit.changes[number]
            seen = edit.seen.get(number, {})
            if any(now.get(field, "") not in (seen[field], new[field], "") for field in seen):
                raise EditError(
                    f"{rows.episode.name} has just been changed elsewhere. Look at it again."
                )
            return rows.cells_for(new)
        if (change := self._saved.get(edit.reverts, {}).get(number)) is None:
            raise EditError("That edit was not saved by this review, so it cannot be taken back.")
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

    def _state_of(self, sheets: Sequence[Sheet]) -> dict[str, Any]:
        return self.review.state(sheets) | {"version": _version(s.grid.data for s in sheets)}


def _version(contents: Iterable[bytes | None]) -> str:
    digests = ("none" if each is None else checksum(each) for each in contents)
    return checksum("".join(digests).encode())[:16]
