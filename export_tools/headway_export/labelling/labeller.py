"""Asks one teacher about episodes, and about the controls by which it will be audited."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from rich.progress import Progress

from headway.parallel.pool import Parallel
from headway.recordings.episode import Episode, read_parallel
from headway_export.config import LABELLING, TEACHERS
from headway_export.labelling.answer_cache import AnswerCache
from headway_export.labelling.labels import Label
from headway_export.teachers.clips import digest_of, read_clips, reordered, take_clip
from headway_export.teachers.contract import Clip, Goal, NoAnswerError, Opinion, Teacher
from headway_export.teachers.registry import TeacherSpec, load_teacher, reporting_errors

log = logging.getLogger(__name__)
Result = TypeVar("Result")

SERIAL = Parallel(jobs=1)
WRONG_TASKS = ("fold the towel in half", "pour the water out of the kettle")
_load_in_worker = lru_cache(maxsize=1)(load_teacher)


class Labeller:
    """Gets one teacher's labels for episodes of unique names, from the cache where it can."""

    def __init__(
        self,
        spec: TeacherSpec,
        episodes: Sequence[Episode],
        goal: Goal,
        cameras: Sequence[str] = (),
        frames: int = TEACHERS.frames,
    ) -> None:
        self._name, self._words, self._loaded = spec.name, spec.words, spec.teacher
        self._episodes, self._goal, self._cameras, self._frames = episodes, goal, cameras, frames
        self._studies = self._unstudied = type(spec.teacher).study is not Teacher.study
        self._answers = AnswerCache(spec, self._clips(episodes if self._studies else ()))
        self._ranked: Callable[[Clip], Opinion] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker process is sent one episode at a time, and loads a teacher of its own."""
        return vars(self) | {"_episodes": (), "_loaded": None}

    @property
    def _teacher(self) -> Teacher:
        return self._loaded or _load_in_worker(self._words).teacher

    def label(self, bar: Progress, parallel: Parallel = SERIAL) -> dict[Episode, Label]:
        if self._studies and (parallel.ray or (parallel.jobs or 1) > 1):
            log.warning("%s learns from all episodes at once, so it works here.", self._name)

        def for_each(
            work: Callable[[Episode], Result], episodes: Sequence[Episode], doing: str
        ) -> Iterable[tuple[Episode, Result]]:
            results = (SERIAL if self._studies or self._ranked else parallel).map(work, episodes)
            pairs = read_parallel(episodes, results)
            return bar.track(pairs, len(episodes), description=f"{doing} {self._name}")

        labels = self._rank(dict(for_each(self._label, self._episodes, "Asking")), bar)
        answered = [episode for episode, label in labels.items() if not label.opinion.abstention]
        audited = [answered[n] for n in np.random.default_rng(0).permutation(len(answered))]
        audited.sort(key=lambda episode: labels[episode].tuned_on)
        del audited[LABELLING.audited_episodes :]
        for episode, controls in for_each(self._controls, audited, "Testing"):
            labels[episode] = replace(labels[episode], controls=controls)
        return labels

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        """The opinion of one clip. After `label`, a comparing teacher answers by its ranker."""
        if self._ranked:
            return self._ranked(clip)
        try:
            version = self._teacher.version
            return self._answers.answer(version, clip, goal, lambda: self._ask(clip, goal))
        except NoAnswerError as error:
            return Opinion(abstention=str(error) or "no answer")

    def _ask(self, clip: Clip, goal: Goal) -> Opinion:
        with reporting_errors(self._name, f"on episode {clip.episode}"):
            if self._unstudied:
                self._teacher.study(self._clips(self._episodes), self._goal)
                self._unstudied = False
            opinion = self._teacher.judge(deepcopy(clip), goal)  # It may draw on the frames.
            if not isinstance(opinion, Opinion) or len(opinion.progress) not in (0, len(clip.t)):
                raise TypeError("judge must return an Opinion, with any progress a frame each")
        return opinion

    def _label(self, episode: Episode) -> Label:
        clip = take_clip(episode, self._cameras, self._frames)
        opinion = self.judge(clip, self._goal)
        with reporting_errors(self._name, "in was_tuned_on(clip)"):
            tuned_on = bool(self._teacher.was_tuned_on(clip))
        return Label(clip.episode, digest_of(clip.images), clip.t, opinion, tuned_on=tuned_on)

    def _rank(self, labels: dict[Episode, Label], bar: Progress) -> dict[Episode, Label]:
        """If the teacher gave only preferences, add the progress that they imply."""
        preferences = [each for label in labels.values() for each in label.opinion.preferences]
        if not preferences or any(label.opinion.progress for label in labels.values()):
            return labels
        from headway_export.labelling.comparisons import rank_by_preferences  # It needs torch.

        clips = bar.track(self._clips(labels), len(labels), description="Ranking")
        self._ranked, ranked = rank_by_preferences(preferences, clips)

        def with_progress(label: Label) -> Label:
            own, found = label.opinion, ranked[label.episode]
            joined = replace(found, preferences=own.preferences, subgoals=own.subgoals)
            return replace(label, opinion=joined)

        return {episode: with_progress(label) for episode, label in labels.items()}

    def _controls(self, episode: Episode) -> dict[str, Opinion]:
        """The opinions of altered clips of the episode, none of which shows the task done."""
        clip, goal = take_clip(episode, self._cameras, self._frames), self._goal
        last = len(clip.t) - 1
        there_and_back = [min(2 * min(n, last - n), last) for n in range(last + 1)]
        controls = {
            "frozen": self.judge(reordered(clip, [0] * (last + 1)), goal),
            "rewound": self.judge(reordered(clip, there_and_back), goal),
        }
        with reporting_errors(self._name, "in heeds_text(goal)"):
            heeds_text = goal.text and self._teacher.heeds_text(goal)
        if heeds_text and not self._ranked:
            wrong = WRONG_TASKS[any(word in goal.text.lower() for word in ("fold", "towel"))]
            controls["wrong_task"] = self.judge(clip, Goal(wrong))
        return controls

    def _clips(self, episodes: Iterable[Episode]) -> Iterator[Clip]:
        return (clip for _, clip in read_clips(episodes, self._cameras, self._frames))


def with_unique_names(episodes: Sequence[Episode]) -> list[Episode]:
    """The episodes, with repeated names numbered: two data sets may each have an episode 0."""
    seen, named = Counter[str](), []
    for episode in episodes:
        seen[episode.name] += 1
        again = seen[episode.name]
        named.append(replace(episode, name=f"{episode.name} ({again})") if again > 1 else episode)
    return named
