"""The bundle that `train --from` adapts, and what of it carries over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from torch import Tensor

from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.arrays import Array
from headway.core.camera import Camera
from headway.core.profile import Profile
from headway.errors import HeadwayError
from headway.files.bounded import check_safetensors
from headway.files.config import LIMITS
from headway.runtime.bundle import HEADS, Bundle, read_bundle
from headway.runtime.legacy.floors import floorless_threshold
from headway_export.config import TrainingConfig
from headway_export.models.encoder import load_encoder
from headway_export.models.head import Weights

_STORED_KEYS = {"mean": "mean", "gain": "gain"} | {
    f"{layer}.{part}": f"{stored}.{part}"
    for layer, stored in (
        ("patches.0", "patches.0"),
        ("patches.3", "patches.3"),
        ("scene.0", "scene.0"),
        ("stage", "stage"),
        ("here", "here"),
        ("now", "now"),
        ("anomaly", "odd"),
        ("masks", "masks"),
    )
    for part in ("weight", "bias")
}
"""For each key of a `Head`'s state, its key in heads.safetensors."""
_OWN_KEYS = {stored: key for key, stored in _STORED_KEYS.items()}


@dataclass(frozen=True)
class BaseBundle:
    """An existing bundle that training starts from, with its stored heads."""

    bundle: Bundle
    heads: list[Weights]
    config: TrainingConfig
    """The run's config, with the size that the heads were trained on."""

    def cameras(self, found: Sequence[Camera]) -> tuple[Camera, ...]:
        """The new cameras, with the old crops in view, as a few episodes cover too little."""
        if len(found) != len(self.bundle.cameras):
            raise HeadwayError(
                f"The bundle to adapt takes the cameras {', '.join(self.bundle.camera_names)}. "
                "Give --camera once for each, in that order."
            )
        return tuple(
            replace(new, crop=_around(new, old), spare=new.spare or old.spare)
            for new, old in zip(found, self.bundle.cameras, strict=True)
        )

    def with_scales(self, profile: Profile) -> Profile:
        """The profile with no alarm scale below the old bundle's, but for the new memory bank's."""
        old = {n: s for n, s in self.bundle.profile.scales.items() if n != PatchAnomaly.name}
        wider = {n: tuple(map(max, s, old.get(n, s))) for n, s in profile.scales.items()}
        return replace(profile, scales=wider)

    def no_stricter(self, profile: Profile) -> Profile:
        """The profile with no threshold below the old bundle's.

        A few episodes may show that the alarms need more room, but not that they need less.
        """
        old, new = self.bundle.profile.thresholds, profile.thresholds
        alarm = max(floorless_threshold(self.bundle.profile), new.alarm)
        novelty = max(old.novelty, new.novelty)
        return replace(profile, thresholds=replace(new, alarm=alarm, novelty=novelty))


def save_heads(folder: Path, heads: Sequence[Mapping[str, Array]], encoder_digest: str) -> None:
    tensors = {
        f"{n}.{_STORED_KEYS[key]}": t.astype("float16", order="C")
        for n, head in enumerate(heads)
        for key, t in head.items()
    }
    (folder / HEADS).write_bytes(save(tensors, {"encoder": encoder_digest}))


def read_heads(folder: Path) -> tuple[list[Weights], str]:
    """A bundle's heads in the order of their folds, and the digest of their encoder."""
    heads: dict[str, dict[str, Tensor]] = {}
    try:
        check_safetensors(folder / HEADS, LIMITS.bundle_file_bytes)
        with safe_open(folder / HEADS, "pt") as file:
            digest = (file.metadata() or {})["encoder"]
            for name in file.keys():  # noqa: SIM118 (not a dict)
                number, key = name.split(".", 1)
                heads.setdefault(number, {})[_OWN_KEYS[key]] = file.get_tensor(name)
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise HeadwayError(
            f"{folder / HEADS} is missing or damaged, so the bundle cannot learn more. "
            "Copy it again, or train a new bundle without --from."
        ) from error
    return [heads[number] for number in sorted(heads, key=int)], digest


def open_base_bundle(folder: Path, config: TrainingConfig) -> BaseBundle:
    bundle, (weights, digest) = read_bundle(folder).setups[0], read_heads(folder)
    encoder = load_encoder(config.encoder)
    if digest != encoder.fingerprint:
        raise HeadwayError(
            f"{folder} was trained with another encoder. Give --encoder the one in its card."
        )
    if len(weights[0]["mean"]) != sum(encoder.widths):  # They read other layers, so start afresh.
        return BaseBundle(bundle, [], config)
    return BaseBundle(bundle, weights, replace(config, size=bundle.size))


def _around(one: Camera, other: Camera) -> tuple[float, float, float, float]:
    lefts, tops, rights, bottoms = zip(one.crop, other.crop, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
