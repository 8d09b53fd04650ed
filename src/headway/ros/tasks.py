"""The bundles and plans that a node has loaded."""

from collections.abc import Callable
from pathlib import Path

from headway.errors import HeadwayError
from headway.ros.names import default_topics
from headway.ros.parameters import Parameters
from headway.runtime.bundle import MANIFEST
from headway.runtime.instructions import Instructions
from headway.runtime.monitor import Monitor
from headway.runtime.plan_file import SUFFIXES
from headway.task_names import task_key


class Tasks:
    def __init__(self, parameters: Parameters, log: Callable[[str], object]) -> None:
        if not parameters.bundle:
            raise HeadwayError("The node has no bundle. Give one: --ros-args -p bundle:=PATH.")
        path = Path(parameters.bundle).expanduser()
        inner = sorted(manifest.parent for manifest in path.glob(f"[!.]*/{MANIFEST}"))
        inner += sorted(plan for suffix in SUFFIXES for plan in path.glob(f"[!.]*.plan{suffix}"))
        frozen_after = None if parameters.frozen_after < 0 else parameters.frozen_after
        self._monitors = {
            folder: Monitor.load(folder, parameters.backend, frozen_after=frozen_after)
            for folder in (inner if inner and not (path / MANIFEST).exists() else [path])
        }
        for monitor in self._monitors.values():
            log(f"'{monitor.task}' runs on {monitor.backend}. {monitor.backend_reason}")
        self._log = log
        self._instructions = None
        if parameters.sentence_model:
            tasks = [monitor.task for monitor in self._monitors.values()]
            self._instructions = Instructions.load(tasks, parameters.sentence_model)
        self.current = next(iter(self._monitors.values()))
        if parameters.task:
            self.current = self.find(parameters.task)
        self.topics = parameters.cameras or tuple(default_topics(self.current.cameras))
        # A robot's joints may come at a kilohertz, which is not worth hearing for nothing.
        uses_joints = any(monitor.joints for monitor in self._monitors.values())
        self.joints_topic = parameters.joints if uses_joints else None
        for folder, monitor in self._monitors.items():
            if len(monitor.cameras) != len(self.topics):
                raise HeadwayError(
                    f"{folder} takes {len(monitor.cameras)} camera(s), but the node has "
                    f"{len(self.topics)} topic(s). Set the parameter cameras to a topic for each, "
                    f"in this order: {', '.join(monitor.cameras)}."
                )

    def close(self) -> None:
        for monitor in self._monitors.values():
            monitor.close()

    def find(self, name: str) -> Monitor:
        """The monitor whose folder or task is called `name`, or else whose task it rephrases."""
        key, loaded = task_key(name), self._monitors.items()
        matches = [m for path, m in loaded if key in (task_key(_name(path)), task_key(path.name))]
        matches = matches or [monitor for _, monitor in loaded if task_key(monitor.task) == key]
        problem = f"{'Several bundles have' if matches else 'No bundle has'} the task '{name}'"
        if not matches and self._instructions is not None:
            meanings = self._instructions.meanings(name)
            matches = [monitor for _, monitor in loaded if monitor.task in meanings]
            if len(matches) == 1:
                self._log(f"Taking '{name}' to mean '{matches[0].task}'.")
            elif matches:
                meant = " or ".join(f"'{monitor.task}'" for monitor in matches)
                problem = f"'{name}' is ambiguous: it could mean {meant}"
            else:
                problem += ", or one with the same action, objects and places"
        if len(matches) != 1:
            choices = ", ".join(f"'{monitor.task}' ({_name(folder)})" for folder, monitor in loaded)
            raise HeadwayError(f"{problem}. Choose from {choices}.")
        return matches[0]


def _name(path: Path) -> str:
    return path.stem.removesuffix(".plan") if path.is_file() else path.name
