"""RL-VLM-F: a model describes two frames, and then chooses from its description alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from headway.core.arrays import Image
from headway_export.teachers import Clip, Goal, Moment, Opinion, Preference
from headway_export.teachers.clips import rng_for
from headway_export.teachers.contract import instruction, require_range
from headway_export.teachers.vlm.chat import ChatTeacher

RIVALS = 64
"""The episodes that are held in memory to compare others with."""


@dataclass
class RLVLMF(ChatTeacher):
    """The teacher that compares `pairs` frames of each episode with frames of any episode."""

    pairs: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self.pairs, 1, 100, "pairs")

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:
        self._rivals = list(islice(clips, RIVALS))

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        rng, task, preferences = rng_for(clip), instruction(goal), []
        for _ in range(self.pairs):
            rival = self._rivals[rng.integers(len(self._rivals))]
            pair = [(each, int(rng.integers(len(each.t)))) for each in (clip, rival)]
            rng.shuffle(pair)
            choice = self._choose(task, *(each.images[n] for each, n in pair))
            first, second = (Moment(each.episode, each.t[n]) for each, n in pair)
            if choice is not None and first != second:
                preferences.append(Preference(first, second, choice))
        return Opinion(preferences=preferences, abstention="" if preferences else "no preference")

    def _choose(self, task: str, first: Image, second: Image) -> float | None:
        asked = f"The goal is: {task}. What does each image show, and which is nearer the goal?"
        description = self.chat.write(["Image A:", first, "\nImage B:", second, f"\n{asked}"], 64)
        a, b, neither = self.chat.score_words(
            [
                f"Two images, A and B, were described in answer to: {asked}\n\n{description}\n\n"
                "Going by that, which image is nearer the goal? Answer A, B or Neither."
            ],
            ("A", "B", "Neither"),
        )
        return None if neither > max(a, b) else float(np.exp(a - np.logaddexp(a, b)))
