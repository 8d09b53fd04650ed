"""Checks the int8 network against the float one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.arrays import Views
from headway.errors import HeadwayError
from headway.runtime.network import Network
from headway_export.demonstration import Demonstration
from headway_export.networks import Networks

FRAMES = 128
TOLERANCE = 0.05


@dataclass(frozen=True)
class Fidelity:
    """Mean absolute differences between the two networks' answers."""

    frames: int
    progress: float
    success: float


def check_fidelity(networks: Networks, demos: Sequence[Demonstration]) -> Fidelity:
    frames = [views for demo in demos for views in demo.views]
    chosen = [frames[i] for i in np.random.default_rng(0).permutation(len(frames))[:FRAMES]]
    int8, exact = (
        [_answer(network, views) for views in chosen]
        for network in (Network(networks.shipped), Network(networks.unquantised))
    )
    progress, success = np.abs(np.subtract(int8, exact)).mean(axis=0)
    if not max(progress, success) <= TOLERANCE:
        raise HeadwayError(
            f"The int8 network strays from the float one, by {progress:.2f} in progress and "
            f"{success:.2f} in success. Try another --seed or --encoder."
        )
    return Fidelity(len(chosen), float(progress), float(success))


def _answer(network: Network, views: Views) -> tuple[float, float]:
    distribution, success, *_ = network(views)
    return float(distribution @ np.linspace(0, 1, len(distribution))), success
