"""Loads and checks all that the node's parameters name."""

from pathlib import Path

from rclpy.node import Node

from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.files.outputs import require_writable
from headway.recovery.rule_file import RuleFile
from headway.ros.inputs.camera_topics import assign_topics, seem_swapped
from headway.ros.inputs.joints import PLAYED_JOINTS
from headway.ros.interface import resolve_name
from headway.ros.parameters import Parameters
from headway.ros.recovery.clients import StepClients
from headway.runtime.bundle import MANIFEST
from headway.runtime.instructions import Instructions
from headway.runtime.monitor import Monitor
from headway.runtime.plans.plan_file import SUFFIXES
from headway.runtime.record_only import RecordOnly
from headway.session.session import AnyMonitor, log_class


class Tasks:
    """The monitors, topics and recovery rules that a configured node has loaded."""

    def __init__(self, node: Node, parameters: Parameters) -> None:
        self.parameters, self._log = parameters, node.get_logger()
        self._monitors = _load(parameters)
        monitors = list(self._monitors.values())
        for monitor in monitors:
            # A broken back end has had its warning. Those that are absent are in the diagnostics.
            runs = f"'{monitor.task}' runs on {monitor.backend}."
            self._log.info(runs if isinstance(monitor, Monitor) else monitor.backend_reason)
            unchecked = [name for name in monitor.cameras if name not in monitor.fixed_cameras]
            if unchecked and isinstance(monitor, Monitor):
                self._log.info(
                    f"A knock of {' or '.join(unchecked)} will not be noticed, as the bundle of "
                    f"'{monitor.task}' knows no fixed part of that view."
                )
        self._own_rates = {
            monitor: max((each.calibration.false_alarm_rate for each in monitor.bundles), default=0)
            for monitor in monitors
        }
        tasks = [monitor.task for monitor in monitors]
        self._instructions = Instructions(tasks) if parameters.sentence_model else None
        self.current = self.find(parameters.task) if parameters.task else monitors[0]
        self.unknown: str | None = None
        """The last name that was asked for, if it chose no task."""
        self.refusal: str | None = None
        """Why no episode may begin, until another task is chosen."""
        self.set_false_alarm_rate(parameters.false_alarm_rate)
        self.topics_of = self._assign_topics(node)
        self.topics = tuple(dict.fromkeys(t for each in self.topics_of.values() for t in each))
        # A robot's joints may come at a kilohertz, which is too costly to subscribe to unused.
        uses_joints = parameters.log or any(monitor.joints for monitor in monitors)
        joints = (parameters.joints,) if isinstance(parameters.joints, str) else parameters.joints
        self.joint_topics = [t for t in (*joints, PLAYED_JOINTS) if t and uses_joints]
        for name, topics in (("joints", joints), ("pause_topic", [parameters.pause_topic])):
            for topic in filter(None, topics):
                resolve_name(node, topic, f"Write the parameter {name} like /robot/topic.")
        if parameters.log:
            log_class()
            require_writable(Path(parameters.log).expanduser() / "episode.mcap")
        path = Path(parameters.recovery).expanduser()
        self.rules = RuleFile(path, monitors, self.named).rules if parameters.recovery else []
        self.clients = StepClients(node, [s for r in self.rules for s in r.steps + r.escalation])

    def close(self) -> None:
        self.clients.close()
        for monitor in self._monitors.values():
            monitor.close()

    def name_of(self, monitor: AnyMonitor) -> str:
        return next(_name(path) for path, each in self._monitors.items() if each is monitor)

    def set_false_alarm_rate(self, rate: float) -> None:
        """Give every monitor this rate, or its own for 0. If one cannot take it, none does."""
        monitors = [each for each in self._monitors.values() if isinstance(each, Monitor)]
        for bundle in (bundle for each in monitors for bundle in each.bundles if rate):
            bundle.at_rate(rate)
        for monitor in monitors:
            monitor.set_false_alarm_rate(rate or None)
        self._rate = rate

    def next_rate(self, monitor: AnyMonitor) -> float:
        """The false-alarm rate of that monitor's next episode."""
        return self._rate or self._own_rates[monitor]

    def choose(self, name: str) -> AnyMonitor:
        """Make `name` the current task. If there is none such, raise, and keep the reason."""
        try:
            self.current = self.find(name)
        except HeadwayError as error:
            self.unknown = name
            self.refusal = f"{error} No episode begins until ~/task or a goal names one of them."
            raise HeadwayError(self.refusal) from error
        self.unknown = self.refusal = None
        return self.current

    def named(self, name: str) -> list[AnyMonitor]:
        """Return the monitors whose folder or file is `name`, or else whose task is."""
        key, loaded = task_key(name), self._monitors.items()
        matches = [m for path, m in loaded if key in (task_key(_name(path)), task_key(path.name))]
        return matches or [monitor for _, monitor in loaded if task_key(monitor.task) == key]

    def find(self, name: str) -> AnyMonitor:
        """Return the one monitor that is so named, or else whose task `name` rephrases."""
        matches, loaded = self.named(name), self._monitors.items()
        problem = f"{'Several bundles have' if matches else 'No bundle has'} the task '{name}'"
        if not matches and self._instructions is not None:
            meanings = self._instructions.meanings(name)
            matches = [monitor for _, monitor in loaded if monitor.task in meanings]
            if len(matches) == 1:
                self._log.info(f"Taking '{name}' to mean '{matches[0].task}'.")
            elif matches:
                meant = " or ".join(f"'{monitor.task}'" for monitor in matches)
                problem = f"'{name}' is ambiguous: it could mean {meant}"
            else:
                problem += ", or one with the same action, objects and places"
        if len(matches) != 1:
            choices = ", ".join(f"'{monitor.task}' ({_name(folder)})" for folder, monitor in loaded)
            raise HeadwayError(f"{problem}. Choose from {choices}.")
        return matches[0]

    def _assign_topics(self, node: Node) -> dict[AnyMonitor, tuple[str, ...]]:
        given, assigned = self.parameters.cameras, {}
        for path, monitor in self._monitors.items():
            remedy = "Write the parameter cameras like [/camera/image_raw]."
            topics = assign_topics(monitor.cameras, given, path)
            assigned[monitor] = tuple(resolve_name(node, topic, remedy) for topic in topics)
            if "=" not in "".join(given) and seem_swapped(monitor.cameras, topics):
                self._log.warning(
                    f"By their names, the topics are not in the order of the cameras of {path}: "
                    f"{', '.join(monitor.cameras)}. Write each as NAME=TOPIC."
                )
        return assigned


def _load(parameters: Parameters) -> dict[Path, AnyMonitor]:
    if not parameters.bundle:
        if not parameters.log:
            raise HeadwayError(
                "The node has no bundle. Give one: --ros-args -p bundle:=PATH. "
                "To record episodes to train one on, give -p log:=FOLDER."
            )
        cameras = [each.split("=")[0].strip() for each in parameters.cameras] or ["camera"]
        return {Path(parameters.log): RecordOnly(parameters.task, cameras)}
    path = Path(parameters.bundle).expanduser()
    inner = sorted(manifest.parent for manifest in path.glob(f"[!.]*/{MANIFEST}"))
    inner += sorted(plan for suffix in SUFFIXES for plan in path.glob(f"[!.]*.plan{suffix}"))
    frozen_after = None if parameters.frozen_after < 0 else parameters.frozen_after
    return {
        folder: Monitor.load(folder, parameters.backend, frozen_after=frozen_after)
        for folder in (inner if inner and not (path / MANIFEST).exists() else [path])
    }


def _name(path: Path) -> str:
    return path.stem.removesuffix(".plan") if path.is_file() else path.name
