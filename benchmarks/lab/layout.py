"""Where the things stand: anywhere in reach, with room for the hand between them."""

from itertools import combinations

import numpy as np

from headway.core.arrays import Array

_REACH = (0.33, -0.27), (0.66, 0.27)
_ROOM = {"mug": 0.06, "lookalike": 0.06, "plate": 0.08, "bottle": 0.08, "sponge": 0.05, "tin": 0.04}
"""The radius that each thing keeps free."""
_BESIDE = 0.09, 0.12
_SHORTEST_CARRY = 0.2


def draw_layout(rng: np.random.Generator, *, blocked: bool) -> dict[str, Array]:
    """Each thing's x and y. If `blocked`, the bottle stands between the mug and the plate."""
    while True:
        places = dict(zip(_ROOM, rng.uniform(*_REACH, (len(_ROOM), 2)), strict=True))
        angle = rng.uniform(0, 2 * np.pi)
        beside = rng.uniform(*_BESIDE) * np.array([np.cos(angle), np.sin(angle)])
        # Either mug is as likely to be the outer one, so that its place does not tell them apart.
        places["mug"], places["lookalike"] = places["mug"] + beside / 2, places["mug"] - beside / 2
        if blocked:
            on_the_way = places["mug"] + rng.uniform(0.3, 0.7) * (places["plate"] - places["mug"])
            places["bottle"] = on_the_way + rng.uniform(-0.025, 0.025, 2)
        if _has_room(places) and not _hides_a_mug(places):
            return places


def _has_room(places: dict[str, Array]) -> bool:
    def least(*pair: str) -> float:
        if pair == ("mug", "lookalike"):
            return 0.0
        carried = pair in (("mug", "plate"), ("lookalike", "plate"))
        return _SHORTEST_CARRY if carried else sum(_ROOM[name] for name in pair)

    return all(
        np.linalg.norm(places[a] - places[b]) >= least(a, b) for a, b in combinations(_ROOM, 2)
    )


def _hides_a_mug(places: dict[str, Array]) -> bool:
    """Whether the bottle stands between the camera and a mug."""
    offsets = (places["bottle"] - places[name] for name in ("mug", "lookalike"))
    return any(0 < x < 0.2 and abs(y) < 0.05 for x, y in offsets)
