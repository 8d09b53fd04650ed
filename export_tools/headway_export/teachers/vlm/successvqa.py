"""SuccessVQA (Du et al., 2023): success as a yes-or-no question, in several wordings."""

from dataclasses import dataclass
from functools import cached_property
from math import tanh
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from headway.errors import HeadwayError
from headway_export.teachers.contract import Clip, Goal, Opinion, instruction
from headway_export.teachers.vlm.chat import Chat, ChatTeacher
from headway_export.teachers.vlm.prompted import ANSWERS, QUESTIONS, question

if TYPE_CHECKING:
    from headway_export.teachers.vlm.tuned_file import Tuned


@dataclass
class SuccessVQA(ChatTeacher):
    """The more the wordings disagree, the lower its confidence. `tuned` is from `headway tune`."""

    tuned: Path | None = None

    def __post_init__(self) -> None:
        if self.tuned:
            if self.model or self.url or self.size != ChatTeacher.size:
                raise HeadwayError(f"{self.tuned} decides the model and size. Give tuned alone.")
            self.model = "tuned"
        super().__post_init__()

    @cached_property
    def _tuned(self) -> "Tuned | None":
        if self.tuned is None:
            return None
        from headway_export.teachers.vlm.tuned_file import open_tuned

        return open_tuned(self.tuned)

    @cached_property
    def chat(self) -> Chat:
        return self._tuned.chat if self._tuned else super().chat

    def was_tuned_on(self, clip: Clip) -> bool:
        return self._tuned is not None and self._tuned.has_seen(clip)

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        task = instruction(goal)
        images = clip.images[-self._tuned.frames :] if self._tuned else clip.images
        prompts = [question(images, wording, task) for wording in QUESTIONS]
        weights = (self.chat.score_words(prompt, ANSWERS) for prompt in prompts)
        chances = [(1 + tanh((yes - no) / 2)) / 2 for yes, no in weights]
        return Opinion(success=fmean(chances), confidence=1 - (max(chances) - min(chances)))
