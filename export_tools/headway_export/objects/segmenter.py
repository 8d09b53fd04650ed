"""SAM 2, which outlines what is at a point, and finds an outlined thing again in another image."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from headway.core.arrays import Array, Image
from headway.errors import HeadwayError
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.files.caches import cache_folder
from headway.files.outputs import staged
from headway_export.config import OBJECTS
from headway_export.models.encoder import IMAGENET_MEAN, IMAGENET_STD

Point = tuple[float, float]
"""A place in an image, as shares of its width and height."""


class SegmenterError(HeadwayError):
    """The segmenter cannot be loaded."""


class Segmenter:
    """Answers are cached on disk by their pixels, and the model loads only for a new question."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._features: dict[bytes, Any] = {}

    def at_points(self, image: Image, prompts: Sequence[Sequence[Point]]) -> tuple[Array, Array]:
        """Three masks for each prompt, from a part to a whole, and how good each is taken to be."""

        def run() -> Mapping[str, Array]:
            model = self._image_model
            points = torch.tensor([prompts], device=model.device).float() * OBJECTS.model_size
            found = model(
                pixel_values=_pixels(image).to(model.device),
                input_points=points,
                input_labels=torch.ones_like(points[..., 0], dtype=torch.long),
                multimask_output=True,
            )
            masks = _masks(found.pred_masks[0].flatten(0, 1), len(image))
            return {"masks": masks, "quality": found.iou_scores.flatten().cpu().numpy()}

        answer = self._cached(run, image, np.array(prompts))
        return np.array([_without_specks(mask) for mask in answer["masks"]]), answer["quality"]

    def find_again(self, reference: Image, mask: Array, image: Image) -> Array:
        """The mask in `image` of the thing that `mask` outlines in `reference`. It may be empty."""

        def run() -> Mapping[str, Array]:
            from transformers import Sam2VideoInferenceSession

            model, size = self._video_model, OBJECTS.model_size
            video = torch.cat([_pixels(reference), _pixels(image)])
            session = Sam2VideoInferenceSession(
                video, size, size, model.device, model.device, dtype=torch.float32
            )
            prompt = torch.tensor(cv2.resize(mask.astype(np.float32), (size, size)) > 0.5)
            session.add_mask_inputs(session.obj_id_to_idx(0), 0, prompt.float()[None, None])
            session.obj_with_new_inputs = [0]  # type: ignore[attr-defined, unused-ignore]
            for number, each in enumerate((reference, image)):
                if (key := each.tobytes()) in self._features:
                    session.cache.cache_vision_features(number, self._features.pop(key))
                found = model(session, frame_idx=number)
                self._features[key] = session.cache.get_vision_features(number)
            # The encoder takes most of the time, and discovery asks about a few images often.
            self._features = dict(list(self._features.items())[-OBJECTS.probes - 1 :])
            return {"masks": _masks(found.pred_masks[0], len(image))}

        return _without_specks(self._cached(run, reference, mask, image)["masks"][0])

    def _cached(self, run: Callable[[], Mapping[str, Array]], *given: Array) -> Mapping[str, Array]:
        digest = hashlib.sha256(f"{self._name} {OBJECTS.model_size}".encode())
        for each in given:
            digest.update(repr(each.shape).encode() + each.tobytes())
        path = cache_folder("outlines") / f"{digest.hexdigest()[:32]}.npz"
        with suppress(OSError, ValueError):
            return unpack_arrays(path.read_bytes())
        with torch.no_grad():
            answer = run()
        with suppress(HeadwayError), staged(path) as file:
            file.write_bytes(pack_arrays(answer))
        return answer

    @cached_property
    def _image_model(self) -> Any:
        return self._load("Sam2")

    @cached_property
    def _video_model(self) -> Any:
        return self._load("Sam2Video")

    def _load(self, kind: str) -> Any:
        """At half of its usual size, which takes a quarter of the time."""
        size = OBJECTS.model_size
        try:
            import transformers

            from headway_export.teachers.hub import DEVICE, loading

            with loading(self._name) as place:
                config = getattr(transformers, f"{kind}Config").from_pretrained(place)
                config.image_size = config.prompt_encoder_config.image_size = size
                config.vision_config.backbone_feature_sizes = [[size // n] * 2 for n in (4, 8, 16)]
                config.memory_attention_rope_feat_sizes = [size // 16] * 2
                model, found = getattr(transformers, f"{kind}Model").from_pretrained(
                    place, config=config, use_safetensors=True, output_loading_info=True
                )
                if found["missing_keys"]:
                    raise ValueError("it is no SAM 2")
        except ModuleNotFoundError as error:
            message = f"The segmenter needs {error.name}. Install the `train` extra again."
            raise SegmenterError(message) from error
        except HeadwayError as error:
            raise SegmenterError(f"{error} That is for --segmenter.") from error
        return model.to(DEVICE, torch.float32).eval()


def _pixels(image: Image) -> Tensor:
    large = cv2.resize(image, (OBJECTS.model_size,) * 2, interpolation=cv2.INTER_CUBIC)
    pixels = (large / 255 - IMAGENET_MEAN) / IMAGENET_STD
    return torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]


def _without_specks(mask: Array) -> Array:
    parts: Array = cv2.connectedComponents(mask.astype(np.uint8))[1]
    sizes = np.bincount(parts[mask], minlength=1)
    return np.asarray(mask & (sizes[parts] >= sizes.max() / 4))


def _masks(logits: Tensor, size: int) -> Array:
    return np.array([cv2.resize(each, (size, size)) > 0 for each in logits.cpu().numpy()])
