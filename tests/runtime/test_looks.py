"""A bundle of format 4 whose subgoals have looks still judges them by those."""

import json

import pytest

from headway import HeadwayError, Monitor
from headway.runtime.backends.graphs import checksum
from headway.runtime.bundle import open_bundle
from headway.runtime.images import prepare
from headway.runtime.legacy.looks import LOOKS_FILE, Look, pack_looks, windows_of
from tests.runtime.test_released import HERE, format4
from tests.scenes import clip


def frames(name):
    return clip(name, HERE / "released_clips")


@pytest.fixture
def folder(tmp_path):
    """Its `carry` has the look of the patch that changes most from the first frame to the last."""
    bundle, network = open_bundle(folder := format4(tmp_path / "bundle"))
    views = (prepare([frames("success")[n][1]], bundle.cameras, bundle.size) for n in (1, -1))
    first, last = (windows_of(network(each).patches) for each in views)
    change = 1 - (first * last).sum(axis=-1)
    region = change == change.max()
    data = pack_looks({1: Look(region, last[region], first[region], float(change.max()) / 4)})
    (folder / LOOKS_FILE).write_bytes(data)
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["profile"]["subgoals"][1] |= {"kind": "result", "removed_by": None}
    manifest["checksums"][LOOKS_FILE] = checksum(data)
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


def test_its_look_is_seen_in_its_place(folder):
    monitor = Monitor.load(folder, "cpu")
    for t, image in frames("success"):
        monitor.step(image, t)
    inferred, seen, _ = monitor.milestones
    assert (inferred.place, inferred.confidence <= 0.5) == (None, True)
    assert (seen.place.camera, seen.confidence > 0.5) == ("camera", True)


@pytest.mark.parametrize("damage", ["file", "subgoal", "kind", "removed_by", "confidence"])
def test_damaged_subgoals_are_refused_by_name(folder, damage):
    manifest = json.loads((folder / "bundle.json").read_text())
    if damage == "file":
        (folder / LOOKS_FILE).unlink()
    elif damage == "subgoal":
        del manifest["profile"]["subgoals"][0]
    else:
        manifest["profile"]["subgoals"][1][damage] = [7]
    (folder / "bundle.json").write_text(json.dumps(manifest))
    with pytest.raises(HeadwayError, match=LOOKS_FILE if damage in ("file", "subgoal") else damage):
        Monitor.load(folder, "cpu")
