"""Writes the review: a page that needs no server and no network."""

import json
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import numpy as np
from plotly.offline import get_plotlyjs
from rich.progress import Progress

from headway.core.calibration import typical_band
from headway.errors import RecordingError
from headway.evaluation.attempts import warn_of_hindsight
from headway.evaluation.comparison.trial import trial_of
from headway.evaluation.config import COMPARISON
from headway.evaluation.pace import warn_of_pace
from headway.evaluation.scoring import Scorer
from headway.files.outputs import refuse_existing, staged
from headway.parallel.pool import Parallel
from headway.recordings.episode import Episode, read_each
from headway.recordings.labels import whole_name
from headway.review.clicks import ClickFiles
from headway.review.columns import page_columns
from headway.review.config import REVIEW
from headway.review.entries import Entry, Reviewed, write_entry
from headway.review.priority import by_doubt
from headway.review.sheets import Sheet, folder_of, sheet_path
from headway.review.subgoals import share_subgoals
from headway.runtime.backends.graphs import checksum

PAGE = Path(__file__).with_name("page")


class Review:
    """The reviewed episodes, from which the page is made with their sheets as those are now."""

    def __init__(
        self,
        read: Sequence[tuple[Episode, Reviewed]],
        unreadable: Sequence[Entry] = (),
        *,
        picked: bool = False,
        fps: float | None = None,
    ) -> None:
        self.read, self._unreadable, self._picked = read, list(unreadable), picked
        self.run = uuid4().hex
        """Tells a tab of an earlier review, whose episodes may have had other numbers."""
        self._members: dict[Path, list[tuple[Episode, Entry]]] = {}
        for episode, each in read:
            self._members.setdefault(sheet_path(episode), []).append((episode, each.entry))
        self.paths = list(self._members)
        self.clicks = ClickFiles([(episode, each.entry) for episode, each in read], fps)
        for path, members in self._members.items():
            for episode, entry in members:
                where = str(path.parent), episode.name
                entry["path"] = _path(episode)
                # Unsaved edits wait under it, and so outlive a restart of the server.
                entry["key"] = _digest(*where, episode.start, episode.fps, entry["content"])
                # A digest shuffles the audit's episodes in a way that no new review changes.
                entry["draw"] = _digest(*where, entry["seconds"])
        for place, index in enumerate(by_doubt([each.doubt for _, each in read])):
            _, (entry, _, doubt, _) = read[index]
            entry["teaches"] = {"place": place, "value": doubt.value, "reason": doubt.reason}

    def sheets(self) -> list[Sheet]:
        sheets = [Sheet(path, members) for path, members in self._members.items()]
        share_subgoals(sheets)
        return sheets

    def state(self, sheets: Sequence[Sheet]) -> dict[str, Any]:
        """All that the page shows which depends on the sheets."""
        rows = {number: each for sheet in sheets for number, each in sheet.rows.items()}
        now = [rows[each.entry["id"]] for _, each in self.read]
        columns, cells = page_columns([each.episode for each in now])
        labels, clicks = {}, self.clicks.labels()
        for own, values, (_, (entry, record, *_)) in zip(now, cells, self.read, strict=True):
            trial, (points, problem) = trial_of(own.episode, record), clicks[entry["id"]]
            labels[entry["id"]] = own.as_json() | {
                "labels": {**own.labels, **points},
                "clickProblem": problem,
                "cells": values,
                "trial": vars(trial) | {"counts": trial.counts},
            }
        return {"labels": labels, "columns": columns}

    def page(self, state: dict[str, Any], *, served: bool = False) -> bytes:
        entries = [each.entry | state["labels"][each.entry["id"]] for _, each in self.read]
        data = {
            "tasks": _extract_tasks(entries),
            **{key: value for key, value in state.items() if key != "labels"},
            "episodes": entries,
            "unreadable": self._unreadable,
            "comparison": asdict(COMPARISON) | {"most_pairs": REVIEW.most_pairs},
            "run": self.run,
            "picked": self._picked,
            "served": served,
        }
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return (PAGE / "index.html").read_text("utf-8").replace("DATA<", f"{text}<").encode()

    def write_page(self, folder: Path) -> None:
        (folder / "page").mkdir()
        for file in PAGE.glob("*.*s"):
            shutil.copyfile(file, folder / "page" / file.name)
        (folder / "page/plotly.js").write_text(get_plotlyjs(), "utf-8")
        (folder / "index.html").write_bytes(self.page(self.state(self.sheets())))


def write_review(
    out: Path,
    episodes: Sequence[Episode],
    scorer: Scorer | None,
    parallel: Parallel,
    bar: Progress,
    *,
    picked: bool = False,
    cameras: Sequence[str] = (),
    fps: float | None = None,
) -> Review:
    """Write a review of the episodes, found with `real_time`, as the new folder `out`.

    If they were `picked`, as for being wrong, the page offers no audit of them. Without a `scorer`,
    it shows their `cameras`, or all. `fps` is the rate with which they were found.
    """
    refuse_existing(out)
    parallel = scorer.limit_jobs(parallel) if scorer else parallel
    unreadable: list[Entry] = []

    def read_next(episode: Episode) -> tuple[Episode, Reviewed]:
        number, result = next(numbered)
        try:
            return episode, result()
        except RecordingError as error:
            about = {"id": number, "name": episode.name, "path": _path(episode)}
            unreadable.append(about | {"problem": str(error)})
            raise

    with staged(out) as folder:
        (folder / "episodes").mkdir(parents=True)
        work = partial(write_entry, folder / "episodes", scorer, cameras)
        with closing(parallel.map(work, list(enumerate(episodes)))) as results:
            numbered = enumerate(results)
            read = bar.track(read_each(episodes, read_next), len(episodes), description="Reviewing")
            review = Review(list(read), unreadable, picked=picked, fps=fps)
        review.write_page(folder)
    if scorer and not picked:
        warn_of_pace((episode, each.record.pace) for episode, each in review.read)
        warn_of_hindsight((episode, each.record.hindsight) for episode, each in review.read)
    return review


def _path(episode: Episode) -> str:
    """What a bookmark names the episode by, which no other recording's coming or going changes."""
    folder, source = folder_of(episode), episode.source.path
    plain = source.resolve() == folder or episode.name.startswith(source.name)
    name = episode.name if plain else whole_name(episode)
    return f"{folder}/{name}" + f"@{episode.start:g}" * bool(episode.start)


def _digest(*parts: object) -> str:
    return checksum(ascii(parts).encode())[:16]


def _extract_tasks(entries: list[Entry]) -> list[dict[str, Any]]:
    """Move what episodes share into a list of tasks, and leave each entry its task's index."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        shared = {"task": entry["task"], "subgoals": entry.pop("subgoalNames")}
        groups.setdefault(json.dumps(shared | {"band": entry.pop("band")}), []).append(entry)
    tasks = [json.loads(shared) for shared in groups]
    for number, (task, group) in enumerate(zip(tasks, groups.values(), strict=True)):
        task["bandOf"] = "demonstrations" if task["band"] else "successes here"
        successes = ((e["seconds"], e["spark"]) for e in group if e["verdict"] == "success")
        curves = [list(zip(np.linspace(0, t, len(y)), y, strict=True)) for t, y in successes]
        task["band"] = task["band"] or typical_band(curves)
        levels = [entry.pop("levels") for entry in group]
        found = {name: [each[name] for each in levels if name in each] for name in task["subgoals"]}
        task["levels"] = [(name, round(median(each), 3)) for name, each in found.items() if each]
        for entry in group:
            entry["task"] = number
    return tasks
