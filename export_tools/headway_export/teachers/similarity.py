"""Progress as likeness to the goal: its text or images by SigLIP or CLIP, its images by DINOv2."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import PIL.Image
import torch
import transformers
from torch import Tensor

from headway.core.arrays import Image
from headway.errors import HeadwayError
from headway_export.teachers.clips import digest_of
from headway_export.teachers.contract import Clip, Goal, Opinion, Teacher
from headway_export.teachers.hub import DEVICE, load_weights, loading

FOR_TEXT = "google/siglip-base-patch16-224"
FOR_IMAGES = "facebook/dinov2-small"


class Similarity(Teacher):
    """The teacher that takes a frame's cosine similarity to the goal for its progress."""

    def __init__(self, model: str = "") -> None:
        self._name = model

    def heeds_text(self, goal: Goal) -> bool:
        return _embedder(self._name).reads_text if self._name else not goal.images

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        name = self._name or (FOR_IMAGES if goal.images else FOR_TEXT)
        embedder = _embedder(name)
        targets = [embedder.images(goal.images)] if goal.images else []
        if goal.text and embedder.reads_text:
            targets.append(embedder.text(goal.text))
        if not targets:
            remedy = "--task or --goal-image" if embedder.reads_text else "--goal-image"
            raise HeadwayError(f"The model {name} has no goal to compare with. Give {remedy}.")
        frames = embedder.images(clip.images)
        nearest = torch.stack([(frames @ target.T).amax(dim=1) for target in targets])
        return Opinion(progress=nearest.mean(dim=0).tolist())


class _Embedder:
    """A model that turns images, and perhaps text, into unit vectors, a row each."""

    def __init__(self, name: str) -> None:
        self._seen: dict[str, Tensor] = {}
        self.text = cache(self._text)
        with loading(name) as place:
            self._model = load_weights(transformers.AutoModel, place)
            self.reads_text = hasattr(self._model, "get_text_features")
            kind = (
                transformers.AutoProcessor if self.reads_text else transformers.AutoImageProcessor
            )
            self._processor = kind.from_pretrained(place, trust_remote_code=False)

    def images(self, images: Sequence[Image]) -> Tensor:
        keys = [digest_of([image]) for image in images]
        for key, image in zip(keys, images, strict=True):
            if key not in self._seen:  # The goal and the controls show frames again.
                # Square, because these models' own preparation would cut the sides off.
                picture = PIL.Image.fromarray(image).resize((256, 256))
                pixels = self._processor(images=[picture], return_tensors="pt")["pixel_values"]
                embed = self._model.get_image_features if self.reads_text else self._model
                self._seen[key] = _unit(embed(pixel_values=pixels.to(DEVICE, self._model.dtype)))
        return torch.cat([self._seen[key] for key in keys])

    def _text(self, text: str) -> Tensor:
        tokens = self._processor(
            text=[text.lower()], padding="max_length", truncation=True, return_tensors="pt"
        )
        return _unit(self._model.get_text_features(**tokens.to(DEVICE)))


_embedder = cache(_Embedder)


def _unit(output: Any) -> Tensor:
    return torch.nn.functional.normalize(output.pooler_output.float().flatten(1), dim=1)
