"""Checks a robot's live cameras against a bundle. It only listens."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
import rclpy

from headway.core.arrays import Image
from headway.core.estimation.scene import looks_like_a_start
from headway.core.observation import Evidence, Observation
from headway.doctor.config import DOCTOR
from headway.doctor.installation import Finding
from headway.files.outputs import staged
from headway.files.pictures import read_picture
from headway.ros.context import ros_context
from headway.ros.inputs.camera import CameraSubscriber
from headway.ros.inputs.camera_topics import assign_topics
from headway.ros.interface import resolve_name
from headway.ros.middleware import use_large_receive_buffer
from headway.runtime.bundle import Bundle, open_bundle, setup_folder
from headway.runtime.camera_check.fixtures import fixture_variation
from headway.runtime.camera_check.knocks import Alignment, Viewpoint
from headway.runtime.camera_check.remedies import REMEDY
from headway.runtime.images import prepare
from headway.runtime.observer import Observer
from headway.runtime.start_view import START


def check_cameras(
    folder: Path, given: Sequence[str], out: Path, ros_args: Sequence[str]
) -> Iterator[Finding]:
    bundle, network = open_bundle(folder)
    use_large_receive_buffer()
    with closing(network), ros_context(ros_args):
        cameras = _listen(assign_topics(bundle.camera_names, given, folder))
        now, images = time.monotonic(), []
        for name, camera in zip(bundle.camera_names, cameras, strict=True):
            newest = camera.newest(now)
            image = camera.decode(newest) if newest else None
            if (problem := camera.problem(now)) or image is None:
                yield Finding(name, "FAILED", problem or "It sent no image.")
            else:
                size = f"{image.shape[1]}x{image.shape[0]}"
                yield Finding(
                    name, "ok", f"{camera.topic} sends {size} at {1 / camera.period:.0f} Hz."
                )
            images += [] if image is None else [image]
        if len(images) == len(cameras):
            observer = Observer(bundle, network)
            seen, topics = observer.observe(images, 0.0), [each.topic for each in cameras]
            place = setup_folder(folder, observer.setup)
            yield from _check_views(place, observer.bundle, images, topics, out)
            yield _check_scene(observer, seen)


def _listen(topics: Sequence[str]) -> list[CameraSubscriber]:
    node = rclpy.create_node(f"headway_doctor_{os.getpid()}")
    remedy = "Write the parameter cameras like [/camera/image_raw]."
    cameras = [
        CameraSubscriber(node, resolve_name(node, topic, remedy), lambda: None) for topic in topics
    ]
    deadline = time.monotonic() + DOCTOR.discovery_timeout
    while time.monotonic() < deadline:
        for camera in cameras:
            camera.connect()
        rclpy.spin_once(node, timeout_sec=0.1)
        if all(camera.received for camera in cameras):
            deadline = min(deadline, time.monotonic() + DOCTOR.listen_time)
    return cameras


def _check_views(
    folder: Path, bundle: Bundle, images: Sequence[Image], topics: Sequence[str], out: Path
) -> Iterator[Finding]:
    if not (folder / START).is_file():
        cause = f"The bundle has no {START}: it is old, or a shared copy. Adapt it to get one."
        yield Finding("viewpoint", "absent", cause)
        return
    names, count = bundle.camera_names, len(images)
    picture = cv2.resize(read_picture(folder / START), (count * bundle.size, bundle.size))
    trained = np.hsplit(picture, count)
    variation = [fixture_variation(bundle.variation, number) for number in range(count)]
    viewpoints = map(Viewpoint, bundle.cameras, trained, variation)
    alignments = [[each.align(image) for image in images] for each in viewpoints]

    def similarity(order: Sequence[int]) -> float:
        return sum(alignments[n][source].similarity for n, source in enumerate(order))

    best = max(permutations(range(count)), key=similarity)
    if similarity(best) > similarity(range(count)) + DOCTOR.swap_margin:
        right = ", ".join(f"{names[n]}={topics[source]}" for n, source in enumerate(best))
        yield Finding("viewpoint", "FAILED", f"The cameras are swapped. Set cameras to [{right}].")
    else:
        yield from (_check_viewpoint(name, alignments[n][n]) for n, name in enumerate(names))
    picture = np.vstack([*map(_overlay, trained, prepare(images, bundle.cameras, bundle.size))])
    with staged(out) as path:
        path.write_bytes(
            cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()
        )
    yield Finding("picture", "ok", f"{out} has the training view over the live one.")


def _check_viewpoint(name: str, alignment: Alignment) -> Finding:
    remedy = f"Check that the arm is at its start. {REMEDY}"
    if not alignment.found:
        return Finding(name, "FAILED", f"It moved far, or shows another scene. {remedy}")
    if alignment.moved or np.hypot(alignment.right, alignment.down) > DOCTOR.max_shift:
        return Finding(name, "FAILED", f"It moved: the scene lies {alignment}. {remedy}")
    return Finding(name, "ok", "It is where it was in training.")


def _overlay(trained: Image, live: Image) -> Image:
    """Draw the training view, the two blended, and the live view, side by side."""
    old, new = (cv2.resize(view, (320, 320)) for view in (trained, live))
    panels = {"training": old, "both": cv2.addWeighted(old, 0.5, new, 0.5, 0), "live": new}
    for title, panel in panels.items():
        panel[:24] = panel[:24] // 4
        cv2.putText(
            panel, title, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA
        )
    return np.hstack(list(panels.values()))


def _check_scene(observer: Observer, observation: Observation) -> Finding:
    if not (isinstance(observation, Evidence) and observer.recognised):
        cause = "unrecognised" if isinstance(observation, Evidence) else observation
        return Finding("scene", "FAILED", f"The node would be blind ({cause}). Check the view.")
    if looks_like_a_start(observation, observer.bundle.profile):
        return Finding("scene", "ok", "It is a valid start.")
    return Finding("scene", "absent", "It is not a start. Reset it, for the surest comparison.")
