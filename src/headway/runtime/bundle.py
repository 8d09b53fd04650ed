"""A bundle: one task's network, and all that is needed to run it.

bundle.json            The manifest. `_manifest` has its keys, which `Bundle` and `Profile` explain.
model.onnx             The network for a CPU. `backends/network.py` has its input and outputs.
memory_bank.onnx       The memory bank with its search. Format 4 has memory_bank.npz.
start.png              Each camera's median view of the start, for the camera check.
variation.npz          How much each place of those views varies.
model.{fp16,int8}.onnx The network for a GPU.
probes.npz             The test vectors: frames, with the outputs that a GPU must give for them.
heads.safetensors      The trained weights, for `train --from` and `refine`.
training_set.npz       The frames and labels of training, for `refine`.
bank_frames.npz        A picture of each frame in the memory bank, for the review.
subgoal_looks.npz      In format 4, the features of the places that subgoals change.
setups/                A bundle for each other table or viewpoint.
card.md                What training found, with objects.png and subgoals.png.

Other files, keys and outputs are ignored.
"""

import json
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from numbers import Real
from pathlib import Path
from typing import Any, get_args

import numpy as np

from headway.core.alarms.signals import SIGNALS
from headway.core.arrays import Views
from headway.core.calibration import at_rate, episodes_needed
from headway.core.camera import Camera
from headway.core.estimation.joints import STEPS, Joint
from headway.core.profile import JUMP_RATE, Profile, Subgoal, SubgoalKind, Thresholds
from headway.errors import BackendError, BundleError, RecordingError
from headway.files.arrays import unpack_arrays
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS
from headway.files.json_text import parse_json
from headway.files.outputs import staged
from headway.runtime.backends.choice import Backend
from headway.runtime.backends.graphs import MEMORY_BANK, MODEL, Graphs, checksum
from headway.runtime.legacy.bank_search import BANK_ARRAYS, SearchingBackend, unpack_bank
from headway.runtime.legacy.looks import LOOKS_FILE, Look, unpack_looks
from headway.runtime.legacy.signals import OLD_SIGNALS, old_scales
from headway.runtime.memory_bank import Variation
from headway.runtime.packed_views import BANK_FRAMES, unpack_views
from headway.runtime.start_view import START, VARIATION, unpack_start, unpack_variation

FORMAT_VERSION = 5
MANIFEST = "bundle.json"
HEADS = "heads.safetensors"
CARD = "card.md"
SETUPS = "setups"
_CAUSES = {"no_headway", "regressed", "unexpected_scene", "unexpected_state", "wrong_order"}
"""Every bundle has a signal for each of these. It may be older than any other cause."""


@dataclass(frozen=True)
class Calibration:
    """The stated false-alarm rate, and the episodes that it rests on."""

    false_alarm_rate: float
    requested_rate: float
    episodes: int
    cross_validated: bool
    """True after `train`, when the rate is approximate; false after `calibrate`."""
    model_labelled: int = 0
    """How many of the episodes only `refine`'s teacher has called successes."""


@dataclass(frozen=True)
class Bundle:
    """A bundle's manifest, with its start view."""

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
    start_view: Views | None = field(default=None, repr=False, compare=False)
    """What the camera check aligns with. Formats 1 to 3 take their views as they come."""
    variation: Variation | None = field(default=None, repr=False, compare=False)
    """How much each place of those views varies in the demonstrations."""
    looks: Mapping[int, Look] = field(default_factory=dict, repr=False, compare=False)
    """Format 4's looks of the subgoals, by their numbers."""
    folder: Path | None = field(default=None, repr=False, compare=False)
    """Where it was read from."""
    other_setups: tuple["Bundle", ...] = ()
    """The same task at other tables, or from other viewpoints. Each is a bundle in its folder."""

    @property
    def setups(self) -> tuple["Bundle", ...]:
        """A bundle for each setup alone, with this one's first."""
        profile = replace(self.profile, other_setups=())
        return replace(self, profile=profile, other_setups=()), *self.other_setups

    def with_setups(self, others: Sequence["Bundle"]) -> "Bundle":
        profile = replace(self.profile, other_setups=tuple(each.profile for each in others))
        return replace(self, profile=profile, other_setups=tuple(others))

    @property
    def camera_names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    @property
    def model(self) -> str:
        """The checksum of its encoder and heads, which no calibration changes."""
        return self.checksums[MODEL]

    @cached_property
    def identity(self) -> str:
        """A digest of its manifest, and so of its files and of the thresholds in use."""
        return checksum(b"".join(each.manifest for each in (self, *self.other_setups)))

    def at_rate(self, rate: float) -> "Bundle":
        """The bundle with the threshold that its calibration's scores give for `rate`."""
        count = len(self.profile.peaks)
        if isinstance(rate, bool) or not (isinstance(rate, Real) and 0 < float(rate) < 1 - 1e-6):
            raise BundleError(
                f"The false-alarm rate is {rate!r}. Give a share between 0 and 1, such as 0.05."
            )
        needed = episodes_needed(max(rate, 1e-9))
        where = f" {self.folder}" if self.folder else ""  # Several may have one task.
        bundle = f"The bundle{where} of '{self.task}'"
        if not count:
            raise BundleError(
                f"{bundle} stores no scores to pick a false-alarm rate from. "
                f"Run `headway calibrate` on {needed} or more new successes."
            )
        if needed > count:
            raise BundleError(
                f"{bundle} was calibrated on {count} successes, which support "
                f"a false-alarm rate of {ceil(1e4 / (count + 1)) / 1e4:g} or more, not {rate:g}. "
                f"Run `headway calibrate` on {needed} or more new successes."
            )
        rate = float(rate)
        calibration = replace(self.calibration, false_alarm_rate=rate, requested_rate=rate)
        return replace(self, profile=at_rate(self.profile, rate), calibration=calibration)

    def bank_frame(self, number: int) -> Views | None:
        """The picture of one of the memory bank's frames, if the bundle has those."""
        if self.folder is None:
            return None
        try:
            stored = unpack_arrays(Graphs(self.folder, self.checksums).read(BANK_FRAMES))
            return unpack_views(stored["images"], stored["offsets"], number)
        except (BackendError, LookupError, RecordingError, ValueError):
            return None

    @property
    def manifest(self) -> bytes:
        """The content of its bundle.json."""
        return (json.dumps(_manifest(self), indent=2, allow_nan=False) + "\n").encode()

    def save_manifest(self, folder: Path) -> None:
        with staged(folder / MANIFEST) as path:
            path.write_bytes(self.manifest)


def open_bundle(folder: Path, backend: str = "cpu") -> tuple[Bundle, Backend]:
    """Read a bundle, and warm its networks up."""
    bundle = read_bundle(folder)
    with ExitStack() as opened:
        first, *others = (
            opened.enter_context(closing(_warm(each, setup_folder(folder, number), backend)))
            for number, each in enumerate(bundle.setups)
        )
        opened.pop_all()
    first.other_setups = others
    return bundle, first


def setup_folder(folder: Path, number: int) -> Path:
    """Where a bundle keeps a setup. The first is the bundle's own, and the next is called 2."""
    return folder / SETUPS / str(number + 1) if number else folder


def _warm(bundle: Bundle, folder: Path, backend: str) -> Backend:
    graphs, ending = Graphs(folder.absolute(), bundle.checksums), bundle.profile.thresholds.ending
    old = BANK_ARRAYS in bundle.checksums
    network = SearchingBackend(backend, graphs, ending) if old else Backend(backend, graphs)
    try:
        network.warm_up(np.zeros((len(bundle.cameras), bundle.size, bundle.size, 3), np.uint8))
    except BackendError as error:
        network.close()
        raise _damaged(folder, f"{MODEL} does not run as {MANIFEST} describes") from error
    return network


def read_bundle(folder: Path, name: str = MANIFEST) -> Bundle:
    """`name` is that of the manifest, or of one that a calibration has replaced."""
    try:
        if folder.is_file():
            raise BundleError(
                f"{folder} is a file, not a bundle. Give the bundle's folder. A plan, in a .yaml "
                "file, serves only `score`, `review`, `compare`, the node and `Monitor.load`."
            )
        if not (folder / MANIFEST).is_file():
            inner = ", ".join(str(path.parent) for path in sorted(folder.glob(f"*/{MANIFEST}")))
            remedy = f"one of {inner}" if inner else "a folder that `headway train` wrote"
            lacking = MANIFEST if folder.exists() else "such folder"
            raise BundleError(f"{folder} is not a bundle: there is no {lacking}. Give {remedy}.")
        with _naming(name):
            manifest = parse_json(read_bytes(folder / name, LIMITS.manifest_bytes))
        if not isinstance(manifest, dict):
            raise ValueError(f"{MANIFEST} is no JSON object")
        if _number(manifest["format_version"], "format_version", least=1) > FORMAT_VERSION:
            raise BundleError(
                f"{folder} is a newer bundle (format {manifest['format_version']}) than this "
                f"Headway reads (format {FORMAT_VERSION}). Upgrade Headway."
            )
        _verified(folder, MODEL, manifest)
        bundle = replace(_parse(manifest), folder=folder.absolute())
        if BANK_ARRAYS in bundle.checksums:
            data = _verified(folder, BANK_ARRAYS, manifest)
            with _naming(BANK_ARRAYS):
                bundle = replace(bundle, variation=unpack_bank(data).variation)
        elif bundle.profile.thresholds.result is not None:
            _verified(folder, MEMORY_BANK, manifest)
        if VARIATION in bundle.checksums:
            data = _verified(folder, VARIATION, manifest)
            with _naming(VARIATION):
                bundle = replace(bundle, variation=unpack_variation(data))
        if START in bundle.checksums:
            start = unpack_start(_verified(folder, START, manifest), len(bundle.cameras))
            bundle = replace(bundle, start_view=start)
        if LOOKS_FILE in bundle.checksums:
            numbers = [n for n, each in enumerate(bundle.profile.subgoals) if each.is_seen]
            data = _verified(folder, LOOKS_FILE, manifest)
            with _naming(LOOKS_FILE):
                bundle = replace(bundle, looks=unpack_looks(data, numbers))
        count = int(_number(manifest.get(SETUPS, 1), SETUPS, 1, LIMITS.setups))
        return bundle.with_setups([_other_setup(bundle, folder, n) for n in range(1, count)])
    except KeyError as error:
        raise _damaged(folder, f"{MANIFEST} lacks {error}") from error
    except (OSError, RecordingError, ValueError, TypeError) as error:
        raise _damaged(folder, str(error).rstrip(".")) from error


def _other_setup(bundle: Bundle, folder: Path, number: int) -> Bundle:
    place = setup_folder(folder, number)
    if not (place / MANIFEST).is_file():
        raise ValueError(f"{place} is missing")
    if (place / SETUPS).exists():
        raise ValueError(f"{place} has setups of its own")
    other = read_bundle(place)
    if len(other.cameras) != len(bundle.cameras):
        raise ValueError(f"{place} has another number of cameras")
    return other


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the file's name into an error in reading it."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise ValueError(f"{name} is not JSON at line {error.lineno}") from error
    except (KeyError, OSError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {getattr(error, 'strerror', error)}") from error


def _verified(folder: Path, name: str, manifest: dict[str, Any]) -> bytes:
    with _naming(name):
        data = read_bytes(folder / name, LIMITS.bundle_file_bytes)
    if checksum(data) != manifest["checksums"][name]:
        raise ValueError(f"{name} does not match its checksum")
    return data


def _damaged(folder: Path, cause: str) -> BundleError:
    return BundleError(
        f"The bundle {folder} is damaged: {cause}. Undo any edit, or copy or train it again."
    )


def _manifest(bundle: Bundle) -> dict[str, Any]:
    """Every key is written out here, so that renaming a field renames no key."""
    profile, calibration, thresholds = bundle.profile, bundle.calibration, bundle.profile.thresholds
    return {
        "format_version": FORMAT_VERSION,
        "task": bundle.task,
        "cameras": [_camera_entry(camera) for camera in bundle.cameras],
        "size": bundle.size,
        "frozen_after": bundle.frozen_after,
        "profile": {
            "duration": profile.duration,
            "subgoals": [_subgoal_entry(subgoal) for subgoal in profile.subgoals],
            "scales": dict(profile.scales),
            "thresholds": {
                "success": thresholds.success,
                "alarm": thresholds.alarm,
                "novelty": thresholds.novelty,
                **({} if thresholds.result is None else {"result": thresholds.result}),
            },
            "grain": profile.progress_scale,
            "checkpoints": profile.checkpoints,
            "peaks": profile.peaks,
            "jump_rate": profile.jump_rate,
            "full_peak": profile.full_peak,
            "band": profile.band,
        },
        "calibration": {
            "false_alarm_rate": calibration.false_alarm_rate,
            "requested_rate": calibration.requested_rate,
            "episodes": calibration.episodes,
            "cross_validated": calibration.cross_validated,
            **(
                {"model_labelled": calibration.model_labelled} if calibration.model_labelled else {}
            ),
        },
        "trained_on": bundle.trained_on,
        "checksums": dict(bundle.checksums),
        "joints": [{"name": j.name, "low": j.low, "high": j.high} for j in bundle.joints],
        **({SETUPS: 1 + len(bundle.other_setups)} if bundle.other_setups else {}),
    }


def _camera_entry(camera: Camera) -> dict[str, Any]:
    entry = {"name": camera.name, "crop": camera.crop, "spare": camera.spare}
    return entry | {"aspect": camera.aspect} if camera.aspect else entry


def _subgoal_entry(subgoal: Subgoal) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": subgoal.name, "progress": subgoal.progress}
    judged = {"kind": subgoal.kind, "removed_by": subgoal.removed_by}
    fitted = {"radius": subgoal.radius, "confidence": subgoal.confidence}
    entry = entry if subgoal.kind == "progress" else entry | judged
    return entry | {key: value for key, value in fitted.items() if value is not None}


def _parse(manifest: dict[str, Any]) -> Bundle:
    profile, calibration = manifest["profile"], manifest["calibration"]
    limits = profile["thresholds"]
    for key, entries, most in (
        ("cameras", manifest["cameras"], LIMITS.cameras),
        ("joints", manifest.get("joints", ()), LIMITS.joints),
        ("subgoals", profile["subgoals"], LIMITS.subgoals),
        ("checkpoints", profile.get("checkpoints", ()), LIMITS.subgoals),
    ):
        if len(entries) > most:
            raise ValueError(f"{MANIFEST} is over the limit of {most:,} {key}")
    scales = _scales(profile["scales"] if manifest["format_version"] > 3 else old_scales(profile))
    bundle = Bundle(
        task=str(manifest["task"]),
        cameras=tuple(_camera(camera) for camera in manifest["cameras"]),
        size=int(_number(manifest["size"], "size", least=1, most=LIMITS.view_side)),
        frozen_after=_number(manifest["frozen_after"], "frozen_after"),
        profile=Profile(
            duration=_number(profile["duration"], "duration", least=1e-2),
            subgoals=tuple(_subgoal(each) for each in profile["subgoals"]),
            scales=scales,
            signals=_signals(scales),
            progress_scale=_number(profile.get("grain", 1.0), "grain", least=0.1, most=1),
            checkpoints=tuple(
                _number(c, "checkpoints", most=1) for c in profile.get("checkpoints", ())
            ),
            peaks=tuple(_number(peak, "peaks") for peak in profile.get("peaks", ())),
            jump_rate=_number(profile.get("jump_rate", JUMP_RATE), "jump_rate", 1e-30, 1),
            full_peak=_number(profile.get("full_peak", Profile.full_peak), "full_peak", 1e-6, 1),
            band=tuple(
                (_number(t, "band"), _number(low, "band"), _number(high, "band"))
                for t, low, high in profile.get("band", ())
            ),
            thresholds=Thresholds(
                success=_number(limits["success"], "success", least=1e-3, most=1),
                alarm=_number(limits["alarm"], "alarm"),
                novelty=_number(limits["novelty"], "novelty"),
                result=_number(limits["result"], "result", 1e-6) if "result" in limits else None,
            ),
        ),
        calibration=Calibration(
            false_alarm_rate=_number(calibration["false_alarm_rate"], "false_alarm_rate", most=1),
            requested_rate=_number(calibration["requested_rate"], "requested_rate", 1e-9, 1),
            episodes=int(_number(calibration["episodes"], "episodes")),
            cross_validated=bool(calibration["cross_validated"]),
            model_labelled=int(_number(calibration.get("model_labelled", 0), "model_labelled")),
        ),
        trained_on=tuple(map(str, manifest["trained_on"])),
        checksums=dict(manifest["checksums"]),
        joints=tuple(_joint(joint) for joint in manifest.get("joints", ())),
    )
    if not (bundle.cameras and bundle.profile.subgoals):
        raise ValueError(f"cameras or subgoals is empty in {MANIFEST}")
    return bundle


def _scales(entry: dict[str, Any]) -> dict[str, tuple[float, ...]]:
    return {
        name: tuple(_number(size, name, least=1e-3) for size in sizes)
        for name, sizes in dict(entry).items()
    }


def _signals(scales: Mapping[str, tuple[float, ...]]) -> tuple[type[Any], ...]:
    """None are named if today's serve."""
    old = not scales.keys() <= {signal.name for signal in SIGNALS}
    causes = {signal.name: signal.cause for signal in (OLD_SIGNALS if old else SIGNALS)}
    if unknown := scales.keys() - causes:
        raise ValueError(
            f"{MANIFEST} names the alarm signal {max(unknown)}, which this Headway lacks"
        )
    if not all(scales.values()) or not {causes[name] for name in scales} >= _CAUSES:
        raise ValueError(f"scales in {MANIFEST} lacks an alarm signal")
    return OLD_SIGNALS if old else ()


def _subgoal(entry: dict[str, Any]) -> Subgoal:
    name, progress = str(entry["name"]), _number(entry["progress"], "progress", most=1)
    kind, remover = entry.get("kind", "progress"), entry.get("removed_by")
    if kind not in get_args(SubgoalKind):
        raise ValueError(f"kind in {MANIFEST} cannot be {reprlib.repr(kind)}")
    removed_by = None if remover is None else int(_number(remover, "removed_by"))
    radius, confidence = (
        _number(entry[key], key, 1e-3, 1) if key in entry else None
        for key in ("radius", "confidence")
    )
    return Subgoal(name, progress, kind, removed_by, radius, confidence)


def _joint(entry: dict[str, Any]) -> Joint:
    low, high = (tuple(_number(v, key, least=-1e9) for v in entry[key]) for key in ("low", "high"))
    if (low or high) and not (len(low) == len(high) == STEPS and min(low) < max(high)):
        raise ValueError(f"the bounds of the joint {entry['name']} in {MANIFEST} do not fit")
    return Joint(str(entry["name"]), low, high)


def _camera(entry: dict[str, Any]) -> Camera:
    left, top, right, bottom = (_number(edge, "crop", most=1) for edge in entry["crop"])
    if left >= right or top >= bottom:
        raise ValueError(f"a crop in {MANIFEST} is empty")
    aspect = _number(entry["aspect"], "aspect", least=1e-3) if "aspect" in entry else None
    return Camera(str(entry["name"]), (left, top, right, bottom), bool(entry.get("spare")), aspect)


def _number(value: Any, name: str, least: float = 0.0, most: float = 1e9) -> float:
    if not isinstance(value, int | float) or not least <= value <= most:
        raise ValueError(f"{name} in {MANIFEST} cannot be {reprlib.repr(value)}")
    return float(value)
