"""TOPReward: progress is how likely "True" is after each prefix and a claim of success."""

from headway_export.teachers.contract import Clip, Goal, Opinion, instruction
from headway_export.teachers.vlm.chat import ChatTeacher


class TOPReward(ChatTeacher):
    """The paper rescales each episode to run from 0 to 1. That would finish every failure."""

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        claim = (
            f"In the frames above, a robot completes this task: {instruction(goal)}. "
            "Is that statement True or False? The statement is"
        )
        prefixes = (clip.images[: end + 1] for end in range(len(clip.images)))
        weights = (
            self.chat.score_words([*p, claim], ("True", "False"), reply=False) for p in prefixes
        )
        return Opinion(progress=[true for true, _ in weights])
