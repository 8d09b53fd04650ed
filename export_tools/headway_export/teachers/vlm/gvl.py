"""Generative value learning (GVL): a model says how much of the task each frame shows done."""

import re

import numpy as np

from headway_export.teachers.clips import Prompt, rng_for
from headway_export.teachers.contract import Clip, Goal, Opinion, instruction
from headway_export.teachers.vlm.chat import ChatTeacher
from headway_export.teachers.vlm.prompted import numbered


class GVL(ChatTeacher):
    """The frames are shuffled, so that their order gives nothing away."""

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        first, *later = clip.images
        order = rng_for(clip).permutation(len(later))
        prompt: Prompt = [
            f"A robot's task is: {instruction(goal)}. This is the start, 0% done:",
            first,
            "\nThe next frames are in random order, so judge each by itself.",
            *numbered(later[n] for n in order),
            f"\nHow much of the task is done in each of frames 1 to {len(later)}? "
            "Write a line for each, in the form 'Frame N: P%'.",
        ]
        reply = self.chat.write(prompt, 16 * len(later))
        found = re.findall(r"(?i)frame\s*(\d+)[^\d\n]*?(\d+(?:\.\d+)?)\s*%", reply)
        shares = {int(frame): float(percent) / 100 for frame, percent in found}
        answers = [shares.get(number + 1, np.inf) for number in range(len(later))]
        if max(answers) > 1:
            return self.abstain(f"the reply lacks a percentage a frame: {reply[:60]!r}")
        return Opinion(progress=[0, *(answers[n] for n in np.argsort(order))])
