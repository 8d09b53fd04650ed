"""Follows each episode with the network that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.core.calibration import Versions
from headway.core.joints import Joint, fit_joints
from headway.evaluation.controls import make_controls
from headway.evaluation.metrics import Case
from headway.evaluation.replay import observe_episode, versions
from headway.runtime.bundle import Bundle
from headway.runtime.network import Network
from headway_export.demonstration import Demonstration
from headway_export.survey import Survey

HELD_FRAMES = 30


@dataclass(frozen=True)
class HeldOut:
    case: Case
    versions: Versions
    """Empty for a failure, which has no say in the false-alarm rate."""


def hold_out(survey: Survey, network: Network, bundle: Bundle) -> HeldOut:
    name = survey.episode.name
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
