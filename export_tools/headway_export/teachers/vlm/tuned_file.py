"""The file of weights that `headway tune` writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from headway.errors import HeadwayError
from headway.files.bounded import check_safetensors
from headway.files.config import LIMITS
from headway_export.teachers.clips import digest_of
from headway_export.teachers.contract import Clip
from headway_export.teachers.vlm.adapter import Adapter
from headway_export.teachers.vlm.local_chat import LocalChat
from headway_export.teachers.vlm.prompted import QUESTION_FRAMES

LAYERS_FORMAT = 1
"""The version of a file that holds weights of the model itself."""
ADAPTER_FORMAT = 2
"""The version of a file that holds an `Adapter`."""


class Tuned(NamedTuple):
    """A tuned model."""

    chat: LocalChat
    frames: int
    """How many of a clip's last frames it was tuned to look at."""
    ends: frozenset[str]
    """The digests of the last frames of the episodes that it was tuned on."""

    def has_seen(self, clip: Clip) -> bool:
        return digest_of(clip.images[-1:]) in self.ends


def save_tuned(
    path: Path,
    version: int,
    weights: Mapping[str, Tensor],
    model: str,
    size: int,
    clips: Iterable[Clip],
) -> None:
    ends = " ".join(digest_of(clip.images[-1:]) for clip in clips)
    metadata = {"format_version": str(version), "model": model, "size": str(size), "ends": ends}
    path.write_bytes(
        save({name: weight.detach().cpu() for name, weight in weights.items()}, metadata)
    )


def open_tuned(path: Path) -> Tuned:
    try:
        check_safetensors(path)
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if (version := int(metadata["format_version"])) > ADAPTER_FORMAT:
                raise HeadwayError(f"{path} is from a newer Headway. Upgrade this one.")
            if not 1 <= (size := int(metadata["size"])) <= LIMITS.view_side:
                raise ValueError(f"size cannot be {size}")
            chat = LocalChat(metadata["model"], size)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
        if version == ADAPTER_FORMAT:
            adapter = Adapter(chat)
            adapter.load_state_dict(weights)
            adapter.attach()
        else:
            for name, weight in weights.items():
                chat.model.get_parameter(name).copy_(weight)
    except (AttributeError, KeyError, OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise HeadwayError(
            f"{path} is damaged, or does not fit its model. Give a file that `headway tune` wrote."
        ) from error
    chat.cache_images()
    frames = 1 if version == ADAPTER_FORMAT else QUESTION_FRAMES
    return Tuned(chat, frames, frozenset(metadata.get("ends", "").split()))
