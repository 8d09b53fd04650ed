"""The node's health, on /diagnostics."""

import time
from collections.abc import Iterator
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from headway.core.reading import Reading
from headway.ros.active_state import ActiveState
from headway.ros.config import NODE
from headway.ros.interface import FLAGS, create_publisher
from headway.runtime.camera_check.remedies import REMEDIES, REMEDY


class Diagnostics:
    """Reports the node's rates and its most serious problem, and logs each new problem."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = create_publisher(node, "/diagnostics")
        self.restart()
        self._last_problem: str | None = None

    @property
    def due(self) -> bool:
        """Whether enough time has passed for a report to mean something."""
        return time.monotonic() - self._last_report[0] > NODE.diagnostics_delay

    def restart(self) -> None:
        self._last_report = time.monotonic(), 0, 0

    def publish(self, active: ActiveState) -> None:
        worker, monitor, state = active.worker, active.session.monitor, active.status
        now, processed, received = time.monotonic(), worker.processed, worker.cameras[0].received
        then, processed_then, received_then = self._last_report
        self._last_report = now, processed, received
        latencies = [worker.latencies.popleft() for _ in range(len(worker.latencies))]
        joints_received = len(set(monitor.joints) & set(worker.joints.positions(now)))
        values = {
            "task": monitor.task,
            "backend": monitor.backend,
            "backend_reason": monitor.backend_reason,
            "episode": ("paused" if state.paused else "running") if state.episode else "none",
            "false_alarm_rate": f"{_rate(active):.3g}",
            "setup": ", ".join(str(each.folder) for each in monitor.setups),
            "attempt": str(state.attempt),
            "levels": " ".join(name for name in FLAGS if getattr(state.reading, name)),
            "subgoal": state.reading.subgoal or "",
            "completed": ", ".join(state.reading.completed),
            "joints": f"{joints_received} of {len(monitor.joints)}",
            "checked_for_knocks": ", ".join(monitor.fixed_cameras) or "none",
            "camera_rate_hz": f"{(received - received_then) / (now - then):.1f}",
            "processed_rate_hz": f"{(processed - processed_then) / (now - then):.1f}",
            "frames_received": str(received),
            "frames_processed": str(processed),
            "frames_dropped": str(max(received - processed, 0)),
            "frames_lost_in_transport": f"{max(each.loss.share for each in worker.cameras):.0%}",
            "latency_ms": f"{1000 * median(latencies):.1f}" if latencies else "",
        }
        problem = next(filter(None, _problems(active, now)), None)
        logged = (self._last_problem, *(camera.decode_error for camera in worker.cameras))
        if problem and problem not in logged:
            self._node.get_logger().warning(problem)
        self._last_problem = problem
        trouble = " ".join(filter(None, (_alarm(state.reading), problem)))
        severity = DiagnosticStatus.ERROR if state.reading.blind else DiagnosticStatus.WARN
        status = DiagnosticStatus(
            level=severity if trouble else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name()}: monitor",
            message=trouble or "Watching",
            hardware_id=worker.cameras[0].topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _rate(active: ActiveState) -> float:
    """Return the false-alarm rate of the running episode, or else of the next."""
    monitor = active.session.monitor
    rates = [bundle.calibration.false_alarm_rate for bundle in monitor.setups]
    return max(rates) if active.session.episode and rates else active.tasks.next_rate(monitor)


def _alarm(reading: Reading) -> str | None:
    if reading.blind or not (reading.failing or reading.stalled):
        return None
    return f"The task is {'failing' if reading.failing else 'stalled'} ({reading.cause})."


def _problems(active: ActiveState, now: float) -> Iterator[str | None]:
    """Yield each possible problem or None, the most serious first."""
    reading, cameras = active.status.reading, active.worker.cameras
    yield active.worker.error
    yield active.tasks.refusal
    checked = not active.status.episode and reading.cause in (None, "unrecognised", "moved")
    for name, found in active.session.moved_cameras.items() if checked else ():
        yield f"The camera '{name}' has moved: the scene lies {found}. {REMEDY}"
    yield (REMEDIES.get(reading.cause or "") if all(each.newest(now) for each in cameras) else None)
    yield from (each.problem(now) for each in cameras if not each.newest(now) or each.decode_error)
    yield active.session.monitor.backend_error
    yield "Waiting for a frame." if reading.blind else None
    yield active.session.log_error
    if problem := active.worker.pause_topic.problem:
        yield problem + " No recovery rule runs until then." * bool(active.tasks.rules)
    yield from (each.problem(now) for each in cameras)
    if names := ", ".join(active.tasks.clients.unreachable()):
        yield f"Recovery cannot reach {names}. Start it, or check the rule's name and type."
