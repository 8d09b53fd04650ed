"""From the arguments of a command that replays recordings to its `Scorer`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from headway.errors import HeadwayError
from headway.runtime.bundle import MANIFEST
from headway.runtime.plans.plan_file import is_plan

if TYPE_CHECKING:
    from headway.evaluation.scoring import Scorer


def scorer_of(bundle: Path, arguments: argparse.Namespace) -> "Scorer":
    from headway.evaluation.scoring import Scorer

    return Scorer(
        bundle,
        arguments.backend,
        arguments.frozen_after,
        tuple(arguments.camera),
        arguments.false_alarm_rate,
    )


def scorer_and_data(arguments: argparse.Namespace) -> "tuple[Scorer | None, list[Path]]":
    """Split `[BUNDLE] DATA...`. Without a bundle, there is no scorer."""
    first, *rest = arguments.data
    if rest and not first.exists():
        raise HeadwayError(f"{first} does not exist. Name a bundle there, or a recording.")
    if late := next(filter(_is_bundle, rest), None):
        raise HeadwayError(f"{late} is a bundle or a plan. Name one, before the recordings.")
    if (first / "page/main.js").is_file():
        raise HeadwayError(
            f"{first} is a review already. Open its index.html in a browser, or name the "
            "recordings that it was made from."
        )
    if not _is_bundle(first):
        if arguments.false_alarm_rate is not None:
            raise HeadwayError("--false-alarm-rate needs a replay. Name a bundle before the logs.")
        return None, arguments.data
    if not rest:
        raise HeadwayError(f"{first} is a bundle or a plan. Name the recordings after it.")
    return scorer_of(first, arguments), rest


def _is_bundle(path: Path) -> bool:
    return (path / MANIFEST).is_file() or is_plan(path)
