"""`headway doctor --live`."""

import json
import os
import re
import subprocess
from functools import partial
from itertools import count

import cv2
import pytest
from sensor_msgs.msg import Image

from headway.runtime.bundle import read_bundle
from headway.runtime.images import prepare
from headway.runtime.start_view import START, pack_start
from headway.shipped import DEMO_BUNDLE
from tests.ros.peer import (
    HEADWAY,
    Peer,
    messages,
)
from tests.scenes import clip, held

pytestmark = pytest.mark.slow

IMAGES = [image for _, image in clip("success")]

numbers = count()


def doctor(peer, bundle, views, out):
    """Run the doctor while the cameras show `views`. Returns its exit code and its findings."""
    cameras = [peer.node.create_publisher(Image, topic, 5) for topic in views]
    command = [*HEADWAY, "doctor", bundle, "--live", "--json", "--out", out]
    command += [word for topic in views for word in ("--topic", f"{peer.namespace}/{topic}")]

    def show():
        for camera, view in zip(cameras, views.values(), strict=True):
            peer.play(camera, messages(held(view, next(numbers) / 15, 1 / 15)), tick=0.05)

    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        peer.until(lambda: process.poll() is not None, show)
        return process.returncode, " ".join(json.loads(line)["detail"] for line in process.stdout)


def test_the_doctor_notices_moved_and_swapped_cameras(ros, two_camera_bundle, tmp_path):
    check = partial(doctor, Peer(f"/doctor_{os.getpid()}"))
    code, output = check(DEMO_BUNDLE, {"a": IMAGES[0]}, tmp_path / "a.png")
    assert (code, "where it was" in output, "valid start" in output) == (0, True, True)
    assert cv2.imread(str(tmp_path / "a.png")).shape == (320, 960, 3)

    moved = cv2.copyMakeBorder(IMAGES[0][:, :-21], 0, 0, 21, 0, cv2.BORDER_REPLICATE)
    code, output = check(DEMO_BUNDLE, {"b": moved}, tmp_path / "b.png")
    assert code == 2
    assert re.search(r"It moved: the scene lies ([89]|1[012])% right", output)

    views, bundle = [IMAGES[0], IMAGES[0][:, ::-1]], read_bundle(two_camera_bundle)
    (two_camera_bundle / START).write_bytes(pack_start(prepare(views, bundle.cameras, bundle.size)))
    code, output = check(two_camera_bundle, {"c": views[1], "d": views[0]}, tmp_path / "c.png")
    assert code == 2
    assert "swapped" in output
    assert "/d, right=" in output
