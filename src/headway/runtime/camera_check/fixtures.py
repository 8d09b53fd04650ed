"""Whether a camera had one pose in training, so that the things which never move can show it."""

from headway.core.arrays import Array
from headway.runtime.camera_check.config import CHECK
from headway.runtime.memory_bank import Variation


def fixture_variation(variation: Variation | None, number: int) -> Array | None:
    """How much each of a camera's places varies. None if it moved in or between demonstrations.

    A plain table looks the same from any pose, so a few steady places are no proof of one.
    """
    if variation is None:
        return None
    always, for_an_episode = ((each[number] < CHECK.steady).mean() for each in variation)
    one_pose = (
        for_an_episode >= CHECK.least_steady and always >= CHECK.least_shared * for_an_episode
    )
    return variation.overall[number] if one_pose else None
