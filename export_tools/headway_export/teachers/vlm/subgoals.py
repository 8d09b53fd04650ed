"""A model names the task's steps from a few episodes, and then finds them in each."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from headway_export.teachers.contract import Clip, Goal, Opinion, instruction
from headway_export.teachers.vlm.chat import ChatTeacher
from headway_export.teachers.vlm.prompted import numbered

NAMING_CLIPS = 3
MOST_STEPS = 6
"""A longer list is taken for a model's rambling."""


class Subgoals(ChatTeacher):
    """The teacher that gives subgoals."""

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:
        request = (
            f"In these frames a robot does this task: {instruction(goal)}. "
            "List its steps in order, as a numbered list, in at most four words each."
        )
        replies = (self.chat.write([*c.images, request], 64) for c in islice(clips, NAMING_CLIPS))
        lists = [names for reply in replies if 2 <= len(names := _steps(reply)) <= MOST_STEPS]
        self._names = Counter(lists).most_common(1)[0][0] if lists else ()

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        if not self._names:
            return self.abstain(f"the model did not list 2 to {MOST_STEPS} short steps")
        steps = "".join(f"\nStep {n}: {name}" for n, name in enumerate(self._names, start=1))
        request = (
            f"\nThe task, {instruction(goal)}, has these steps:{steps}\nIn which frame is each "
            "first complete? Write a line for each, in the form 'Step N: frame M', or 'never'."
        )
        reply = self.chat.write([*numbered(clip.images), request], 12 * len(self._names))
        frames = dict(re.findall(r"(?i)step\s*(\d+)[^\d\n]*?frame\s*(\d+)", reply))
        times = {str(number): t for number, t in enumerate(clip.t, start=1)}
        named = enumerate(self._names, start=1)
        return Opinion(subgoals={name: times.get(frames.get(str(n), "")) for n, name in named})


def _steps(reply: str) -> tuple[str, ...]:
    items = re.split(r"(?:^|\s)(?:\d+[.)]|[-*\u2022])\s+", reply)[1:]
    words = (re.findall(r"[^\W_]+", item.split("\n")[0].lower()) for item in items)
    names = tuple("_".join(each) for each in words)
    # A model that repeats itself, or writes sentences, has not found the steps.
    return names if len(set(names)) == len(names) and all(0 < len(n) <= 40 for n in names) else ()
