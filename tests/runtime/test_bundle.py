import copy
import json
import os
from functools import reduce

import onnx
import pytest

from headway import HeadwayError, Monitor
from headway.core.alarms.setback import Setback
from headway.core.estimation.joints import STEPS
from headway.runtime.backends.graphs import MODEL, checksum
from headway.runtime.bundle import open_bundle
from headway.runtime.legacy.signals import OLD_SIGNALS
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip

MANIFEST = json.loads((DEMO_BUNDLE / "bundle.json").read_text())


def numbers(value, path=()):
    """The path to each number in the manifest, with only the first item of a list."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            yield from numbers(value[key], (*path, key))
    elif not isinstance(value, str | bool | None):
        yield path


def rewrite(bundle, path, value):
    manifest = json.loads(json.dumps(MANIFEST))
    reduce(lambda part, key: part[key], path[:-1], manifest)[path[-1]] = value
    (bundle / "bundle.json").write_text(json.dumps(manifest))


def test_a_saved_manifest_reads_back_the_same(bundle):
    before, _ = open_bundle(bundle)
    before.save_manifest(bundle)
    assert open_bundle(bundle)[0] == before


def test_a_manifest_saved_by_a_windows_editor_opens(bundle):
    (bundle / "bundle.json").write_text(json.dumps(MANIFEST, indent=1), "utf-8-sig", newline="\r\n")
    assert Monitor.load(bundle).task == MANIFEST["task"]


@pytest.mark.parametrize("name", ["bundle.json", "model.onnx", "memory_bank.onnx", "start.png"])
@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_a_missing_or_cut_off_file_is_named(bundle, name, kept):
    data = (bundle / name).read_bytes()
    (bundle / name).unlink()
    if kept is not None:
        (bundle / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(HeadwayError, match=name):
        Monitor.load(bundle)


@pytest.mark.parametrize("path", list(numbers(MANIFEST)), ids=str)
@pytest.mark.parametrize("value", ["high", None, float("nan"), -1])
def test_no_number_in_the_manifest_may_be_nonsense(bundle, path, value):
    rewrite(bundle, path, value)
    with pytest.raises(HeadwayError, match="damaged"):
        Monitor.load(bundle)


@pytest.mark.parametrize(("key", "value"), [("size", 100), ("cameras", []), ("profile", [])])
def test_a_manifest_that_does_not_fit_its_network_is_refused(bundle, key, value):
    rewrite(bundle, [key], value)
    with pytest.raises(HeadwayError, match="damaged"):
        Monitor.load(bundle)


def test_a_bundle_opens_though_it_is_older_than_a_signal_and_its_cause(bundle, monkeypatch):
    class Newer(Setback):
        name = cause = "newer"

    monkeypatch.setattr("headway.runtime.bundle.OLD_SIGNALS", (*OLD_SIGNALS, Newer))
    assert Monitor.load(bundle).subgoals


@pytest.mark.parametrize("change", [{"wait": []}, {"smell": [1.0]}, None])
def test_a_manifest_with_other_alarm_signals_is_refused(bundle, change):
    rewrite(bundle, ["profile", "scales"], MANIFEST["profile"]["scales"] | change if change else {})
    with pytest.raises(HeadwayError, match=r"damaged.*alarm signal"):
        Monitor.load(bundle)


def test_a_newer_bundle_asks_for_an_upgrade(bundle):
    rewrite(bundle, ["format_version"], 99)
    with pytest.raises(HeadwayError, match=r"newer.*Upgrade"):
        Monitor.load(bundle)


def test_a_folder_of_bundles_lists_them(bundle):
    with pytest.raises(HeadwayError, match=f"one of {bundle}"):
        Monitor.load(bundle.parent)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (["task"], json.loads("[" * 500 + "]" * 500), "limit of 50 levels"),
        (["task"], "x" * 5_000_000, "limit of 4 MB"),
        (["cameras"], MANIFEST["cameras"] * 33, "limit of 32 cameras"),
        (["profile", "subgoals"], MANIFEST["profile"]["subgoals"] * 1001, "1,000 subgoals"),
        (["profile", "checkpoints"], [0.5] * 1001, "1,000 checkpoints"),
        (["size"], 10**400, "size in bundle.json cannot be"),
        (["size"], [0] * 10**5, "size in bundle.json cannot be"),
        (["joints"], [{"name": "a", "low": [], "high": []}] * 1001, "1,000 joints"),
    ],
    ids=range(8),
)
def test_a_manifest_past_a_limit_is_refused_in_a_few_words(bundle, path, value, words):
    rewrite(bundle, path, value)
    with pytest.raises(HeadwayError, match=words) as raised:
        Monitor.load(bundle)
    assert len(str(raised.value)) < 400


@pytest.mark.parametrize("name", ["bundle.json", "model.onnx", "memory_bank.onnx", "start.png"])
def test_a_huge_file_is_refused_unread(bundle, name):
    os.truncate(bundle / name, 10**11)
    with pytest.raises(HeadwayError, match=f"{name} cannot be read: it is over the limit"):
        Monitor.load(bundle)


@pytest.mark.parametrize("name", ["variation.npz", "start.png"])
def test_a_file_of_another_kind_is_named_though_its_checksum_fits(bundle, name):
    (bundle / name).write_bytes(b"other")
    rewrite(bundle, ["checksums", name], checksum(b"other"))
    with pytest.raises(HeadwayError, match=f"damaged: {name}"):
        Monitor.load(bundle)


def test_a_bundle_may_hold_more_than_this_release_reads(bundle):
    """So that a later release can add to the format, and robots with this one still run it."""
    manifest, model = copy.deepcopy(MANIFEST), onnx.load(bundle / MODEL)
    model.graph.node.append(onnx.helper.make_node("Identity", ["success"], ["results"]))
    model.graph.output.insert(0, onnx.helper.make_tensor_value_info("results", 1, [1]))
    for name, data in {MODEL: model.SerializeToString(), "features.npz": b"more"}.items():
        (bundle / name).write_bytes(data)
        manifest["checksums"][name] = checksum(data)
    manifest["profile"]["subgoals"][0]["result"] = 0.5
    (bundle / "bundle.json").write_text(json.dumps({**manifest, "batch": 8}))
    image = clip("success")[0][1]
    assert Monitor.load(bundle).step(image, 0) == Monitor.load(DEMO_BUNDLE).step(image, 0)


def elbow(low, high):
    return [{"name": "elbow", "low": low, "high": high}]


@pytest.mark.parametrize("bounds", [([0], [1]), ([0] * STEPS, []), ([1] * STEPS, [0] * STEPS)])
def test_a_joints_bounds_must_cover_the_task_and_leave_room(bundle, bounds):
    rewrite(bundle, ["joints"], elbow(*bounds))
    with pytest.raises(HeadwayError, match="bounds of the joint elbow"):
        Monitor.load(bundle)


@pytest.mark.parametrize(
    ("state", "warned"),
    [({"elbow": 0.5}, False), ({"Elbow": 0.5}, True), ({}, False), (None, False)],
)
def test_a_state_that_lacks_a_watched_joint_is_warned_of(bundle, caplog, state, warned):
    rewrite(bundle, ["joints"], elbow([0] * STEPS, [1] * STEPS))
    Monitor.load(bundle).step(clip("success")[0][1], 0.0, state)
    assert ("no position for elbow" in caplog.text) == warned


@pytest.mark.parametrize("rate", [-0.1, 1, 5, True, "0.05"])
def test_a_false_alarm_rate_must_be_a_share(rate):
    with pytest.raises(HeadwayError, match="between 0 and 1"):
        Monitor.load(DEMO_BUNDLE, false_alarm_rate=rate)
