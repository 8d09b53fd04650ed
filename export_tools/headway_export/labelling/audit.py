"""Measures, on the user's own episodes, how far a teacher can be trusted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np
from scipy.stats import fisher_exact, sem

from headway.evaluation.metrics import Share, order
from headway.recordings.episode import Episode
from headway.recordings.truth import true_outcome
from headway_export.config import LABELLING
from headway_export.labelling.labels import Label
from headway_export.labelling.scale import Scale, fit_scale, known_endings, separation
from headway_export.teachers.contract import Opinion

CONTROLS = {"frozen": "Frozen video", "rewound": "Rewound video", "wrong_task": "Wrong instruction"}


@dataclass(frozen=True)
class Audit:
    """One teacher's test results, and the weights that they earn it."""

    teacher: str
    labels: Mapping[Episode, Label]
    scale: Scale
    order: float | None
    """The mean rank correlation of its progress with time."""
    controls: Mapping[str, Share]
    """For each kind, how many controls were rightly not called a success."""
    known: int
    """How many episodes have a known outcome that the teacher was not tuned on."""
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


def audit(teacher: str, labels: Mapping[Episode, Label]) -> Audit:
    opinions = [label.opinion for label in labels.values()]
    outcomes = [None if label.tuned_on else true_outcome(each) for each, label in labels.items()]
    scale = fit_scale(opinions, outcomes)
    good, bad = known_endings(scale, opinions, outcomes)
    apart = separation(good, bad) if min(len(good), len(bad)) >= LABELLING.fewest_known else None
    controls = {
        kind: Share.true(
            scale.vote(label.controls[kind]) <= 0
            for label in labels.values()
            if kind in label.controls and scale.ending(label.controls[kind]) is not None
            # An episode that it calls a failure under any words shows nothing about the words.
            if kind != "wrong_task" or scale.vote(label.opinion) > 0
        )
        for kind in CONTROLS
    }
    altered = Share(*map(sum, zip(controls["frozen"], controls["rewound"], strict=True)))
    curves = [each for each in opinions if each.progress and not each.abstention]
    finished = [each.progress for each in curves if scale.vote(each) > 0]
    orders = [order(curve) for curve in finished or [each.progress for each in curves]]
    # They were picked by their last frames, which would lend noise some order.
    orderly = _beyond_chance([order(curve[:-1]) for curve in finished])

    problem = _problem(opinions, scale, altered, orderly)
    trust = 0.0 if problem else altered.hits / altered.of
    # One that ignores the instruction may still know this task, so it only counts for less.
    if (wrong_task := controls["wrong_task"]).of:
        trust *= (1 + wrong_task.hits / wrong_task.of) / 2
    if not problem and apart is not None and apart < LABELLING.least_separation:
        problem = "it does not tell the known successes from the known failures"
    names, timed = _subgoals(labels.values())
    return Audit(
        teacher=teacher,
        labels=labels,
        scale=scale,
        order=float(np.mean(orders)) if orders else None,
        controls=controls,
        known=len(good) + len(bad),
        separation=apart,
        progress_weight=trust * float(np.mean(orders)) if orderly else 0.0,
        success_weight=0.0 if problem else trust * (1 if apart is None else 2 * apart - 1),
        subgoals=names,
        timed=timed,
        problem=problem,
    )


def _problem(opinions: Sequence[Opinion], scale: Scale, altered: Share, orderly: bool) -> str:
    """Why neither its outcomes nor its progress count. `altered` has the controls that passed."""
    called = Share.true(scale.vote(each) > 0 for each in opinions if scale.ending(each) is not None)

    def could_be_chance(passed: int) -> bool:
        table = [[called.hits, called.of - called.hits], [altered.of - passed, passed]]
        return bool(fisher_exact(table, alternative="greater")[1] > LABELLING.significance)

    if not called.of:
        reasons = [each.abstention for each in opinions if each.abstention]
        return f"it abstains: {mode(reasons)}" if reasons else "it gives no progress or success"
    if altered.hits < LABELLING.least_passed * max(altered.of, 1):
        return "it calls frozen or rewound video a success"
    if called.of < (fewest := LABELLING.fewest_answers):
        return f"it answered for {called.of} episode(s), and an audit needs {fewest}"
    if called.hits and could_be_chance(altered.of):
        return (
            f"there are too few episodes to judge it: with {called.hits} success(es) among "
            f"{called.of}, no teacher could be told from chance, so give it more"
        )
    if could_be_chance(altered.hits):
        return "it calls real episodes a success hardly more often than frozen or rewound ones"
    if not orderly and all(each.success is None for each in opinions):
        return "its progress does not follow the episodes' order"
    return ""


def in_order(times: Sequence[float | None]) -> bool:
    """Whether all the times are known, and rise from after 0."""
    known = [t for t in times if t is not None]
    return len(known) == len(times) and all(a < b for a, b in pairwise([0, *known]))


def _beyond_chance(orders: Sequence[float]) -> bool:
    if len(orders) < 3:
        return False
    return bool(np.mean(orders) >= max(LABELLING.least_order, 3 * sem(orders)))


def _subgoals(labels: Iterable[Label]) -> tuple[tuple[str, ...], bool]:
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
    columns = [_column(each) for each in audits]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    return ["Audit", *(each.teacher for each in audits)], rows


def _column(audit: Audit) -> dict[str, str]:
    labels, verdict = audit.labels.values(), "used"
    if audit.dropped:
        verdict = f"dropped: {audit.problem}"
    elif audit.problem:
        verdict = f"used, but not for outcomes: {audit.problem}"
    elif audit.separation is None:
        verdict = "used; too few known outcomes to check it against"
        if tuned_on := sum(label.tuned_on for label in labels):
            verdict += f", beside the {tuned_on} that it was tuned on"
    apart = "-" if audit.separation is None else f"{audit.separation:.2f} on {audit.known}"
    return {
        "Episodes answered": _count(Share.true(not each.opinion.abstention for each in labels)),
        "Order": "-" if audit.order is None else f"{audit.order:.2f}",
        **{f"{title}: no success": _count(audit.controls[k]) for k, title in CONTROLS.items()},
        "Known outcomes told apart (AUC)": apart,
        "Weight in outcomes": f"{audit.success_weight:.2f}",
        "Weight in progress": f"{audit.progress_weight:.2f}",
        "Subgoals": ", ".join(audit.subgoals) or "-",
        "Verdict": verdict,
    }


def _count(share: Share) -> str:
    return f"{share.hits} of {share.of}" if share.of else "-"
