"""A monitor leaves the robot's other cores to its controller."""

import os
import subprocess
import sys

import pytest

OTHER_THREADS = """
import time, cv2
from headway import Monitor
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip

cv2.setNumThreads(1)
monitor, frames = Monitor.load(DEMO_BUNDLE, "cpu"), clip("dropped_object")
time.sleep(1)
before = time.process_time() - time.thread_time()
for t, image in frames:
    monitor.step(image, t)
print(time.process_time() - time.thread_time() - before)
"""


@pytest.mark.slow
def test_an_episode_wakes_no_librarys_thread_pool(pytestconfig):
    env = {name: value for name, value in os.environ.items() if not name.endswith("NUM_THREADS")}
    command = [sys.executable, "-c", OTHER_THREADS]
    assert float(subprocess.check_output(command, env=env, cwd=pytestconfig.rootpath)) < 0.02
