import json
import shutil

import pytest
from std_msgs.msg import String

from headway.shipped import DEMO_BUNDLE

pytestmark = pytest.mark.slow

TASKS = {"a": "Put the cube in the box.", "b": "Put the cube on the box.", "c": "Close the fridge."}


def test_the_node_takes_a_rephrased_task_and_never_guesses(start_node, tmp_path):
    for name, task in TASKS.items():
        manifest = shutil.copytree(DEMO_BUNDLE, tmp_path / "all" / name) / "bundle.json"
        manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "task": task}))
    peer = start_node(
        bundle=tmp_path / "all", sentence_model="./minilm", task="place the block onto the box"
    )
    peer.until(lambda: peer.diagnostics.get("task") == TASKS["b"])
    publisher = peer.publisher("headway/task", String)

    def send_task(instruction, answer):
        peer.until(lambda: answer in peer.log, lambda: publisher.publish(String(data=instruction)))

    send_task("open the fridge", "No bundle has the task 'open the fridge'")
    send_task("move the cube to the box", f"it could mean '{TASKS['a']}' or '{TASKS['b']}'")
    assert "The task is now" not in peer.log
    send_task("shut the refrigerator", f"Taking 'shut the refrigerator' to mean '{TASKS['c']}'")
    peer.until(lambda: peer.diagnostics["task"] == TASKS["c"])
    send_task("a", f"The task is now '{TASKS['a']}'")
