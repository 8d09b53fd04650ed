"""Which tasks an English instruction rephrases.

Embeddings of whole sentences put opposites closer than paraphrases. So both texts are reduced to
plain wording and must then agree word for word, in order: a negation, a second task or a missing
object leaves a word with no partner. Only the synonyms listed here stand for each other.
"""

import re
from collections.abc import Iterable

MAX_CHARACTERS = 500
"""Bounds the time that the patterns can take."""

_PARTICLE = "on|off|in|out|up|down|away"
_ASKING = "(can|could|would|will) you|i (need|want|would like) you to|go ahead and"
_REWRITES = (
    # Courtesy.
    (r"\b(please|kindly)\b ?", ""),
    (rf"^((now|just|{_ASKING}) )+", ""),
    (r"( (now|for me|thanks|thank you))* ?$", ""),
    # Places.
    (r"\b(into|inside of|inside)\b", "in"),
    (r"\b(down )?(onto|on top of|atop|upon|on)\b(?= )", "on"),
    (r"\b(out of|off of)\b", "from"),
    (r"\b(to|towards?) (the )?(left|right)$", r"\3"),
    # Verbs with a result or a particle. The articles still tell "open the" from "the open".
    (r"^(push|pull|slide|swing|get) (open|shut|closed) (?=the )", r"\2 "),
    (r"^(push|pull|slide|swing|get) (.+) (open|shut|closed)$", r"\3 \2"),
    (r"^give (the .+) a (press|push|pull|turn|wipe|shake|stir)$", r"\2 \1"),
    (rf"^(\w+) (.+) ({_PARTICLE})$", r"\1 \3 \2"),
    (rf"^(\w+) ({_PARTICLE}) ", r"\1-\2 "),
    (r"^(open|close|fold|lift|tighten|clean|fill|hang|stack)-up ", r"\1 "),
    (r"^(wipe-down|wipe-off) ", "wipe "),
    # Verbs that mean the same only with a certain object, a source or a destination.
    (r"^(press|push|hit|tap)(-down|-on)? (on )?(?=.*\b(button|key|pedal)$)", "press "),
    (r"^(pick-up|take|grab) (.+) and (then )?(put|place|set|drop) it ", r"\4 \2 "),
    (r"^(remove|take|take-out|get|pull|lift) (.+) (from|off) ", r"take \2 from "),
    (r"^(place|set|lay|move|transfer|carry|bring) (?=.+ (in|on|to) )", "put "),
    (r"^(drop|insert) (?=.+ in )", "put "),
    (r"^stack (?=.*[^s] on )", "put "),  # To stack cups on a shelf is more than to put them there.
    (r"^put (.+) (to .+) (from .+)", r"put \1 \3 \2"),
    # Articles, but not the name in "put A on B" or "bin A".
    (rf"\b(the|an|this|that|my|some|a(?! ({_PARTICLE}|to|from|and)\b)) ", ""),
)

_SYNONYMS = (
    "close shut closed",
    "push slide shove nudge",
    "pick-up take grab grasp lift",
    "lift raise move-up pull-up",
    "turn-on switch-on power-on",
    "turn-off switch-off power-off shut-off",
    "turn rotate twist",
    "wipe clean",
    "throw toss",
    "top upper topmost",
    "bottom lower lowest",
    "big large",
    "small little",
    "under below beneath underneath",
    "grey gray",
    "cube block",
    "fridge refrigerator",
)
_GROUPS = [set(group.split()) for group in _SYNONYMS]


class Instructions:
    """Matches an instruction to the tasks that are loaded."""

    def __init__(self, tasks: Iterable[str]) -> None:
        self._tasks = {task: _plain_words(task) for task in tasks}

    def meanings(self, instruction: str) -> list[str]:
        """The tasks that it may mean. Anything but exactly one is a reason to refuse."""
        if len(instruction) > MAX_CHARACTERS or not (said := _plain_words(instruction)):
            return []
        return [task for task, words in self._tasks.items() if words == said] or [
            task
            for task, words in self._tasks.items()
            if len(said) == len(words) and all(map(_is_synonym, said, words))
        ]


def _is_synonym(said: str, word: str) -> bool:
    vague = said == "to" and word in ("in", "on")
    return said == word or vague or any({said, word} <= group for group in _GROUPS)


def _plain_words(text: str) -> list[str]:
    # Signs and symbols stay, since they may carry the meaning.
    text = " ".join(re.findall(r"-?\d+(?:[.,]\d+)*|[^\W_]+|[^\w\s.,;:!?\"-]", text.casefold()))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.split()
