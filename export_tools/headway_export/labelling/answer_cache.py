"""The cache of teachers' answers, on disk under digests of all that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.caches import cache_folder
from headway.files.outputs import staged
from headway_export.labelling.labels import opinion_from_json, opinion_to_json
from headway_export.teachers.clips import digest_of
from headway_export.teachers.contract import Clip, Goal, Opinion
from headway_export.teachers.registry import TeacherSpec


class AnswerCache:
    """One teacher's stored opinions. `studied` has the other episodes, if those depend on them."""

    def __init__(self, spec: TeacherSpec, studied: Iterable[Clip]) -> None:
        self._name = spec.name
        self._options = sorted((k, _content(v)) for k, v in spec.options.items() if k != "timeout")
        others = [(clip.episode, digest_of(clip.images), clip.states) for clip in studied]
        self._studied = _digest(others) if others else None

    def answer(self, version: str, clip: Clip, goal: Goal, ask: Callable[[], Opinion]) -> Opinion:
        """The stored opinion. If there is none, or it is damaged, `ask`'s is stored first."""
        teacher = _digest(self._name, version, self._options, self._studied)
        pixels = digest_of(clip.images), digest_of(goal.images)
        question = _digest(pixels, clip.t, clip.states, goal.text)
        path = cache_folder("answers") / teacher / f"{question}.json"
        with suppress(AttributeError, KeyError, OSError, TypeError, ValueError):
            stored = json.loads(path.read_bytes())
            opinion = opinion_from_json(stored["opinion"])
            # Preferences name episodes, so they do not survive a renaming.
            if not opinion.preferences or stored["episode"] == clip.episode:
                return opinion
        opinion = ask()
        text = json.dumps({"episode": clip.episode, "opinion": opinion_to_json(opinion)})
        try:
            with staged(path) as file:
                file.write_text(text)
        except HeadwayError as error:
            raise HeadwayError(f"{error} HEADWAY_CACHE sets where answers are kept.") from error
        return opinion


def _content(value: object) -> object:
    """An option's value for the cache key. A file or a folder stands for what is in it."""
    if not isinstance(value, str | Path):
        return value
    path = Path(os.path.expanduser(value))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
        return value
    digest = hashlib.sha256()
    try:
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            digest.update(os.fsencode(file.relative_to(path)))
            with file.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
    except OSError as error:
        raise HeadwayError(f"Cannot read {path}: {error.strerror}. Check its rights.") from error
    return digest.hexdigest()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
