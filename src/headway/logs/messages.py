"""The fields of the log's messages. The node's topics have the same states and events."""

from collections.abc import Mapping
from typing import Any

from headway.core.camera import HeatMap
from headway.core.reading import Place
from headway.core.status import SessionEvent, Status
from headway.runtime.bundle import Bundle
from headway.runtime.monitor import Monitor
from headway.runtime.record_only import RecordOnly


def state_fields(status: Status) -> dict[str, Any]:
    reading = status.reading
    numbers = "progress", "reward", "success_probability", "uncertainty", "alarm_rate"
    flags = "succeeded", "stalled", "failing", "blind"
    return {
        **_picked(status, "task", "episode", "attempt", "tag", "elapsed", "paused", "ready"),
        **{name: float(getattr(reading, name)) for name in numbers},
        **{name: bool(getattr(reading, name)) for name in flags},
        "subgoal": reading.subgoal or "",
        "completed": list(reading.completed),
        "cause": reading.cause or "",
        "place": _place(reading.place),
    }


def event_fields(event: SessionEvent, number: int) -> dict[str, Any]:
    fields = _picked(event, "episode", "attempt", "elapsed", "kind", "cause", "detail", "subgoal")
    return fields | {"number": number, "place": _place(event.place)}


def heat_map_fields(event: SessionEvent, heat_maps: Mapping[str, HeatMap]) -> dict[str, Any]:
    cameras = {
        name: {"crop": each.crop, "values": each.values.astype(float).round(3).tolist()}
        for name, each in heat_maps.items()
    }
    return _picked(event, "elapsed", "kind", "cause") | {"cameras": cameras}


def about_fields(monitor: Monitor | RecordOnly, status: Status, rate: float) -> dict[str, Any]:
    """What judged the episode. The writer adds the keys that describe each of its files.

    An `identity` is a digest of files and settings, so a calibration changes it. A bundle's `model`
    is the checksum of its network alone. `band` is the demonstrations' range of progress over time.
    """
    return {
        **_picked(status, "episode", "task", "tag"),
        **_picked(monitor, "subgoals", "band", "cameras", "backend"),
        "monitored": isinstance(monitor, Monitor),
        "log_rate": min(rate, 1e9),  # JSON has no infinity.
        "identity": monitor.identity if isinstance(monitor, Monitor) else "",
        "bundles": [_bundle(bundle) for bundle in monitor.bundles],
    }


def _bundle(bundle: Bundle) -> dict[str, Any]:
    return {
        **_picked(bundle, "task", "identity", "model", "frozen_after"),
        "folder": str(bundle.folder or ""),
        "thresholds": _picked(bundle.profile.thresholds, "success", "alarm", "novelty", "result"),
        "false_alarm_rate": bundle.calibration.false_alarm_rate,
    }


def _place(place: Place | None) -> dict[str, Any]:
    return _picked(place or Place("", 0.0, 0.0), "camera", "x", "y")


def _picked(source: object, *keys: str) -> dict[str, Any]:
    """The keys are the stored format's, so renaming one of these attributes fails at once."""
    return {key: getattr(source, key) for key in keys}
