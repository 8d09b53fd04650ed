"""From one task's demonstrations to a bundle."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.calibration import fit_band, fit_scales, fit_thresholds
from headway.evaluation.metrics import clock, judge
from headway.evaluation.promise import promise, require_enough
from headway.evaluation.replay import follow
from headway.recordings.episode import Episode, read_each
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.bundle import Bundle
from headway.runtime.graphs import checksum
from headway.runtime.start_view import save_start
from headway_export.card import Findings, write_card
from headway_export.demonstration import sample
from headway_export.distillation.school import School
from headway_export.encoder import load_encoder
from headway_export.fidelity import check_fidelity
from headway_export.graph_files import graph_files
from headway_export.networks import Networks
from headway_export.odd_episodes import odd_ones
from headway_export.origin import open_origin, save_heads
from headway_export.outline import outline
from headway_export.parallel import run_all
from headway_export.settings import Settings
from headway_export.subgoals import choose_subgoals
from headway_export.survey import Survey, survey
from headway_export.teaching.counsel import Counsel
from headway_export.teaching.guidance import guide, place_subgoals
from headway_export.validation import HeldOut, hold_out, joints_of
from headway_export.workshop import Workshop

log = logging.getLogger(__name__)

FRAMES_AN_EPISODE = (16, 150)
STEPS = 50
"""Between the levels of progress that a short task's network tells apart."""


class Training:
    """Making one trains the large network. `write` distils it, calibrates, and saves the bundle."""

    def __init__(self, counsel: Counsel, task: str, settings: Settings, bar: Progress) -> None:
        self._counsel, self._settings, self._bar = counsel, settings, bar
        self._surveys = surveys = _survey_all(counsel.episodes, settings, bar)
        successes = [each for each in surveys if each.episode.outcome != "failure"]
        require_enough(len(successes), f"'{task}'", settings.fewest_episodes)
        self.encoder = load_encoder(settings.encoder)
        self._origin = origin = (
            open_origin(settings.origin, self.encoder) if settings.origin else None
        )
        self._bundle = bundle = outline(task, successes, origin, settings)

        cameras = bundle.cameras
        count = int(np.clip(settings.frames // len(successes) // len(cameras), *FRAMES_AN_EPISODE))
        crop = partial(sample, bundle=bundle, count=count, joints=settings.joints)
        self._episodes = [each.episode for each in surveys]
        self._demos = guide(run_all(crop, surveys, bar, "Cropping"), self._episodes, counsel)
        if origin and not bundle.joints and joints_of(self._demos):
            log.warning(
                "The joints are ignored, as %s has none. Train without --from to use them.",
                settings.origin,
            )
        spares = [number for number, camera in enumerate(cameras) if camera.spare]
        self._workshop = workshop = Workshop(self._demos, self.encoder, spares, settings, bar)

        levels, begin = round(STEPS / bundle.profile.grain) + 1, origin.heads if origin else ()
        large = workshop.train(range(len(surveys)), levels, begin)
        enough = len(successes) > settings.fewest_episodes
        self._odd = odd_ones(self._demos, large, bar) if enough else {}
        for number, reason in self._odd.items():
            log.warning("Leaving out episode %s: %s.", self._episodes[number].name, reason)
        if self._odd:
            large = workshop.train([n for n in large.episodes if n not in self._odd], levels, begin)
        self._kept = [self._demos[n] for n in large.episodes if not self._demos[n].failed]
        self.school = School(large, workshop.bank, bundle.profile, self._replay, settings, bar)

    def write(self, folder: Path) -> tuple[Bundle, Findings]:
        choice = self.school.choose(len(self._kept))
        networks = choice.networks
        held_out = self._replay(networks, networks.episodes)
        files = graph_files(networks, self._workshop.bank)
        bundle = replace(
            self._calibrated(held_out),
            trained_on=(
                *self._bundle.trained_on,
                *(self._surveys[number].fingerprint for number in networks.episodes),
            ),
            checksums={name: checksum(data) for name, data in files.items()},
            joints=self._bundle.joints if self._origin else joints_of(self._kept),
        )
        subgoals, source = choose_subgoals(
            bundle,
            on_cpu(networks.shipped),
            self._workshop.scenes(networks.episodes),
            self._settings,
            self._counsel.subgoals,
            place_subgoals(self._demos, self._episodes, self._counsel),
        )
        profile = replace(bundle.profile, subgoals=subgoals)
        bundle = replace(bundle, profile=profile)
        findings = Findings(
            verdicts=[judge(each.case, partial(follow, profile)) for each in held_out],
            clock=[judge(each.case, clock(profile.duration)) for each in held_out],
            choice=choice,
            fidelity=check_fidelity(files),
            subgoals_from=source,
            left_out={self._episodes[number].name: why for number, why in self._odd.items()},
        )
        if findings.doubtful:
            log.warning(
                "These demonstrations are unlike the rest, and may slacken the alarms: %s. "
                "Watch them, and leave any bad ones out.",
                ", ".join(verdict.episode for verdict in findings.doubtful),
            )
        folder.mkdir(parents=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
        save_heads(folder, [fold.head.state_dict() for fold in networks.folds], self.encoder)
        bundle.save_manifest(folder)
        save_start(folder, [demo.views[0] for demo in self._kept])
        write_card(folder, bundle, findings, self._kept, self._settings, self._counsel)
        return bundle, findings

    def _replay(self, networks: Networks, episodes: Sequence[int]) -> list[HeldOut]:
        def replay(number: int) -> HeldOut:
            others = [self._demos[n] for n in networks.episodes if n != number]
            bundle = (
                self._bundle if self._origin else replace(self._bundle, joints=joints_of(others))
            )
            return hold_out(self._surveys[number], networks.held_out(number), bundle)

        return run_all(replay, episodes, self._bar, "Replaying")

    def _calibrated(self, held_out: Sequence[HeldOut]) -> Bundle:
        runs = [each.versions for each in held_out if each.versions]
        profile, rate = self._bundle.profile, self._settings.false_alarm_rate
        if self._origin:
            profile = self._origin.no_stricter(fit_thresholds(profile, runs, rate))
        else:
            profile = fit_thresholds(fit_scales(profile, runs), runs, rate)
        calibration = promise(rate, len(runs), cross_validated=True)
        return replace(self._bundle, profile=fit_band(profile, runs), calibration=calibration)


def _survey_all(episodes: Sequence[Episode], settings: Settings, bar: Progress) -> list[Survey]:
    tracked = bar.track(episodes, description="Reading")
    surveys: dict[str, Survey] = {}
    for each in read_each(tracked, lambda episode: survey(episode, settings.cameras)):
        # A copy would be scored by a network that trained on its twin.
        twin = surveys.setdefault(each.fingerprint, each)
        if twin is not each:
            log.warning(
                "Skipping episode %s: it is a copy of %s.", each.episode.name, twin.episode.name
            )
    return list(surveys.values())
