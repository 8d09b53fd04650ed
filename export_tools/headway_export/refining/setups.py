"""Gives a bundle another setup: a network of its own, for a new table or viewpoint."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.alarms.left_behind import LeftBehind
from headway.core.config import CALIBRATION
from headway.errors import HeadwayError
from headway.evaluation.calibration.files import rewrite_manifest
from headway.files.config import LIMITS
from headway.recordings.episode import Episode
from headway.recordings.truth import is_confirmed, marks_of
from headway.runtime.bundle import CARD, HEADS, MANIFEST, Bundle
from headway_export import objects_card
from headway_export.card import PICTURE
from headway_export.config import CHECKS, TrainingConfig
from headway_export.hindsight.runs import UnknownSetup
from headway_export.hindsight.teacher import was_cut_short
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.pipeline import train
from headway_export.validation import ValidationReport

log = logging.getLogger(__name__)


def episodes_of_new_setup(
    runs: Sequence[UnknownSetup], old: Bundle, *, alone: bool
) -> list[Episode]:
    """Those to train on. If they are too few, none, which is an error if they came `alone`."""
    episodes = [
        each.episode if is_confirmed(each.episode) else _unlabelled(each.episode)
        for each in runs
        if is_confirmed(each.episode) or not was_cut_short(each.stats, old.profile)
    ]
    fewest = CALIBRATION.fewest_demonstrations
    if not runs:
        return []
    if sum(each.outcome != "failure" for each in episodes) < fewest:
        problem = (
            f"The bundle is blind in {len(runs)} run(s), such as {runs[0].episode.source.path}, "
            f"and cannot learn from them. If they show '{old.task}' at a new table or from a new "
            f"viewpoint, give {fewest} from there that succeed, with no pause or retry."
        )
        if alone:
            raise HeadwayError(problem)
        log.warning("%s", problem)
        return []
    if len(old.setups) >= LIMITS.setups:
        raise HeadwayError(
            f"{old.folder} has {LIMITS.setups} setups, which is the limit. For another, make a "
            "bundle with `headway train --from`."
        )
    return episodes


def add_setup(
    old: Bundle, episodes: Sequence[Episode], folder: Path, config: TrainingConfig, bar: Progress
) -> tuple[Bundle, ValidationReport]:
    """Adapt the bundle to the episodes, in `folder`."""
    outlined = LeftBehind.name in old.profile.scales or config.clicks
    config = replace(
        config,
        base=old.folder,
        frozen_after=old.frozen_after,
        segmenter=config.segmenter if outlined else "",
    )
    bundle, report = train(PseudoLabels(episodes), old.task, folder, config, bar)
    assumed = [e.name for e in episodes if not e.outcome and e.name not in report.outliers]
    successes = [each for each in report.verdicts if each.truth == "success"]
    if np.median([each.order for each in successes]) < CHECKS.usual_above:
        raise HeadwayError(
            f"The runs in which the bundle is blind, such as {episodes[0].source.path}, do not go "
            f"through the same stages. Check that they show '{old.task}', and mark any failures."
        )
    count = min(len(assumed), bundle.calibration.episodes)
    bundle = replace(bundle, calibration=replace(bundle.calibration, model_labelled=count))
    rewrite_manifest(folder, bundle)
    return bundle, report


def copy_setup(setup: Bundle, folder: Path) -> None:
    assert setup.folder is not None
    folder.mkdir(parents=True)
    for name in (*setup.checksums, MANIFEST, HEADS, CARD, PICTURE, objects_card.PICTURE):
        if (setup.folder / name).is_file():
            shutil.copyfile(setup.folder / name, folder / name)


def join_setups(folder: Path, setups: Sequence[Bundle]) -> None:
    """Make the setups in `folder` one bundle, which knows all of their episodes."""
    known = dict.fromkeys(fingerprint for each in setups for fingerprint in each.trained_on)
    rewrite_manifest(folder, replace(setups[0], trained_on=tuple(known)).with_setups(setups[1:]))


def _unlabelled(episode: Episode) -> Episode:
    return replace(episode, outcome=None, labelled_by="", subgoals=marks_of(episode))
