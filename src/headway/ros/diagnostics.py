"""The node's health, on /diagnostics."""

import time
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from headway.ros.names import LEVELS
from headway.ros.worker import Worker

_BLIND = {
    "dark": "The image is dark. Check the lens cap, the exposure and the lights.",
    "frozen": "The image is frozen. Restart the camera; for a simulator, set frozen_after to 0.",
    "unrecognised": "The scene is unlike the training data. Check the camera and the bundle.",
}


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._before = time.monotonic(), 0, 0
        self._told: str | None = None

    def restart(self) -> None:
        self._before = time.monotonic(), 0, 0

    def publish(self, worker: Worker) -> None:
        now, processed, received = time.monotonic(), worker.processed, worker.cameras[0].received
        then, processed_then, received_then = self._before
        self._before = now, processed, received
        latencies = [worker.latencies.popleft() for _ in range(len(worker.latencies))]
        heard = len(
            set(worker.monitor.joints) & set(worker.joints.fresh(now) if worker.joints else ())
        )
        values = {
            "task": worker.monitor.task,
            "backend": worker.monitor.backend,
            "backend_reason": worker.monitor.backend_reason,
            "episode": ("paused" if worker.paused else "running") if worker.in_episode else "none",
            "levels": " ".join(name for name in LEVELS if getattr(worker.reading, name)),
            "subgoal": worker.reading.subgoal or "",
            "completed": ", ".join(worker.reading.completed),
            "joints": f"{heard} of {len(worker.monitor.joints)}",
            "camera_rate_hz": f"{(received - received_then) / (now - then):.1f}",
            "processed_rate_hz": f"{(processed - processed_then) / (now - then):.1f}",
            "frames_received": str(received),
            "frames_processed": str(processed),
            "frames_dropped": str(max(received - processed, 0)),
            "latency_ms": f"{1000 * median(latencies):.1f}" if latencies else "",
        }
        trouble = _trouble(worker, now)
        if trouble and trouble != self._told and trouble != worker.error:
            self._node.get_logger().warning(trouble)
        self._told = trouble
        severity = DiagnosticStatus.ERROR if worker.reading.blind else DiagnosticStatus.WARN
        status = DiagnosticStatus(
            level=severity if trouble else DiagnosticStatus.OK,
            name=f"{self._node.get_name()}: monitor",
            message=trouble or "Watching",
            hardware_id=worker.cameras[0].topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _trouble(worker: Worker, now: float) -> str | None:
    silent = next((camera for camera in worker.cameras if not camera.fresh(now)), None)
    if silent is not None and (worker.reading.blind or len(worker.cameras) > 1):
        return silent.why_silent()
    if not worker.reading.blind or worker.reading.cause == "backend_error":
        return worker.monitor.backend_error
    return worker.error or _BLIND.get(worker.reading.cause or "", "Waiting for a frame.")
