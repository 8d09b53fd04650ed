"""Rank2Reward (Yang et al., 2024): the experts' order of frames, damped where they never go."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor

from headway.errors import HeadwayError
from headway.recordings.discovery import find_episodes
from headway_export.teachers.clips import read_clips
from headway_export.teachers.contract import Clip, Goal, Opinion, Teacher, require_range
from headway_export.teachers.ranking import fit_ranker, frame_features

EXPERT_FRAMES = 12
PAIRS = 600
"""The pairs of frames from which it learns to tell the experts from the rest."""


class Rank2Reward(Teacher):
    """The teacher that learns progress from the order of frames in experts' recordings."""

    def __init__(
        self, experts: Path, episodes: str = "*", camera: str = "", alpha: float = 1.0
    ) -> None:
        require_range(alpha, 0, 100, "alpha")
        found = find_episodes([experts], episodes)
        self._experts = [each for each in found if each.outcome in (None, "success")]
        if not self._experts:
            raise HeadwayError(f"{experts} holds no successful episode. Give experts that do.")
        self._cameras, self._alpha = [camera] if camera else [], alpha

    def heeds_text(self, goal: Goal) -> bool:
        return False

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:
        shown = read_clips(self._experts, self._cameras, EXPERT_FRAMES)
        experts = [frame_features(clip.images) for _, clip in shown]
        pairs = [(each, *torch.triu_indices(len(each), len(each), 1)) for each in experts]
        differences = torch.cat([each[later] - each[earlier] for each, earlier, later in pairs])
        self._utility = fit_ranker(differences, torch.ones(len(differences)))
        self._expert = torch.cat(experts)
        utilities = self._expert @ self._utility
        self._middle, self._spread = utilities.mean(), utilities.std()
        # A classifier would know its own training frames by heart, so each half judges the other.
        others = [(_half(clip), frame_features(clip.images)) for clip in clips]
        halves = [[each for h, each in others if h != half] or experts for half in (0, 1)]
        self._discriminators = [self._fit_discriminator(torch.cat(frames)) for frames in halves]

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        features = frame_features(clip.images)
        progress = ((features @ self._utility - self._middle) / self._spread).sigmoid()
        discriminator, even = self._discriminators[_half(clip)]
        # The paper's reward is the log of this. Odds above even are no further progress.
        odds = (self._alpha * (features @ discriminator - even)).clamp(max=0).exp()
        return Opinion(progress=(progress * odds).tolist())

    def _fit_discriminator(self, others: Tensor) -> tuple[Tensor, Tensor]:
        """Weights for the log-odds that a frame is an expert's, and the score of even odds."""
        generator = torch.Generator().manual_seed(0)
        expert, other = (
            each[torch.randint(len(each), (PAIRS,), generator=generator)]
            for each in (self._expert, others)
        )
        discriminator = fit_ranker(expert - other, torch.ones(PAIRS))
        # Half of the others' frames are taken to be as good as an expert's.
        return discriminator, (others @ discriminator).median()


def _half(clip: Clip) -> int:
    return zlib.crc32(clip.episode.encode()) % 2
