"""Follows each episode with the network that never saw it, and names those that do not fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.core.calibration import Versions
from headway.core.joints import Joint, fit_joints
from headway.core.observation import Evidence
from headway.evaluation.controls import make_controls
from headway.evaluation.metrics import Case, order
from headway.evaluation.replay import observe_episode, versions
from headway.runtime.bundle import Bundle
from headway.runtime.network import Network
from headway_export.demonstration import Demonstration
from headway_export.survey import Survey

HELD_FRAMES = 30
MOST_ODD = 0.25
"""If a larger share of the episodes looks odd, the network is to blame and not they."""


@dataclass(frozen=True)
class HeldOut:
    case: Case
    versions: Versions
    """Empty for a failure, which has no say in the false-alarm rate."""


def hold_out(survey: Survey, model: bytes, bundle: Bundle) -> HeldOut:
    network, name = Network(model), survey.episode.name
    observed = observe_episode(survey.episode, survey.cameras, bundle, network)
    if survey.episode.outcome == "failure":
        return HeldOut(Case(name, observed.trace, None), [])
    controls = make_controls(observed, bundle, network, HELD_FRAMES)
    return HeldOut(Case(name, observed.trace, controls), versions(observed, bundle, network))


def joints_of(demos: Sequence[Demonstration]) -> tuple[Joint, ...]:
    """No joint, unless every demonstration has their state."""
    good = [demo for demo in demos if not demo.failed]
    if not all(any(demo.joints) for demo in good):
        return ()
    pairs = [(s, p) for demo in good for s, p in zip(demo.joints, demo.progress, strict=True) if s]
    return fit_joints([state for state, _ in pairs], np.array([level for _, level in pairs]))


def odd_ones(held_out: dict[int, HeldOut]) -> dict[int, str]:
    """Only plain cases: leaving out successes that are merely hard would break the promise."""
    signs = {number: _signs(each.case) for number, each in held_out.items()}
    good = [signs[number] for number, each in held_out.items() if each.versions]
    usual = _Signs(
        order=float(np.quantile([each.order for each in good], MOST_ODD)),
        ending=float(np.quantile([each.ending for each in good], MOST_ODD)),
        novelty=float(np.median([each.novelty for each in good])),
    )
    odd = {}
    for number, own in signs.items():
        if not held_out[number].versions:
            if own.ending > 0.95 and own.order > 0.9:
                odd[number] = "it is marked as a failure, but ends like the successes"
        elif own.novelty > max(5 * usual.novelty, 0.03):
            odd[number] = "it shows another scene"
        elif own.ending < 0.1 and usual.ending > 0.8:
            odd[number] = "it does not end like the others"
        elif own.order < 0.3 and usual.order > 0.8:
            odd[number] = "it does not go through the others' stages in their order"
    return odd if len(odd) <= MOST_ODD * len(held_out) else {}


@dataclass(frozen=True)
class _Signs:
    order: float
    ending: float
    novelty: float


def _signs(case: Case) -> _Signs:
    """From single frames, so that no filter smooths an oddity away."""
    frames = [seen for _, seen in case.trace if isinstance(seen, Evidence)]
    ending = frames[-max(len(frames) // 20, 1) :]
    return _Signs(
        order=order([float(seen.progress.argmax()) for seen in frames]),
        ending=float(np.median([max(seen.success, seen.stands) for seen in ending] or [0])),
        novelty=float(np.median([seen.novelty for seen in frames] or [1])),
    )
