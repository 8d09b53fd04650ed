"""A language model writes a reward program, and revises it from its measured score.

It plans the stages before it codes (Language2Rewards), is told the state's fields (Text2Reward),
and is shown what its best program so far gave along real episodes (Eureka).
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from headway.errors import HeadwayError
from headway.evaluation.metrics import order
from headway_export.labelling.scale import Scale, known_endings, separation
from headway_export.teachers.contract import Clip, Opinion
from headway_export.teachers.program import ProgramError, run_program
from headway_export.teachers.vlm.chat import Chat


@dataclass(frozen=True)
class Draft:
    """One reward program that the model wrote, with how well it did."""

    code: str
    score: float | None = None
    """Higher is better. None if the program was not run, and minus infinity if it failed."""
    report: str = ""

    @property
    def works(self) -> bool:
        return self.score is not None and self.score > -np.inf


def draft_program(
    chat: Chat,
    task: str,
    clips: Sequence[Clip],
    outcomes: Sequence[str | None],
    rounds: int,
    consent: Callable[[str], bool],
    show: Callable[[str], None],
    most_tokens: int = 700,
) -> Draft:
    """The best draft. No code runs unless `consent` has been shown it and has agreed."""
    request, feedback = _request(task, clips), ""
    best: Draft | None = None
    for number in range(1, rounds + 1):
        try:
            code = _code_in(chat.write([request + feedback], most_tokens))
            if "def reward" not in code:
                latest = Draft(code, -np.inf, "It defines no reward(state).")
            elif consent(code):
                latest = _measure(code, clips, outcomes)
            else:
                return best if best and best.works else Draft(code)
        except (HeadwayError, KeyboardInterrupt) as error:
            if not (best and best.works):
                raise
            show(f"Stopping at draft {number}. {error}")
            break
        show(f"Draft {number}: {latest.report}")
        if best is None or (latest.score or 0) >= (best.score or 0):
            best = latest
        feedback = "".join(
            f"\n\nYour {which} program:\n```python\n{each.code}```\nIt gave this. {each.report}"
            for each, which in {best: "best", latest: "last"}.items()
        )
        feedback += "\n\nWrite a better one."
    assert best is not None
    return best


def _request(task: str, clips: Sequence[Clip]) -> str:
    def usual(name: str, frame: int) -> float:
        return float(np.nanmedian([clip.states[frame].get(name, np.nan) for clip in clips]))

    fields = "".join(
        f"\n  state[{name!r}]: tends to go from {usual(name, 0):.3g} to {usual(name, -1):.3g}"
        for name in clips[0].states[0]
    )
    return (
        f"A robot's task is: {task}.\nIts state is a dict of numbers:{fields}\n\n"
        "Write Python in one code block. Begin with comments that list the task's stages. Then "
        "define reward(state), a float that rises as the task gets nearer to done, and "
        "success(state), which is True only when it is done. Import only math or numpy."
    )


def _code_in(reply: str) -> str:
    """The reply's code, without control characters, which could hide a line from its reader."""
    blocks = re.findall(r"(?s)```[^\n]*\n(.*?)(?:```|\Z)", reply)
    code = next((block for block in blocks if "def reward" in block), (*blocks, reply)[0])
    return "".join(c for c in code if c.isprintable() or c in "\n\t").strip() + "\n"


def _measure(code: str, clips: Sequence[Clip], outcomes: Sequence[str | None]) -> Draft:
    try:
        opinions = [run_program(code, clip.states) for clip in clips]
    except ProgramError as error:
        return Draft(code, -np.inf, f"It failed: {error}.")
    pairs = list(zip(opinions, outcomes, strict=True))
    not_failed = [opinion for opinion, outcome in pairs if outcome != "failure"] or opinions
    score = float(np.mean([order(opinion.progress) for opinion in not_failed]))
    report = (
        f"Its order is {score:.2f}, of at most 1. Along a good episode: {_along(not_failed[0])}."
    )
    good, bad = known_endings(Scale(), opinions, outcomes)
    if len(good) and len(bad):
        apart, failed = separation(good, bad), opinions[outcomes.index("failure")]
        report += f" It tells successes from failures with an AUC of {apart:.2f}."
        return Draft(code, score + 2 * apart - 1, f"{report} Along a failure: {_along(failed)}.")
    return Draft(code, score, report)


def _along(opinion: Opinion) -> str:
    ending = "" if opinion.success is None else f", success {opinion.success:g}"
    return " ".join(f"{value:.2g}" for value in opinion.progress) + ending
