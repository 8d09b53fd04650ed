"""The tables of `headway score`: its summary, and the files and LeRobot lists of `--out`."""

import csv
import json
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from headway.errors import HeadwayError
from headway.evaluation.record import Record
from headway.files.table import escape_formula
from headway.recordings.episode import Episode
from headway.recordings.formats.lerobot import LeRobot
from headway.recordings.truth import persons_outcome

log = logging.getLogger(__name__)

TRIM_MARGIN = 0.3
"""Seconds of each idle end that a trim leaves, so that no motion is cut."""
ROW_GROUP = 50_000
"""Rows that are held in memory before they are written."""
SUMMARY_HEADER = ("Outcome", "Seconds", "Progress", "Subgoals", "Events")
_FRAMES = pa.schema(
    {"episode": pa.string(), "frame": pa.int64(), "t": pa.float64()}
    | dict.fromkeys(("progress", "reward", "success_probability", "uncertainty"), pa.float32())
    | dict.fromkeys(("succeeded", "stalled", "failing", "blind"), pa.bool_())
    | {"subgoal": pa.string()}
)
_SARM = pa.schema(
    dict.fromkeys(("index", "episode_index", "frame_index"), pa.int64())
    | dict.fromkeys(("progress_sparse", "progress_dense"), pa.float32())
)
_COLUMNS = (
    *("episode", "outcome", "labelled_by", "keep", "score", "seconds", "progress"),
    *("valid_start", "alarms", "first_alarm", "cause", "label", "source"),
)
_DISPUTED = (
    "Dropping %d episode(s) whose label and the monitor disagree, such as %s. "
    "To decide yourself, put the outcome in episodes.csv, with labelled_by person."
)
_OVERRULED = "Keeping %d episode(s) by your label against the monitor, such as %s."
_UNKNOWN = (
    "Dropping %d episode(s) that the monitor could not judge, such as %s. "
    "Before you delete any, check that the bundle is for this task and camera."
)


class _ParquetStream:
    """A Parquet file that is written a row group at a time. With no rows, there is no file."""

    def __init__(self, path: Path, schema: Any) -> None:
        self._path, self._schema = path, schema
        self._writer: Any = None
        self._tables: list[Any] = []

    def add(self, columns: dict[str, Any]) -> None:
        self._tables.append(pa.table(columns, self._schema))
        if sum(map(len, self._tables)) >= ROW_GROUP:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def _flush(self) -> None:
        if self._tables:
            self._writer = self._writer or pq.ParquetWriter(self._path, self._schema)
            self._writer.write_table(pa.concat_tables(self._tables))
        self._tables = []


class ScoreTables(ExitStack):
    """The files of `headway score --out`. They are complete when the context exits."""

    def __init__(self, folder: Path, episodes: list[Episode]) -> None:
        super().__init__()
        folder.mkdir()
        self._folder = folder
        self._one_source = len({episode.source.path for episode in episodes}) == 1
        if not self._one_source and len({episode.name for episode in episodes}) < len(episodes):
            raise HeadwayError(
                "Episodes of different DATA have the same name, and the lists could not tell "
                "them apart. Score each DATA into a folder of its own."
            )
        self._frames = _ParquetStream(folder / "frames.parquet", _FRAMES)
        self._sarm = _ParquetStream(folder / "sarm_progress.parquet", _SARM)
        self.callback(self._frames.close)
        self.callback(self._sarm.close)
        self.callback(self._write_lists)
        sheet = (folder / "episodes.csv").open("w", encoding="utf-8", errors="replace", newline="")
        self._sheet = csv.writer(self.enter_context(sheet))
        self._sheet.writerow(_COLUMNS)
        self.kept: dict[str | int, bool] = {}
        self._trims: dict[str | int, dict[str, int]] = {}
        self._doubts: dict[str, list[str]] = {_DISPUTED: [], _OVERRULED: [], _UNKNOWN: []}

    def add(self, episode: Episode, record: Record) -> bool:
        """Add an episode to every table, and return whether it is to be kept."""
        times, source = np.array(record.frames["t"]), episode.source
        name = episode.name.encode(errors="replace").decode()
        self._frames.add(
            {"episode": [name] * len(times), "frame": np.arange(len(times)), **record.frames}
        )
        reviewed = persons_outcome(episode) is not None
        outcome = episode.outcome if reviewed else record.outcome
        label = episode.outcome if reviewed or episode.labelled_by != "monitor" else None
        keep = outcome == "success" and label in (None, outcome)
        if "success" in (label, outcome) and label and not keep:
            self._doubts[_DISPUTED].append(name)
        elif outcome == "unknown" and not (reviewed or record.hindsight.attempts):
            self._doubts[_UNKNOWN].append(name)
        elif keep and record.outcome != "success":
            self._doubts[_OVERRULED].append(name)
        first = record.alarms[0] if record.alarms else {"t": "", "cause": ""}
        self._sheet.writerow(
            [
                *(escape_formula(name), outcome, "person" if reviewed else "monitor", int(keep)),
                *(record.score, times[-1], record.at_end("progress"), int(record.valid_start)),
                *(len(record.alarms), first["t"], first["cause"], label),
                escape_formula(str(source.path)),
            ]
        )
        key: str | int = name
        first_index = None
        if (
            self._one_source
            and isinstance(source, LeRobot)
            and (rows := source.frame_rows(episode))
        ):
            index, number, frame, t = map(np.array, zip(*rows, strict=True))
            progress = np.interp(t, times, record.frames["progress"])
            progress[np.interp(t, times, record.frames["blind"]) >= 0.5] = np.nan
            columns = index, number, frame, *[progress.astype(np.float32)] * 2
            self._sarm.add(dict(zip(_SARM.names, columns, strict=True)))
            key, times, first_index = int(number[0]), t, int(index[0])
        self.kept[key] = keep and self.kept.get(key, True)
        if keep:
            self._trims[key] = _trim(times, record.moving, first_index)
        return keep

    def warn_of_doubts(self) -> None:
        for message, names in self._doubts.items():
            if names:
                log.warning(message, len(names), names[0])

    def _write_lists(self) -> None:
        lists = {
            "keep": [key for key, keep in self.kept.items() if keep],
            "drop": [key for key, keep in self.kept.items() if not keep],
            "trim": self._trims,
        }
        for name, content in lists.items():
            (self._folder / f"{name}.json").write_text(json.dumps(content) + "\n")


def _trim(times: Any, moving: tuple[float, float], index: int | None) -> dict[str, int]:
    first = int((times < moving[0] - TRIM_MARGIN).sum())
    last = int((times > moving[1] + TRIM_MARGIN).sum())
    trim = {"drop_n_first_frames": first, "drop_n_last_frames": last}
    if index is not None:
        trim |= {"from_index": index + first, "to_index": index + len(times) - last}
    return trim


def summary_row(record: Record, subgoals: int) -> list[str]:
    """An episode's cells under `SUMMARY_HEADER`, for the terminal."""
    events = [_in_words(each) for each in record.events if not each["kind"].startswith("subgoal")]
    return [
        record.outcome,
        f"{record.frames['t'][-1]:.1f}",
        f"{record.at_end('progress'):.2f}",
        f"{len(record.done)} of {subgoals}",
        ", ".join(events[:4]) + (f", and {len(events) - 4} more" if len(events) > 4 else ""),
    ]


def _in_words(event: dict[str, Any]) -> str:
    cause = "" if event["kind"] in ("success", "stall") else f" ({event['cause']})"
    return f"{event['kind']}{cause} at {event['t']:.1f} s"
