"""A bundle: one task's network, and all that is needed to run it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from headway.core.joints import STEPS, Joint
from headway.core.profile import Profile, Subgoal, Thresholds
from headway.errors import BackendError, BundleError
from headway.outputs import staged
from headway.runtime.backends.choice import Backend
from headway.runtime.graphs import MODEL, Graphs, checksum
from headway.runtime.images import Camera

FORMAT_VERSION = 3
MANIFEST = "bundle.json"
HEADS = "heads.safetensors"
CARD = "card.md"
_SINCE_FORMAT_2 = {
    **dict.fromkeys(("usual_oddity", "usual_strain", "usual_skip", "grain"), 1.0),
    "checkpoints": (),
}


@dataclass(frozen=True)
class Calibration:
    """The promise, and what it rests on."""

    false_alarm_rate: float
    requested_rate: float
    episodes: int
    cross_validated: bool
    """True after `train`, when the rate is approximate; false after `calibrate`."""


@dataclass(frozen=True)
class Bundle:
    task: str
    cameras: tuple[Camera, ...]
    size: int
    frozen_after: float
    profile: Profile
    calibration: Calibration
    trained_on: tuple[str, ...]
    """Fingerprints of the training episodes, which figures and calibration must leave out."""
    checksums: Mapping[str, str] = field(repr=False)
    joints: tuple[Joint, ...] = ()

    @property
    def camera_names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    def save_manifest(self, folder: Path) -> None:
        manifest = {"format_version": FORMAT_VERSION, **asdict(self)}
        with staged(folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest, indent=2, allow_nan=False) + "\n", "utf-8")


def open_bundle(folder: Path, backend: str = "cpu") -> tuple[Bundle, Backend]:
    """Read a bundle, and warm its network up."""
    bundle = read_bundle(folder)
    network = Backend(backend, Graphs(folder.absolute(), bundle.checksums))
    try:
        network.warm_up(np.zeros((len(bundle.cameras), bundle.size, bundle.size, 3), np.uint8))
    except BackendError as error:
        network.close()
        raise _damaged(folder, f"{MODEL} does not run as {MANIFEST} describes") from error
    return bundle, network


def read_bundle(folder: Path) -> Bundle:
    try:
        if folder.is_file():
            raise BundleError(
                f"{folder} is a file, not a bundle. Give the bundle's folder. A plan, in a .yaml "
                "file, serves only `headway score`, the node and `Monitor.load`."
            )
        if not (folder / MANIFEST).is_file():
            inner = ", ".join(str(path.parent) for path in sorted(folder.glob(f"*/{MANIFEST}")))
            remedy = f"one of {inner}" if inner else "a folder that `headway train` wrote"
            lacking = MANIFEST if folder.exists() else "such folder"
            raise BundleError(f"{folder} is not a bundle: there is no {lacking}. Give {remedy}.")
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if _number(manifest["format_version"], "format_version", least=1) > FORMAT_VERSION:
            raise BundleError(
                f"{folder} is a newer bundle (format {manifest['format_version']}) than this "
                f"Headway reads (format {FORMAT_VERSION}). Upgrade Headway."
            )
        if checksum((folder / MODEL).read_bytes()) != manifest["checksums"][MODEL]:
            raise ValueError(f"{MODEL} does not match its checksum")
        return _parse(manifest)
    except KeyError as error:
        raise _damaged(folder, f"{MANIFEST} lacks {error}") from error
    except json.JSONDecodeError as error:
        raise _damaged(folder, f"{MANIFEST} is not JSON at line {error.lineno}") from error
    except (OSError, ValueError, TypeError) as error:
        raise _damaged(folder, str(error)) from error


def _damaged(folder: Path, cause: str) -> BundleError:
    return BundleError(
        f"The bundle {folder} is damaged: {cause}. Undo any edit, or copy or train it again."
    )


def _parse(manifest: dict[str, Any]) -> Bundle:
    profile, calibration = {**_SINCE_FORMAT_2, **manifest["profile"]}, manifest["calibration"]
    bundle = Bundle(
        task=str(manifest["task"]),
        cameras=tuple(_camera(camera) for camera in manifest["cameras"]),
        size=int(_number(manifest["size"], "size", least=1, most=4096)),
        frozen_after=_number(manifest["frozen_after"], "frozen_after"),
        profile=Profile(
            duration=_number(profile["duration"], "duration", least=1e-2),
            subgoals=tuple(
                Subgoal(str(each["name"]), _number(each["progress"], "progress", most=1))
                for each in profile["subgoals"]
            ),
            usual_wait=tuple(_number(s, "usual_wait", least=1e-3) for s in profile["usual_wait"]),
            usual_setback=_number(profile["usual_setback"], "usual_setback", least=1e-3),
            usual_oddity=_number(profile["usual_oddity"], "usual_oddity", least=1e-3),
            usual_strain=_number(profile["usual_strain"], "usual_strain", least=1e-3),
            usual_skip=_number(profile["usual_skip"], "usual_skip", least=1e-3),
            grain=_number(profile["grain"], "grain", least=0.1, most=1),
            checkpoints=tuple(_number(c, "checkpoints", most=1) for c in profile["checkpoints"]),
            peaks=tuple(_number(peak, "peaks") for peak in profile.get("peaks", ())),
            band=tuple(
                (_number(t, "band"), _number(low, "band"), _number(high, "band"))
                for t, low, high in profile.get("band", ())
            ),
            thresholds=Thresholds(
                success=_number(profile["thresholds"]["success"], "success", least=1e-3, most=1),
                alarm=_number(profile["thresholds"]["alarm"], "alarm"),
                novelty=_number(profile["thresholds"]["novelty"], "novelty"),
            ),
        ),
        calibration=Calibration(
            false_alarm_rate=_number(calibration["false_alarm_rate"], "false_alarm_rate", most=1),
            requested_rate=_number(calibration["requested_rate"], "requested_rate", 1e-9, 1),
            episodes=int(_number(calibration["episodes"], "episodes")),
            cross_validated=bool(calibration["cross_validated"]),
        ),
        trained_on=tuple(map(str, manifest["trained_on"])),
        checksums=dict(manifest["checksums"]),
        joints=tuple(_joint(joint) for joint in manifest.get("joints", ())),
    )
    if not bundle.profile.subgoals or not bundle.profile.usual_wait:
        raise ValueError(f"subgoals or usual_wait is empty in {MANIFEST}")
    return bundle


def _joint(entry: dict[str, Any]) -> Joint:
    low, high = (tuple(_number(v, key, least=-1e9) for v in entry[key]) for key in ("low", "high"))
    if (low or high) and not (len(low) == len(high) == STEPS and min(low) < max(high)):
        raise ValueError(f"the bounds of the joint {entry['name']} in {MANIFEST} do not fit")
    return Joint(str(entry["name"]), low, high)


def _camera(entry: dict[str, Any]) -> Camera:
    left, top, right, bottom = (_number(edge, "crop", most=1) for edge in entry["crop"])
    if left >= right or top >= bottom:
        raise ValueError(f"a crop in {MANIFEST} is empty")
    return Camera(str(entry["name"]), (left, top, right, bottom), bool(entry.get("spare")))


def _number(value: Any, name: str, least: float = 0.0, most: float = 1e9) -> float:
    if not isinstance(value, int | float) or not isfinite(value) or not least <= value <= most:
        raise ValueError(f"{name} in {MANIFEST} cannot be {value!r}")
    return float(value)
