"""Bundles of formats 1 to 4 say what they said when they were released.

`format3/` and `format4/` are the demo's bundles of commits c98055d and 2b3f449. `released.json` has
those commits' readings of the clips in `released_clips/`. None is ever remade: if a test here
fails, users' bundles have changed. One stall of format 4 is 0.2 s earlier than it was, since a rest
at the start no longer makes a run count as slow.
"""

import hashlib
import json
import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import onnx
import pytest

from headway import Monitor
from headway.runtime.bundle import read_bundle
from tests.scenes import clip, write_hesitant

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released.json").read_text())
CLIPS = ("success", "stall", "dropped_object")
FLAGS = ("succeeded", "stalled", "failing", "blind")
TOLERANCE = 0.01
"""Processors round differently as they decode, resize and convolve."""


def format3(folder):
    return shutil.copytree(HERE / "format3", folder)


def format4(folder):
    """It has only the files that the CPU needs."""
    bundle = read_bundle(shutil.copytree(HERE / "format4", folder))
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["checksums"] = {n: c for n, c in bundle.checksums.items() if (folder / n).exists()}
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


def format3_slack(folder):
    """Its threshold is so high that the limits are not at their floors."""
    manifest = json.loads((format3(folder) / "bundle.json").read_text())
    manifest["profile"]["thresholds"]["alarm"] = 5.0
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


def format2(folder):
    manifest = json.loads((HERE / "format2.json").read_text())
    return with_one_graph(folder, manifest, (HERE / "format3/model.onnx").read_bytes())


def format1(folder):
    manifest = json.loads((HERE / "format1.json").read_text())
    [camera] = json.loads((HERE / "format3/bundle.json").read_text())["cameras"]
    manifest["cameras"][0]["crop"] = camera["crop"]
    model = onnx.load(HERE / "format3/model.onnx")
    del model.graph.output[4:]
    return with_one_graph(folder, manifest, model.SerializeToString())


def with_one_graph(folder, manifest, graph):
    folder.mkdir()
    (folder / "model.onnx").write_bytes(graph)
    manifest["checksums"]["model.onnx"] = hashlib.sha256(graph).hexdigest()
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


BUNDLES = {make.__name__: make for make in (format1, format2, format3, format3_slack, format4)}


def readings_of(folder, frames):
    """The numbers of each frame, the states by the frame that they begin at, and the events."""
    monitor = Monitor.load(folder, "cpu")
    readings = [monitor.step(image, t) for t, image in frames]

    def state(number):
        reading = readings[number]
        flags = [flag for flag in FLAGS if getattr(reading, flag)]
        return [flags, reading.cause, list(reading.completed)]

    return {
        "progress": [reading.progress for reading in readings],
        "success_probability": [reading.success_probability for reading in readings],
        "states": [[next(run), *each] for each, run in groupby(range(len(readings)), state)],
        "events": [[round(e.t, 3), e.kind, e.cause] for r in readings for e in r.events],
    }


def assert_as_released(folder, kind, name):
    found, released = readings_of(folder, clip(name, HERE / "released_clips")), RELEASED[kind][name]
    assert found["events"] == released["events"]
    assert found["states"] == released["states"]
    for number in ("progress", "success_probability"):
        assert found[number] == pytest.approx(released[number], abs=TOLERANCE), number


@pytest.fixture(params=BUNDLES)
def kind(request):
    return request.param


@pytest.fixture
def old(kind, tmp_path):
    return BUNDLES[kind](tmp_path / "old")


@pytest.fixture(scope="module")
def hesitant(tmp_path_factory):
    """Successes that pause half way, so that calibrating on them moves the threshold."""
    return write_hesitant(tmp_path_factory.mktemp("hesitant"), seconds=2.5)


@pytest.mark.parametrize("name", CLIPS)
def test_an_old_bundle_gives_its_released_readings(old, kind, name):
    assert_as_released(old, kind, name)


@pytest.mark.parametrize("kind", ["format1", "format2"])
def test_a_bundle_with_one_graph_runs_on_the_cpu(old):
    assert Monitor.load(old).backend == "cpu"


def test_saving_an_old_manifest_changes_no_reading(old, kind):
    read_bundle(old).save_manifest(old)
    for name in CLIPS:
        assert_as_released(old, kind, name)


@pytest.mark.slow
def test_calibrate_tells_the_old_limits_and_changes_only_thresholds(headway, old, kind, hesitant):
    thresholds = read_bundle(old).profile.thresholds
    code, out, err = headway("calibrate", old, hesitant)
    assert code == 0, err
    before, now = out.splitlines()[:2]
    assert before.startswith(f"Before: {RELEASED[kind]['limits'].partition(', or ')[0]}")
    assert now.removeprefix("Now:").strip() in (old / "card.md").read_text()

    new = read_bundle(old)
    assert new.profile.thresholds != thresholds
    replace(new, profile=replace(new.profile, thresholds=thresholds)).save_manifest(old)
    for name in CLIPS:
        assert_as_released(old, kind, name)
