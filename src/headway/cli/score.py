"""Replay recordings, and print each episode's outcome, progress and events."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from headway.cli import options
from headway.core.reading import Event, Reading
from headway.runtime.monitor import Monitor

HEADER = ["Episode", "Outcome", "Seconds", "Progress", "Subgoals", "Events"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser, ", or a plan's YAML file")
    options.add_data(parser)
    options.add_backend(parser)
    options.add_frozen_after(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.replay import match_cameras, replay
    from headway.recordings.discovery import find_episodes
    from headway.recordings.episode import Episode, read_each

    monitor = Monitor.load(arguments.bundle, arguments.backend, frozen_after=arguments.frozen_after)
    episodes = find_episodes(arguments.data, arguments.episodes)

    def score(episode: Episode) -> dict[str, Any]:
        cameras = match_cameras(episode, monitor.cameras, arguments.camera)
        frames = episode.frames(cameras, joints=bool(monitor.joints))
        return _record(episode.name, replay(monitor, frames))

    rows = []
    with Bars() as bars:
        for record in read_each(bars.track(episodes, description="Scoring"), score):
            if arguments.json:
                print(json.dumps(record), flush=True)
            else:
                rows.append(_row(record, len(monitor.subgoals)))
    if rows:
        print_table(HEADER, rows)


def _record(name: str, readings: Iterable[tuple[float, Reading]]) -> dict[str, Any]:
    record: dict[str, Any] = {"episode": name, "outcome": ""}
    record |= {key: [] for key in ("t", "progress", "uncertainty", "events")}
    for t, reading in readings:
        record["outcome"] = reading.outcome
        record["t"].append(round(t, 6))
        record["progress"].append(round(reading.progress, 6))
        record["uncertainty"].append(round(reading.uncertainty, 4))
        record["events"] += [_event(event) for event in reading.events]
    return record


def _event(event: Event) -> dict[str, Any]:
    fields = {**asdict(event), "t": round(event.t, 6)}
    return {key: value for key, value in fields.items() if value is not None}


def _row(record: dict[str, Any], subgoals: int) -> list[str]:
    kinds = [event["kind"] for event in record["events"]]
    done = kinds.count("subgoal_done") - kinds.count("subgoal_undone")
    told = [_told(**event) for event in record["events"] if not event["kind"].startswith("subgoal")]
    return [
        record["episode"],
        record["outcome"],
        f"{record['t'][-1]:.1f}",
        f"{record['progress'][-1]:.2f}",
        f"{done} of {subgoals}",
        ", ".join(told[:4]) + (f", and {len(told) - 4} more" if len(told) > 4 else ""),
    ]


def _told(t: float, kind: str, cause: str, **_: object) -> str:
    return (
        f"{kind} at {t:.1f} s" if kind in ("success", "stall") else f"{kind} ({cause}) at {t:.1f} s"
    )
