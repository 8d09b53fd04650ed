"""Pictures of no task. A student that saw only one scene would take every other for it."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from headway.arrays import Array, Image
from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.network import INPUT
from headway_export.bank import Bank
from headway_export.distortions import relight
from headway_export.head import describe
from headway_export.networks import Networks


@dataclass(frozen=True)
class Strangers:
    """Single cameras' views, and what the large network makes of them."""

    views: Tensor
    features: Tensor
    scenes: Tensor

    def novelty(self, features: Tensor) -> Tensor:
        return 1 - (describe(features) @ self.scenes.to(features.device).T).amax(dim=1)


def meet_strangers(
    bank: Bank, rows: Tensor, large: Networks, count: int, rng: np.random.Generator
) -> Strangers:
    session = open_session(large.encoder.SerializeToString())
    views = strange_views(bank, rows, -(-count // bank.views.shape[1]), rng)
    features = np.concatenate([session.run(None, {INPUT: each})[0] for each in views])
    scenes = large.folds[0].scenes.flatten(0, 1)
    return Strangers(torch.from_numpy(views).flatten(0, 1), torch.from_numpy(features), scenes)


def strange_views(bank: Bank, rows: Tensor, count: int, rng: np.random.Generator) -> Array:
    known = bank.views[rng.choice(rows.numpy(), count)].numpy()
    return np.array([[_stranger(view, rng) for view in views] for views in known])


def _stranger(view: Image, rng: np.random.Generator) -> Image:
    """A collage of turned and tinted scraps of the view, and of plain shapes.

    Were it unlike any photograph, the student would learn to spot only such pictures.
    """
    size, picture = len(view), _scrap(view, rng)
    for _ in range(rng.choice([0, 2, 5, 12])):
        centre, extent = rng.uniform(0, size, 2), size * rng.uniform(0.2, 1.1, 2) ** 2
        box = centre.tolist(), extent.tolist(), rng.uniform(0, 180)
        plain = np.full_like(view, np.clip(rng.uniform(0, 255) + rng.normal(0, 25, 3), 0, 255))
        where: Array = np.zeros((size, size), np.float32)
        if rng.random() < 0.5:
            cv2.ellipse(where, box, [1], -1)
        else:
            cv2.fillConvexPoly(where, cv2.boxPoints(box).astype(np.int32), [1])
        where = cv2.GaussianBlur(where, (0, 0), rng.uniform(0.5, 2))
        piece = plain if rng.random() < 0.4 else _scrap(view, rng)
        picture = cv2.blendLinear(piece, picture, where, 1 - where)
    return relight(picture, rng)


def _scrap(view: Image, rng: np.random.Generator) -> Image:
    size, zoom = len(view), np.exp(rng.uniform(-0.7, 1.6))
    turn = cv2.getRotationMatrix2D(rng.uniform(0, size, 2).tolist(), rng.uniform(0, 360), zoom)
    scrap = cv2.warpAffine(view, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
    colours = np.eye(3)[rng.permutation(3)] if rng.random() < 0.5 else np.eye(3)
    grey = rng.uniform(0, 1) ** 2
    tinted = cv2.transform(scrap, ((1 - grey) * colours + grey / 3) * rng.uniform(0.8, 1.2, (3, 1)))
    return 255 - tinted if rng.random() < 0.2 else tinted
