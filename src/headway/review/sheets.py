"""A review's episodes.csv: the labels that the page shows, and the cells that an edit sets."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from headway.core.status import ALARMS
from headway.errors import HeadwayError
from headway.recordings import truth
from headway.recordings.episode import Episode
from headway.recordings.formats.log import Log
from headway.recordings.formats.registry import reader_for
from headway.recordings.labels import is_for_another, relabel, whole_name
from headway.review.config import REVIEW
from headway.review.entries import Entry
from headway.sheet.grid import Grid
from headway.sheet.rows import SheetRow, parse_rows
from headway.sheet.table import NAME, SUBGOAL

Labels = Mapping[str, str]
"""What a person has set, by field: outcome, onset, audit_sample, subgoal:NAME, false_alarm:TIME."""
Cells = Mapping[str, str]
"""Cells of one row, by the meaning of their column."""
FALSE_ALARM, NOT_REACHED = "false_alarm:", "n/a"
_TIME = r"\d{1,6}(\.\d{1,2})?"
_VALUES = {
    "outcome": "success|failure|unknown",
    "onset": _TIME,
    "audit_sample": "yes",
    f"{FALSE_ALARM}{_TIME}": "yes",
    f"{SUBGOAL}.+": f"{NOT_REACHED}|{_TIME}",
}
"""What the page may set in each field, besides nothing."""


class EditError(HeadwayError):
    """An edit that can never be saved."""


def check_name(name: str) -> None:
    """A subgoal's or an object's name must come back from its file as it was typed."""
    if not (name.isprintable() and name == name.strip() and len(name) <= REVIEW.longest_name):
        raise EditError(f"Give a name of up to {REVIEW.longest_name} characters, in plain text.")


def sheet_path(episode: Episode) -> Path:
    """The episodes.csv that labels the episode, or else the place where one would."""
    if episode.sheet:
        return episode.sheet.parent.resolve() / episode.sheet.name
    return folder_of(episode) / NAME


def folder_of(episode: Episode) -> Path:
    """The data set that holds the episode, or else the folder of its recording."""
    source = episode.source.path
    home = source if source.is_dir() and reader_for(source, dataset=True) else source.parent
    return home.resolve()


class Sheet:
    """One episodes.csv as it is now, with a row for each reviewed episode that it labels."""

    def __init__(self, path: Path, members: Sequence[tuple[Episode, Entry]]) -> None:
        self.path, self.grid = path, (grid := Grid(path))
        parsed = parse_rows(grid.path, grid.table)
        labelled = relabel([episode for episode, _ in members], parsed)
        self.rows = {
            entry["id"]: EpisodeRows(grid, episode, own, entry)
            for (episode, own), (_, entry) in zip(labelled, members, strict=True)
        }
        # The column tells this sheet from the older ones, whose times may be the monitor's.
        grid.column("marked_by")
        if any(entry["checksum"] for _, entry in members):  # Now, and not between two subgoals.
            grid.column("recording_checksum")
        for row in (each for each in parsed if each.monitors_marks):
            grid.put(row.row[1], {"marked_by": "monitor"})


class EpisodeRows:
    """An episode as the sheet labels it now. It has one row, unless the user has written more."""

    def __init__(
        self, grid: Grid, episode: Episode, own: list[SheetRow] | None, entry: Entry
    ) -> None:
        self.grid, self.episode, self._own, self.entry = grid, episode, own or [], entry
        self._lines = [each.row[1] for each in self._own]
        inside = episode.source.path.resolve() in grid.path.parents
        name = episode.name if inside else whole_name(episode)
        if own == [] and name == name.encode(errors="replace").decode().strip():
            title = "file" if {"file", "episode"} & set(grid.meanings) == {"file"} else "episode"
            self._lines = [grid.add_row({title: name})]
        self._replaced = any(is_for_another(each, episode) for each in self._own)
        for line in self._lines:
            if _is_open_to_monitor(episode) and not self._replaced:
                grid.put(line, self._monitors_cells)
            if entry["tag"] and not grid.cell(line, "tag"):
                grid.put(line, {"tag": entry["tag"]})
        unreached = [n for row in self._own if not self._replaced for n in row.unreached]
        times = () if episode.marked_by == "monitor" else episode.subgoals
        self._written = dict.fromkeys(unreached, NOT_REACHED) | {n: f"{t:.2f}" for n, t in times}
        self.subgoals: Sequence[str] = entry["subgoalNames"]
        """Its task's subgoals, in order. Where no monitor names any, the user's are set here."""
        self._alarms = {e["t"]: e["kind"] for e in entry["events"] if e["kind"] in ALARMS}

    @property
    def times(self) -> dict[str, float]:
        """The time of each subgoal that is marked as done."""
        marks = {field.removeprefix(SUBGOAL): mark for field, mark in self._marks.items()}
        return {name: float(mark) for name, mark in marks.items() if mark != NOT_REACHED}

    @property
    def has_failed(self) -> bool:
        """Whether anyone has said that it is no success, so that it need not have every subgoal."""
        return truth.true_outcome(self.episode) == "failure" or (
            truth.persons_outcome(self.episode) == "unknown"
        )

    @property
    def _fields(self) -> dict[str, str]:
        """Each subgoal's field by its folded name, in order. Its first spelling counts."""
        fields: dict[str, str] = {}
        for name in (*self.subgoals, *dict(self.episode.subgoals), *self._written):
            fields.setdefault(name.casefold(), SUBGOAL + name)
        return fields

    @property
    def _marks(self) -> dict[str, str]:
        fields = self._fields
        return {fields[name.casefold()]: mark for name, mark in self._written.items()}

    @property
    def labels(self) -> Labels:
        episode = self.episode
        labels = self._marks | {
            "outcome": truth.persons_outcome(episode) or "",
            "onset": "" if episode.onset is None else f"{episode.onset:.2f}",
            "audit_sample": "yes" * episode.audited,
        }
        for t in episode.false_alarms:
            # One that this bundle does not raise is kept all the same.
            raised = truth.dismissed_alarms(list(self._alarms), [t])
            labels[f"{FALSE_ALARM}{min(raised, default=t):.2f}"] = "yes"
        return {field: value for field, value in labels.items() if value}

    def as_json(self) -> dict[str, Any]:
        """The part of the episode's entry that the sheet decides."""
        episode, recorded = self.episode, dict((self.episode.unlabelled or self.episode).subgoals)
        own = () if self.entry["subgoalNames"] else self.subgoals
        return {
            "label": None if _is_false_start(episode) else episode.outcome,
            "labelledBy": episode.labelled_by,
            "ignored": self._ignored(),
            "subgoals": list(self.subgoals),
            "renamable": [name for name in own if name not in recorded],
            "written": list(episode.columns.values()),
        }

    def cells(self, meanings: Sequence[str]) -> dict[str, str]:
        self._require_row()
        return {meaning: self.grid.cell(self._lines[0], meaning) for meaning in meanings}

    def put(self, cells: Cells) -> None:
        self._require_row()
        for meaning in cells:
            if self.grid.meanings.count(meaning) > 1:
                raise HeadwayError(f"{self.grid.path} has two {meaning} columns. Remove one.")
        for line in self._lines:
            self.grid.put(line, cells)

    def cells_for(self, changes: Labels, new: str = "") -> Cells:
        """The cells that give the episode these labels, and keep its others.

        They may mark a `new` subgoal, which takes its place among the others by its time.
        """
        self.subgoals = [*self.subgoals, new] if new else self.subgoals
        for field, value in changes.items():
            allowed = next((v for f, v in _VALUES.items() if re.fullmatch(f, field)), None)
            if not (allowed and re.fullmatch(f"({allowed})?", value)):
                raise ValueError(f"'{value}' under '{field}'")
        labels = {field: value for field, value in {**self.labels, **changes}.items() if value}
        self._check_times(labels, changes, new)
        checksum = self.entry["checksum"]
        cells = {"recording_checksum": checksum} if checksum else {}
        if self._replaced:
            emptied = ("outcome", "labelled_by", "onset", "false_alarms", "audit_sample")
            cells |= dict.fromkeys((*emptied, *self._subgoal_columns), "") | self._monitors_cells
        if "outcome" in changes:
            cells |= self._outcome_cells(changes["outcome"])
        cells |= {field: changes[field] for field in ("onset", "audit_sample") if field in changes}
        if any(field.startswith(FALSE_ALARM) for field in changes):
            cells["false_alarms"] = self._false_alarms_cell(labels)
        if any(field.startswith(SUBGOAL) for field in changes):
            marks = {field: mark for field, mark in labels.items() if field.startswith(SUBGOAL)}
            for column in self._subgoal_columns:  # An empty one shows that a mark is missing.
                self.grid.column(column)
            cells |= dict.fromkeys(self._subgoal_columns, "") | marks | {"marked_by": "person"}
        return cells

    @property
    def _subgoal_columns(self) -> list[str]:
        """Those of its own subgoals, and any that hold times which are not a person's."""
        columns = list(self._fields.values())
        if self._replaced or any(each.monitors_marks for each in self._own):
            titles = (each for each in self.grid.meanings if each.startswith(SUBGOAL))
            columns += [t for t in titles if t[len(SUBGOAL) :].casefold() not in self._fields]
        return columns

    @property
    def _monitors_cells(self) -> dict[str, str]:
        """Without an outcome, training would take the monitor's failures for successes."""
        said = self.entry["verdict"]
        cells = {"outcome": said, "labelled_by": "monitor", "monitor_said": said}
        return cells if self.entry["monitored"] else {}

    def _outcome_cells(self, outcome: str) -> dict[str, str]:
        cells = self._monitors_cells | ({} if outcome == "failure" else {"onset": ""})
        if outcome:
            return cells | {"outcome": outcome, "labelled_by": "person"}
        # A verdict that is withdrawn gives way to the recording's own label, if it has one.
        recording = self.episode.unlabelled or self.episode
        monitors_turn = self.entry["monitored"] and _is_open_to_monitor(recording)
        return cells if monitors_turn else cells | {"outcome": "", "labelled_by": ""}

    def _false_alarms_cell(self, labels: Labels) -> str:
        """An empty cell would leave a log's own dismissals in force."""
        times = sorted(float(f[len(FALSE_ALARM) :]) for f in labels if f.startswith(FALSE_ALARM))
        kinds = (f"{self._alarms[t]} at " if t in self._alarms else "" for t in times)
        return " / ".join(f"{k}{t:.2f} s" for k, t in zip(kinds, times, strict=True)) or "none"

    def _check_times(self, labels: Labels, changes: Labels, new: str) -> None:
        """Only the changed times are checked, so that a wrong row can be mended step by step."""
        fields = self._fields.values()
        if unknown := [f for f in changes if f.startswith(SUBGOAL) and f not in fields]:
            raise EditError(f"{self.episode.name} has no {unknown[0]} any more.")
        timed = (f for f in (*fields, "onset") if labels.get(f, NOT_REACHED) != NOT_REACHED)
        times, end = {field: float(labels[field]) for field in timed}, self.entry["seconds"]
        if any(t > end for field, t in times.items() if field in changes):
            raise EditError(f"{self.episode.name} ends at {end:.2f} s. Mark an earlier moment.")
        if new and list(times.values()).count(times.get(SUBGOAL + new, -1)) > 1:
            raise EditError(
                f"That moment is marked already. Go to the one at which '{new}' is done."
            )
        ordered = (SUBGOAL + name for name in self.subgoals if name != new)
        for first, second in combinations([field for field in ordered if field in times], 2):
            if times[first] >= times[second] and (first in changes or second in changes):
                other = second if first in changes else first
                a, b, name = (field.removeprefix(SUBGOAL) for field in (first, second, other))
                raise EditError(
                    f"'{a}' must be done before '{b}', and '{name}' is marked at "
                    f"{times[other]:.1f} s. Mark another moment, or clear that mark first."
                )

    def _ignored(self) -> str:
        """What training would ignore of the person's labels, and why."""
        episode, labels = self.episode, self.labels
        if self._replaced:
            return "This row was corrected for another recording of this name, and is ignored."
        if not labels:
            return ""
        if episode.outcome == "unknown":
            return "Training and eval leave this episode out, as its outcome is unknown."
        if truth.was_retried(episode):
            return "Training leaves this success out, as it needed a recovery or a retry."
        notes = []
        if truth.is_monitors_word(episode):
            learned = episode.outcome == "success" and episode.false_alarms
            users = "eval and calibrate" if learned else "eval, calibrate and refine"
            notes.append(f"Until you give its outcome, {users} leave this episode out.")
        if self._marks and episode.outcome == "failure":
            notes.append("Training ignores the subgoal marks of a failure.")
        elif self._marks and (episode.partly_marked or not episode.subgoals):
            notes.append("Training ignores your subgoal marks until every subgoal has a time.")
        return " ".join(notes)

    def _require_row(self) -> None:
        if not self._lines:
            raise EditError(
                f"{self.grid.path} has no row for {self.episode.name}, and cannot be given one. "
                "If its start or end has changed, start the review again. Otherwise rename the "
                "recording."
            )


def _is_false_start(episode: Episode) -> bool:
    """Whether it is a failed trial that its log calls unknown, so that nothing trains on it."""
    unjudged = (episode.outcome, episode.labelled_by) == ("unknown", "monitor")
    return unjudged and isinstance(episode.source, Log) and episode.source.false_start


def _is_open_to_monitor(episode: Episode) -> bool:
    """Whether the monitor's verdict would replace nothing that someone else has said."""
    if _is_false_start(episode):
        return False
    return episode.outcome is None or (episode.labelled_by == "monitor" and episode.onset is None)
