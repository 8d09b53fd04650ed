"""A copy from `headway share` shows no recording, says the same, and still checks an engine."""

import base64
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest

from headway import HeadwayError, Monitor
from headway.errors import BackendMismatchError
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.runtime.backends import onnx_runtime
from headway.runtime.backends.graphs import FP16, INT8, MEMORY_BANK, TEST_VECTORS, checksum
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.backends.registry import BACKENDS
from headway.runtime.bundle import read_bundle
from headway.runtime.config import SYNTHETIC
from headway.runtime.images import prepare
from headway.runtime.legacy.looks import LOOKS_FILE, Look, pack_looks
from headway.runtime.start_view import VARIATION
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.runtime.test_released import format1, format2, format3, format4
from tests.scenes import clip, demo_bank

SHORT_SEARCH = {"steps": 16, "starts": 8, "shortlist": 3, "dithers": 1}
PICTURE_MARKS = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0\xe1]|RIFF....WEBP", re.DOTALL)


def put(folder, name, data):
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["checksums"][name] = checksum(data)
    (folder / name).write_bytes(data)
    (folder / "bundle.json").write_text(json.dumps(manifest))


def scaled(graph, factor):
    """The graph with its first convolution's weights, or their scales, multiplied."""
    model = onnx.load_from_string(graph)
    name = next(node for node in model.graph.node if node.op_type == "Conv").input[1]
    name = next((node.input[1] for node in model.graph.node if name in node.output), name)
    [tensor] = [each for each in model.graph.initializer if each.name == name]
    tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) * factor, name))
    return model.SerializeToString()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The demo's bundle with a look, and with a picture wherever one could be added."""
    folder = shutil.copytree(DEMO_BUNDLE, tmp_path_factory.mktemp("share") / "original")
    bundle, picture = read_bundle(folder), (folder / "start.png").read_bytes()
    first, *others = bundle.profile.subgoals
    profile = replace(bundle.profile, subgoals=(replace(first, kind="moment"), *others))
    replace(bundle, profile=profile).save_manifest(folder)
    examples = np.full((2, 1, 9 * demo_bank().patches.shape[-1]), 0.01)
    look = Look(np.ones(demo_bank().patches.shape[1:-1], bool), *examples, limit=0.9)
    put(folder, LOOKS_FILE, pack_looks({0: look}))
    maps = unpack_arrays((folder / VARIATION).read_bytes()) | {"example": bundle.start_view / 255}
    put(folder, VARIATION, pack_arrays(maps, compress=False))
    put(folder, "of_a_later_release.bin", picture)
    (folder / "notes").mkdir()
    (folder / "notes/cell.dat").write_bytes(picture)
    link = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
    (folder / "card.md").write_text(f"# Task\n\n![The cell]({link})\n")
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["cameras"][0]["thumbnail"] = link
    for name in ("bundle.json", "bundle.1.json"):
        (folder / name).write_text(json.dumps(manifest))
    return folder


@pytest.fixture(scope="module")
def copy(original):
    """Made in a process that has no library for training."""
    script = f"""
import sys
sys.modules.update(dict.fromkeys(("torch", "onnx", "safetensors")))
from headway.cli.main import main
from headway.runtime.config import SYNTHETIC
vars(SYNTHETIC).update({SHORT_SEARCH})
sys.exit(main(sys.argv[1:]))
"""
    out = original.with_name("copy")
    subprocess.run([sys.executable, "-c", script, "share", original, "--out", out], check=True)
    return out


@pytest.fixture
def no_search(monkeypatch):
    for name in ("frames", "steps", "dithers"):
        monkeypatch.setitem(vars(SYNTHETIC), name, 1)


def outline(image):
    small = cv2.resize(np.float32(image).mean(axis=2), (24, 24), interpolation=cv2.INTER_AREA)
    return (small - small.mean()).ravel() / (24 * small.std() + 1e-9)


def images_in(data):
    """Every picture file inside the bytes, also in base64, and every array of colour images."""
    for mark in PICTURE_MARKS.finditer(data):
        image = cv2.imdecode(np.frombuffer(data[mark.start() :], np.uint8), cv2.IMREAD_COLOR)
        yield from [] if image is None else [image]
    for text in re.findall(rb"[A-Za-z0-9+/]{400,}(?=[=\")])", data):
        yield from images_in(base64.b64decode(text + b"=="))
    for array in unpack_arrays(data).values() if data.startswith(b"PK") else ():
        if array.ndim >= 3 and array.shape[-1] == 3:
            yield from array.reshape(-1, *array.shape[-3:])
        else:
            yield from images_in(array.tobytes())


def showing_the_scene(folder):
    """The files with an image that correlates with a frame of the task, or with any picture."""
    bundle = read_bundle(folder)
    frames = [prepare([image], bundle.cameras, bundle.size)[0] for _, image in clip("success")]
    scene = np.array([outline(frame) for frame in frames])
    return {
        path.name
        for path in folder.rglob("*.*")
        if any(
            image.shape[0] != image.shape[1] or np.abs(scene @ outline(image)).max() > 0.6
            for image in images_in(path.read_bytes())
        )
    }


@pytest.mark.slow
def test_no_file_of_the_copy_shows_the_scene(original, copy):
    assert showing_the_scene(original) == {
        *("bank_frames.npz", "probes.npz", "start.png", "subgoals.png", "objects.png", VARIATION),
        *("bundle.json", "bundle.1.json", "card.md", "cell.dat", "of_a_later_release.bin"),
    }
    assert showing_the_scene(copy) == set()
    assert {path.name for path in copy.iterdir()} == {
        *("bundle.json", "card.md", "heads.safetensors", "model.onnx", FP16, INT8),
        *(TEST_VECTORS, MEMORY_BANK, VARIATION, LOOKS_FILE),
    }


def readings(folder, frames):
    with closing(Monitor.load(folder, "cpu")) as monitor:
        return [repr(monitor.step(image, t)) for t, image in frames]


@pytest.mark.slow
def test_the_copy_gives_the_same_readings(original, copy):
    for name in ("success", "dropped_object"):
        assert readings(copy, clip(name)) == readings(original, clip(name))


@pytest.mark.slow
@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize("make", [format1, format2, format3, format4])
def test_an_older_format_is_shared_too(headway, tmp_path, make):
    old, new = make(tmp_path / "old"), tmp_path / "new"
    assert headway("share", old, "--out", new).code == 0
    frames = clip("success")[::4]
    assert readings(new, frames) == readings(old, frames)
    assert showing_the_scene(new) == set()
    assert read_bundle(new).checksums.keys() == read_bundle(old).checksums.keys() - {"start.png"}


@pytest.mark.slow
@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("backend", BACKENDS)
def test_the_copy_runs_on_every_back_end(copy, backend, monkeypatch):
    monkeypatch.setattr(onnx_runtime, "require_cuda", lambda: None)
    monkeypatch.setattr(onnx_runtime, "on_cuda", onnx_runtime.as_written)
    with closing(Monitor.load(copy, backend)) as monitor:
        assert monitor.backend == backend
        assert not monitor.step(clip("success")[0][1], 0.0).blind


@pytest.mark.slow
def test_its_test_vectors_catch_a_wrong_engine(copy):
    vectors = ReferenceOutputs.unpack((copy / TEST_VECTORS).read_bytes())
    graph = (copy / FP16).read_bytes() + (copy / MEMORY_BANK).read_bytes()
    right = onnx_runtime.as_written(graph)
    outputs = {views.tobytes(): right(views) for views in vectors.views}
    first = right(vectors.views[0])

    def stuck(field):
        return lambda views: outputs[views.tobytes()]._replace(**{field: getattr(first, field)})

    vectors.verify(lambda views: outputs[views.tobytes()])
    for wrong in (
        # The short search finds nothing that looks like a success.
        *map(stuck, ("progress", "goal_state", "anomaly_map", "novelty", "patches")),
        *map(stuck, ("masks", "to_stage", "to_background")),
        lambda views: right(views[..., ::-1].copy()),
        onnx_runtime.as_written(scaled(graph, 1.25)),
    ):
        with pytest.raises(BackendMismatchError):
            vectors.verify(wrong)


@pytest.mark.slow
@pytest.mark.usefixtures("gpu", "no_search")
def test_a_graph_that_fails_on_real_frames_is_not_passed_on(headway, bundle, tmp_path):
    put(bundle, INT8, scaled((bundle / INT8).read_bytes(), 1.25))
    assert f"Leaving out {INT8}" in headway("share", bundle, "--out", tmp_path / "new").err
    with pytest.raises(HeadwayError, match="`headway share` left that out"):
        Monitor.load(tmp_path / "new", "tensorrt-int8")


@pytest.mark.slow
def test_what_needs_the_pictures_says_so_or_does_without(headway, copy, tmp_path):
    with closing(Monitor.load(copy, "cpu")) as monitor:
        monitor.step(clip("success")[0][1], 0.0)
        assert (monitor.nearest_demonstration, monitor.fixed_cameras) == (None, ())
    pytest.importorskip("torch")
    told = headway("refine", copy, DEMO_CLIPS, "--out", tmp_path / "new").refusal()
    assert "Refine the original" in told


@pytest.mark.parametrize("lost", [FP16, TEST_VECTORS])
def test_nothing_is_written_of_a_damaged_bundle_or_over_another(headway, bundle, tmp_path, lost):
    assert "already exists" in headway("share", DEMO_BUNDLE, "--out", bundle).refusal()
    (bundle / lost).unlink()
    assert lost in headway("share", bundle, "--out", tmp_path / "new").refusal()
    assert list(tmp_path.iterdir()) == [bundle]
