"""The parts of prompts that several teachers, or a teacher and its tuning, have in common."""

from collections.abc import Iterable, Sequence

from headway.core.arrays import Image
from headway_export.teachers.clips import Prompt

QUESTIONS = (
    "The task is: {task}. Did the robot succeed? Answer yes or no.",
    "A robot was told: {task}. Has it done so by the last image? Answer yes or no.",
    "Is this task complete at the end: {task}? Answer yes or no.",
)
ANSWERS = ("Yes", "No")
QUESTION_FRAMES = 2
"""The last frames of a clip, which are what those questions are about."""


def question(images: Sequence[Image], wording: str, task: str) -> Prompt:
    return [*images[-QUESTION_FRAMES:], wording.format(task=task)]


def numbered(images: Iterable[Image]) -> Prompt:
    return [part for n, image in enumerate(images, start=1) for part in (f"\nFrame {n}:", image)]
