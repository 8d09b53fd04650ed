"""Applies the rows of episodes.csv to the recordings beside it."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.recordings.episode import Episode
from headway.sheet.names import keys_of, name_key
from headway.sheet.rows import SheetRow

log = logging.getLogger(__name__)

_CHECKSUM_PREFIX = "head-"
"""It also keeps a spreadsheet from taking the digits for a number."""
_CHECKSUM_BYTES = 1 << 18
"""Enough to hold a recording's first image, and quick to read for thousands of them."""


def apply_labels(recordings: Sequence[Episode], entries: Sequence[SheetRow]) -> list[Episode]:
    """Label the recordings, and split those whose rows give a start or an end."""
    rows, unmatched = _match(recordings, entries)
    if len(recordings) == 1:
        rows[recordings[0].name] += [each for each in unmatched if each.span and not each.file]
        rows[recordings[0].name].sort(key=lambda each: each.row)
        unmatched = [each for each in unmatched if each.file or not each.span]
    if unmatched:
        log.warning(
            "%s: there is no recording named '%s'. Ignoring %d such row(s).",
            unmatched[0].place,
            unmatched[0].file or unmatched[0].episode,
            len(unmatched),
        )
    sheet = entries[0].row[0] if entries else None
    labelled = [e for each in recordings for e in _episodes(each, rows[each.name])]
    labelled = [replace(each, sheet=sheet) for each in _marked_for_their_task(labelled, entries)]
    return _only_failures_with_onsets(labelled)


def relabel(
    episodes: Sequence[Episode], entries: Sequence[SheetRow]
) -> list[tuple[Episode, list[SheetRow] | None]]:
    """Each episode as its sheet labels it now, with its rows. No recording is opened again.

    The rows are None if the sheet now splits the recording in another way.
    """
    recordings = [episode.unlabelled or episode for episode in episodes]
    named = {whole_name(each): replace(each, name=whole_name(each)) for each in recordings}
    rows, unmatched = _match(list(named.values()), entries)
    parts = [each for each in unmatched if each.span and not each.file]
    result: list[tuple[Episode, list[SheetRow] | None]] = []
    for episode, recording in zip(episodes, recordings, strict=True):
        whole, span = (recording.start, recording.end), (episode.start, episode.end)
        its = rows[whole_name(recording)]
        unnamed = [each for each in parts if each.episode in ("", episode.name)]
        own = [each for each in its + unnamed if (each.span or whole) == span]
        now, *_ = _only_failures_with_onsets(_episodes(recording, own))
        gone = not own and (span != whole or bool(its))
        result.append((episode, None) if gone else (replace(now, name=episode.name), own))
    marked = _marked_for_their_task([episode for episode, _ in result], entries)
    return [(episode, own) for episode, (_, own) in zip(marked, result, strict=True)]


def whole_name(recording: Episode) -> str:
    """Its name, after that of its file if the file holds several: a.hdf5/demo_0."""
    file = recording.source.path.name
    return (
        recording.name
        if recording.name.split("/")[0] == file or not file
        else f"{file}/{recording.name}"
    )


def checksum_of(path: Path) -> str:
    """A digest of a file's beginning, which tells two recordings of one name apart."""
    try:
        with path.open("rb") as file:
            return _CHECKSUM_PREFIX + hashlib.sha256(file.read(_CHECKSUM_BYTES)).hexdigest()[:12]
    except OSError:
        return ""


def is_for_another(entry: SheetRow, recording: Episode) -> bool:
    """Whether the row was corrected for a recording that this one has since replaced."""
    known = entry.checksum.startswith(_CHECKSUM_PREFIX)
    return known and checksum_of(recording.source.path) not in ("", entry.checksum)


def _match(
    recordings: Sequence[Episode], entries: Sequence[SheetRow]
) -> tuple[dict[str, list[SheetRow]], list[SheetRow]]:
    """The rows by their recording's name, and those that name none."""
    by_key: dict[str, list[Episode]] = {}
    for recording in recordings:
        for key in keys_of(recording.name):
            by_key.setdefault(key, []).append(recording)

    rows: dict[str, list[SheetRow]] = {recording.name: [] for recording in recordings}
    unmatched = []
    for entry in entries:
        written = entry.file or entry.episode
        alike = (e.name for e in by_key.get(name_key(written), []) if _may_name(written, e))
        names = [written] if written in rows else list(alike)
        if len(names) > 1:
            raise HeadwayError(
                f"{entry.place}: '{written}' could be {' or '.join(names)}. Write the whole name."
            )
        if names:
            rows[names[0]].append(entry if entry.file else replace(entry, episode=""))
        else:
            unmatched.append(entry)
    return rows, unmatched


def _marked_for_their_task(
    episodes: Sequence[Episode], entries: Sequence[SheetRow]
) -> list[Episode]:
    """An episode lacks no mark for a subgoal that only other tasks have."""
    unmarked, tasks = {each.row: each.unmarked for each in entries}, dict[str, set[str]]()
    for episode in episodes:
        for name, _ in episode.subgoals:
            tasks.setdefault(name, set()).add(task_key(episode.task or ""))

    def lacks_one(episode: Episode) -> bool:
        own, names = task_key(episode.task or ""), unmarked[episode.row] if episode.row else ()
        return not own or any({own, ""} & tasks.get(name, {own}) for name in names)

    return [
        replace(each, partly_marked=False) if each.partly_marked and not lacks_one(each) else each
        for each in episodes
    ]


def _only_failures_with_onsets(episodes: Sequence[Episode]) -> list[Episode]:
    if rows := [
        e.row for e in episodes if e.row and e.onset is not None and e.outcome != "failure"
    ]:
        log.warning(
            "%s, line %d: there is an onset, but the outcome is not failure. Empty the cell, or "
            "correct the outcome. Ignoring %d such onset(s).",
            *(*rows[0], len(rows)),
        )
    return [each if each.outcome == "failure" else replace(each, onset=None) for each in episodes]


def _onset(entries: Sequence[SheetRow]) -> float | None:
    """The onset on which one episode's rows agree, or None."""
    marked = [entry for entry in entries if entry.onset is not None]
    if other := next((entry for entry in marked if entry.onset != marked[0].onset), None):
        log.warning(
            "%s: the onset differs from that on line %d, so both are ignored. Remove one row.",
            *(other.place, marked[0].row[1]),
        )
        return None
    return marked[0].onset if marked else None


def _may_name(written: str, recording: Episode) -> bool:
    """Whether a name's folder part, such as b.hdf5 in b.hdf5/demo_0, is not another such file."""
    named, file = PureWindowsPath(written.casefold()).parent, recording.source.path
    several = whole_name(recording) != file.name and file.suffix
    return not (
        several and named.suffix == file.suffix.casefold() and named.name != file.name.casefold()
    )


def _episodes(recording: Episode, entries: Sequence[SheetRow]) -> list[Episode]:
    """The recording as its rows label it: one episode for each span that they give."""
    episodes: dict[tuple[float, float] | None, Episode] = {}
    by_span: dict[tuple[float, float] | None, list[SheetRow]] = {}
    for entry in (_current(each, recording) for each in entries):
        by_span.setdefault(entry.span, []).append(entry)
        episode = _labelled(recording, entry)
        if episodes.setdefault(entry.span, episode) != episode:
            raise HeadwayError(
                f"{entry.place} contradicts an earlier row about {episode.name}. Remove one."
            )
    episodes = {span: replace(each, onset=_onset(by_span[span])) for span, each in episodes.items()}
    if len(episodes) < 2:
        return list(episodes.values()) or [recording]
    return [
        replace(episode, name=f"{episode.name}#{number}")
        if episode.name == recording.name
        else episode
        for number, episode in enumerate(episodes.values(), start=1)
    ]


def _current(entry: SheetRow, recording: Episode) -> SheetRow:
    """The row, less any labels that were made for another recording of the same name."""
    if not is_for_another(entry, recording):
        return entry
    log.warning(
        "%s was corrected for another recording named %s, so its labels are ignored. "
        "If it is the same attempt, empty its recording_checksum.",
        *(entry.place, recording.name),
    )
    return replace(
        entry, outcome=None, onset=None, subgoals=(), unreached=(), false_alarms=None, audited=False
    )


def _labelled(recording: Episode, entry: SheetRow) -> Episode:
    start, end = entry.span or (recording.start, recording.end)
    logged = tuple(t - start for t in recording.false_alarms if start <= t <= end)
    marks = bool(entry.subgoals or entry.unreached)
    by = entry.labelled_by if entry.outcome else recording.labelled_by
    own_names = {name for name, _ in recording.subgoals}
    return replace(
        recording,
        name=entry.episode if entry.span and entry.episode else recording.name,
        start=start,
        end=end,
        task=entry.task or recording.task,
        outcome=entry.outcome or recording.outcome,
        labelled_by=by,
        subgoals=entry.subgoals if marks or start else recording.subgoals,
        marked_by="person" if marks else recording.marked_by,
        # A sheet of several tasks has columns for subgoals that are not this episode's.
        partly_marked=marks and any(not own_names or n in own_names for n in entry.unmarked),
        false_alarms=logged if entry.false_alarms is None else entry.false_alarms,
        audited=entry.audited and by == "person",
        columns=entry.columns,
        row=entry.row,
        unlabelled=recording,
    )
