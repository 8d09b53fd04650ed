"""Measures, on the user's own episodes, how far a teacher can be trusted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import comb

import numpy as np

from headway.evaluation.metrics import Share, order
from headway_export.config import LABELLING
from headway_export.labelling.labels import Label
from headway_export.labelling.scale import (
    Scale,
    fit_scale,
    known_endings,
    separation,
)

CONTROLS = ("frozen", "rewound", "wrong_task")


@dataclass(frozen=True)
class Audit:
    """One teacher's test results, and the weights that they earn it."""

    teacher: str
    scale: Scale
    answered: Share
    order: float | None
    """The mean rank correlation of its progress with time."""
    controls: Mapping[str, Share]
    """For each kind, how many controls were rightly not called a success."""
    known: int
    """How many of the episodes have a known outcome."""
    tuned_on: int
    """How many the teacher was tuned on. Their outcomes do not count as known."""
    separation: float | None
    """The area under the ROC curve on those episodes, if there are enough of each kind."""
    progress_weight: float
    success_weight: float
    subgoals: tuple[str, ...]
    timed: bool
    """Whether its subgoals' times can be used, and not only their names."""
    problem: str
    """Why the teacher is not used for outcomes, if it is not."""

    @property
    def dropped(self) -> bool:
        return not (self.progress_weight or self.success_weight or self.subgoals)


def audit(teacher: str, labels: Sequence[Label], outcomes: Sequence[str | None]) -> Audit:
    opinions = [label.opinion for label in labels]
    outcomes = [
        None if label.tuned_on else outcome for label, outcome in zip(labels, outcomes, strict=True)
    ]
    scale = fit_scale(opinions, outcomes)
    good, bad = known_endings(scale, opinions, outcomes)
    apart = separation(good, bad) if min(len(good), len(bad)) >= LABELLING.fewest_known else None
    controls = {
        kind: Share.true(
            scale.vote(label.controls[kind]) <= 0
            for label in labels
            if kind in label.controls and scale.ending(label.controls[kind]) is not None
            # An episode that it calls a failure under any words shows nothing about the words.
            if kind != "wrong_task" or scale.vote(label.opinion) > 0
        )
        for kind in CONTROLS
    }
    altered = Share(*map(sum, zip(controls["frozen"], controls["rewound"], strict=True)))
    called = Share.true(scale.vote(o) > 0 for o in opinions if scale.ending(o) is not None)
    curves = [each for each in opinions if each.progress and not each.abstention]
    finished = [each.progress for each in curves if scale.vote(each) > 0]
    orders = [order(curve) for curve in finished or [each.progress for each in curves]]
    # They were picked by their last frames, which would lend noise some order.
    orderly = _beyond_chance([order(curve[:-1]) for curve in finished])

    reasons = Counter(opinion.abstention for opinion in opinions if opinion.abstention)
    problem = ""
    if not called.of:
        problem = (
            f"it abstains: {reasons.most_common(1)[0][0]}"
            if reasons
            else "it gives no progress or success"
        )
    elif altered.hits < LABELLING.least_passed * max(altered.of, 1):
        problem = "it calls frozen or rewound video a success"
    elif called.of < LABELLING.fewest_answers:
        problem = (
            f"it answered for {called.of} episode(s), and an audit needs {LABELLING.fewest_answers}"
        )
    elif called.hits and _fisher_p_value(called, Share(0, altered.of)) > LABELLING.significance:
        problem = (
            f"there are too few episodes to judge it: with {called.hits} success(es) among "
            f"{called.of}, no teacher could be told from chance, so give it more"
        )
    elif (
        _fisher_p_value(called, Share(altered.of - altered.hits, altered.of))
        > LABELLING.significance
    ):
        problem = "it calls real episodes a success hardly more often than frozen or rewound ones"
    elif not orderly and all(opinion.success is None for opinion in opinions):
        problem = "its progress does not follow the episodes' order"
    passed = not problem
    if passed and apart is not None and apart < LABELLING.least_separation:
        problem = "it does not tell the known successes from the known failures"

    # One that ignores the instruction may still know this task, so it only counts for less.
    wrong_task = controls["wrong_task"]
    trust = (
        altered.hits
        / max(altered.of, 1)
        * (1 + (wrong_task.hits / wrong_task.of if wrong_task.of else 1))
        / 2
    )
    names, timed = _subgoals(labels)
    return Audit(
        teacher=teacher,
        scale=scale,
        answered=Share.true(not opinion.abstention for opinion in opinions),
        order=float(np.mean(orders)) if orders else None,
        controls=controls,
        known=len(good) + len(bad),
        tuned_on=sum(label.tuned_on for label in labels),
        separation=apart,
        progress_weight=trust * float(np.mean(orders)) if passed and orderly else 0.0,
        success_weight=0.0 if problem else trust * (1 if apart is None else 2 * apart - 1),
        subgoals=names,
        timed=timed,
        problem=problem,
    )


def in_order(times: Sequence[float | None]) -> bool:
    """Whether all the times are known, and rise from after 0."""
    known = [t for t in times if t is not None]
    return len(known) == len(times) and all(a < b for a, b in pairwise([0, *known]))


def _beyond_chance(orders: Sequence[float]) -> bool:
    if len(orders) < 3:
        return False
    return bool(
        np.mean(orders)
        >= max(LABELLING.least_order, 3 * np.std(orders, ddof=1) / len(orders) ** 0.5)
    )


def _fisher_p_value(real: Share, altered: Share) -> float:
    """Fisher's exact test: the chance of so many of the calls falling on the real episodes."""
    calls = real.hits + altered.hits
    ways = (comb(real.of, n) * comb(altered.of, calls - n) for n in range(real.hits, calls + 1))
    return sum(ways) / comb(real.of + altered.of, calls)


def _subgoals(labels: Sequence[Label]) -> tuple[tuple[str, ...], bool]:
    """The names that most episodes agree on, and whether their times make sense."""
    named = [each for each in labels if each.opinion.subgoals and not each.opinion.abstention]
    lists = Counter(tuple(each.opinion.subgoals) for each in named)
    names, count = lists.most_common(1)[0] if lists else ((), 0)
    if count <= len(named) / 2 or not 2 <= len(names) <= 20:
        return (), False
    rising = [in_order(list(each.opinion.subgoals.values())[:-1]) for each in named]
    frozen = [each.controls["frozen"].subgoals for each in named if "frozen" in each.controls]
    untimed = [all(t is None for t in subgoals.values()) for subgoals in frozen]
    return names, bool(
        np.mean(rising) > 0.5 and np.mean(untimed or [False]) >= LABELLING.least_passed
    )


def audit_table(audits: Sequence[Audit]) -> tuple[list[str], list[list[str]]]:
    """The audits as a header and rows, with a column a teacher, for the card and the terminal."""
    titles = (
        "Episodes answered",
        "Order",
        "Frozen video: no success",
        "Rewound video: no success",
        "Wrong instruction: no success",
        "Known outcomes told apart (AUC)",
        "Weight in outcomes",
        "Weight in progress",
        "Subgoals",
        "Verdict",
    )
    rows = zip(titles, *map(_column, audits), strict=True)
    return ["Audit", *(each.teacher for each in audits)], [list(row) for row in rows]


def _column(audit: Audit) -> list[str]:
    verdict = "used"
    if audit.dropped:
        verdict = f"dropped: {audit.problem}"
    elif audit.problem:
        verdict = f"used, but not for outcomes: {audit.problem}"
    elif audit.separation is None:
        verdict = "used; too few known outcomes to check it against"
        verdict += f", beside the {audit.tuned_on} that it was tuned on" if audit.tuned_on else ""
    return [
        _count(audit.answered),
        "-" if audit.order is None else f"{audit.order:.2f}",
        *(_count(audit.controls[kind]) for kind in CONTROLS),
        "-" if audit.separation is None else f"{audit.separation:.2f} on {audit.known}",
        f"{audit.success_weight:.2f}",
        f"{audit.progress_weight:.2f}",
        ", ".join(audit.subgoals) or "-",
        verdict,
    ]


def _count(share: Share) -> str:
    return f"{share.hits} of {share.of}" if share.of else "-"
