"""From one task's successful demonstrations to a bundle."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.calibration import fit_scales, fit_thresholds
from headway.core.profile import Profile
from headway.evaluation.controls import make_controls
from headway.evaluation.metrics import Case, clock, judge
from headway.evaluation.promise import promise, require_enough
from headway.evaluation.replay import follow, observe_episode
from headway.recordings.episode import Episode, read_each
from headway.runtime.bundle import MODEL, Bundle
from headway.runtime.network import Network
from headway.runtime.observer import FROZEN_AFTER
from headway_export.card import Findings, write_card
from headway_export.demonstration import sample
from headway_export.encoder import load_encoder
from headway_export.fidelity import check_fidelity
from headway_export.networks import train_networks
from headway_export.parallel import run_all
from headway_export.settings import Settings
from headway_export.subgoals import discover_subgoals, marked_subgoals
from headway_export.survey import Survey, find_workspace, survey

log = logging.getLogger(__name__)

FRAMES_AN_EPISODE = (16, 150)
HELD_FRAMES = 40


def train(
    episodes: Sequence[Episode], task: str, folder: Path, settings: Settings, bar: Progress
) -> tuple[Bundle, Findings]:
    surveys = _survey_all(episodes, task, settings, bar)
    encoder = load_encoder(settings.encoder)
    cameras = find_workspace(surveys)
    marked = marked_subgoals(surveys)
    count = int(np.clip(settings.frames // len(surveys) // len(cameras), *FRAMES_AN_EPISODE))
    crop = partial(sample, cameras=cameras, size=settings.size, count=count, subgoals=marked)
    demos = run_all(crop, surveys, bar, "Cropping")
    networks = train_networks(demos, encoder, settings, bar)
    fidelity = check_fidelity(networks, demos)

    profile = Profile(
        duration=float(np.median([each.done - each.begins for each in surveys])),
        subgoals=marked or discover_subgoals(networks.scenes, networks.progress),
    )
    bundle = Bundle(
        task=task,
        cameras=cameras,
        size=settings.size,
        frozen_after=_frozen_after(surveys, settings),
        profile=profile,
        calibration=promise(settings.false_alarm_rate, len(surveys), cross_validated=True),
        trained_on=tuple(each.fingerprint for each in surveys),
        model=networks.shipped,
    )
    pairs = list(zip(surveys, networks.held_out, strict=True))
    cases = run_all(lambda pair: _held_out_case(*pair, bundle), pairs, bar, "Calibrating")
    traces = [case.trace for case in cases]
    profile = fit_thresholds(fit_scales(profile, traces), traces, settings.false_alarm_rate)
    bundle = replace(bundle, profile=profile)
    findings = Findings(
        verdicts=[judge(case, partial(follow, profile)) for case in cases],
        clock=[judge(case, clock(profile.duration)) for case in cases],
        fidelity=fidelity,
        subgoals_marked=bool(marked),
    )
    if findings.odd:
        log.warning(
            "These demonstrations are unlike the rest, and may slacken the alarms: %s. "
            "Watch them, and leave any bad ones out.",
            ", ".join(verdict.episode for verdict in findings.odd),
        )
    folder.mkdir(parents=True)
    (folder / MODEL).write_bytes(bundle.model)
    bundle.save_manifest(folder)
    write_card(folder, bundle, findings, demos, settings)
    return bundle, findings


def _survey_all(
    episodes: Sequence[Episode], task: str, settings: Settings, bar: Progress
) -> list[Survey]:
    tracked = bar.track(episodes, description="Reading")
    surveys: dict[str, Survey] = {}
    for each in read_each(tracked, lambda episode: survey(episode, settings.cameras)):
        # A copy would be scored by a network that trained on its twin.
        twin = surveys.setdefault(each.fingerprint, each)
        if twin is not each:
            log.warning(
                "Skipping episode %s: it is a copy of %s.", each.episode.name, twin.episode.name
            )
    require_enough(len(surveys), f"'{task}'")
    return list(surveys.values())


def _frozen_after(surveys: Sequence[Survey], settings: Settings) -> float:
    if settings.frozen_after is not None:
        return settings.frozen_after
    repeating = sum(each.longest_repeat >= FROZEN_AFTER for each in surveys)
    if repeating <= settings.false_alarm_rate * len(surveys) + 1:
        return FROZEN_AFTER
    seconds = round(2 * max(each.longest_repeat for each in surveys), 1)
    log.warning(
        "%d of %d episodes repeat identical frames for %s s or more, so a camera will count as "
        "frozen only after %s s. For a noiseless simulator, train with --frozen-after 0.",
        *(repeating, len(surveys), FROZEN_AFTER, seconds),
    )
    return seconds


def _held_out_case(each: Survey, model: bytes, bundle: Bundle) -> Case:
    network = Network(model)
    observed = observe_episode(each.episode, each.cameras, bundle, network)
    controls = make_controls(observed, bundle, network, HELD_FRAMES)
    return Case(each.episode.name, observed.trace, controls)
