"""What to simulate in the lab: a task, a seed, and what the expert is told to get wrong."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

LabFault = Literal["wrong_object", "hover", "knock", "knock_own", "drop", "miss"]
Colour = tuple[float, float, float]
INSTRUCTION = "Put the mug on the plate"


class Colours(NamedTuple):
    """All that one of the lab's tasks differs in from another."""

    table: Colour
    mug: Colour
    lookalike: Colour


LAB_TASKS = {
    "clutter": Colours(table=(0.62, 0.5, 0.37), mug=(0.8, 0.13, 0.12), lookalike=(0.88, 0.36, 0.1)),
    "pale": Colours(table=(0.84, 0.82, 0.77), mug=(0.97, 0.93, 0.8), lookalike=(0.8, 0.88, 0.97)),
}


@dataclass(frozen=True)
class LabTake:
    """The specification of one episode. Physics decides whether it goes as it is meant to."""

    task: str
    seed: int
    fault: LabFault | None = None
    retry: bool = False
    """Whether the first grasp misses, and a second one follows."""
