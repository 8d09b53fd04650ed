"""The teacher's outline of one object in one demonstration."""

from dataclasses import dataclass

from headway.core.arrays import Array, Image


@dataclass(frozen=True)
class Outline:
    """An object as it lies in one camera's view, when one demonstration's work begins."""

    name: str
    camera: int
    episode: int
    """The demonstration's number among those that training reads."""
    begins: float
    image: Image
    mask: Array
    goal: Array | None = None
    """The mask, in the same image, of what it will be put on or in. None if there is no such."""
