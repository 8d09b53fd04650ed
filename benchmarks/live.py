"""The whole path at camera rate: a player, the node and this subscriber, each its own process.

Exits with 1 unless 95% of the frames are processed and every outcome is `headway score`'s.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray

from headway.ros.context import ros_context
from headway.ros.tools.client import subscribe_to_readings
from headway.ros.tools.process import node_process, stay_on_this_machine

HEADWAY = [sys.executable, "-m", "headway"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--episodes", default="*")
    parser.add_argument("--size", help="resize the images, which `score` does not")
    parser.add_argument("--speed", default="1", help="a factor on the recorded pace")
    arguments = parser.parse_args()
    data = [str(arguments.data), "--episodes", arguments.episodes, "--json"]

    stay_on_this_machine()
    namespace = f"/live_{os.getpid()}"
    received: Counter[str] = Counter()
    latencies: list[float] = []

    def record_latency(message: Any) -> None:
        for status in message.status:
            if status.hardware_id.startswith(namespace):
                latencies.extend(
                    float(v.value) for v in status.values if v.key == "latency_ms" and v.value
                )

    with (
        tempfile.TemporaryFile() as log,
        tempfile.TemporaryFile("w+") as output,
        node_process(log, namespace, bundle=arguments.bundle),
        ros_context(),
    ):
        node = rclpy.create_node("listener", namespace=namespace)
        subscribe_to_readings(node, lambda topic, _: received.update([topic]))
        node.create_subscription(DiagnosticArray, "/diagnostics", record_latency, 10)
        command = [*HEADWAY, "play", *data, "--speed", arguments.speed]
        command += ["--size", arguments.size] if arguments.size else []
        began = time.monotonic()
        with subprocess.Popen(
            [*command, "--ros-args", "-r", f"__ns:={namespace}"], stdout=output
        ) as player:
            while player.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.1)
        seconds = time.monotonic() - began
        output.seek(0)
        played = [json.loads(line) for line in output]
    if player.returncode or not received["progress"]:
        sys.exit("The player or the node failed. Check BUNDLE and DATA with `headway score`.")

    scored = subprocess.check_output([*HEADWAY, "score", str(arguments.bundle), *data], text=True)
    expected = {run["episode"]: run["outcome"] for run in map(json.loads, scored.splitlines())}
    differing = [run["episode"] for run in played if run["outcome"] != expected[run["episode"]]]
    frames = sum(run["frames"] for run in played)
    share = received["progress"] / frames
    print(f"Published {frames} frames in {seconds:.0f} s, pauses included.")
    print(f"Processed {received['progress']} ({share:.1%}).")
    print(f"Median time from a frame's arrival to its topics: {median(latencies):.1f} ms.")
    print(
        f"Outcomes agree with `headway score` on {len(played) - len(differing)} of {len(played)}."
    )
    print(*(f"Differs: {name}\n" for name in differing), sep="", end="")
    return int(share < 0.95 or bool(differing))


if __name__ == "__main__":
    sys.exit(main())
