import json

import cv2
import numpy as np
import pytest

from headway import HeadwayError, Monitor
from headway.runtime.bundle import read_bundle
from headway.runtime.images import prepare
from headway.runtime.plans.plan_file import PlanFile
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.scenes import clip, noisy, shifted, toy_episode

PLAN = """\
task: Tidy up
sequence:
  - 007
  - any_order:
      - sequence: [b, c]
      - once: d
  - repeat: {bundle: e, name: tap}
    times: 2
"""


def plan(folder, text, **saving):
    (folder / "plan.yaml").write_text(text, **saving)
    return folder / "plan.yaml"


@pytest.mark.parametrize(
    ("text", "saving"),
    [
        (PLAN, {}),
        (PLAN, {"encoding": "utf-16", "newline": "\r\n"}),
        (PLAN.replace("  ", "\t").replace("any_order", "Any order"), {"encoding": "utf-8-sig"}),
    ],
)
def test_a_plan_becomes_steps_that_wait_for_others(tmp_path, text, saving):
    file = PlanFile(plan(tmp_path, text, **saving))
    assert file.task == "Tidy up"
    assert [(entry.name, sorted(entry.after), entry.once) for entry in file.entries] == [
        ("007", [], False),
        ("b", [0], False),
        ("c", [0, 1], False),
        ("d", [0], True),
        ("tap", [0, 1, 2, 3], True),
        ("tap", [0, 1, 2, 3, 4], True),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("sequence: [a", "not YAML"),
        ("sequence: []", "line 1: the list is empty"),
        ("- bundle\n- squence: [a]", "line 2: a step has `squence`"),
        ("- bundle\n- nowhere", "line 2: .*nowhere is not a bundle.*plan's own folder"),
        ("sequence:\n  -bundle", "a space after each dash"),
        ("- other.yaml", "cannot be a step"),
        ("task: Step 1: tidy", "quotes"),
        ("once: a\nonce: b", "line 2: `once` is given twice"),
        ("once: a\nsequence: [b]", "`sequence` and `once`"),
        ("once: a\ntimes: 2", "`times` does not belong.*under a `repeat:`"),
        *((f"repeat: a\n{times}", "no valid count") for times in ("", "times: 0", "times: two")),
        ("repeat: {repeat: a, times: 50}\ntimes: 50", "over 100 steps"),
        ("&loop [*loop]", "contains itself"),
        *((f"bundle: bundle\nsubgoals: {s}", "need images") for s in ("[a]", "{a: }", "")),
        ("bundle: bundle\nsubgoals: {a: none.png}", "none.png is missing"),
        ("bundle: bundle\nsubgoals: {a: toy.png}", "does not show the scene"),
        ("bundle: bundle\nsubgoals: {a: 35.png, b: 5.png}", "no later stage"),
    ],
)
@pytest.mark.usefixtures("bundle", "pictures")
def test_a_bad_plan_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(HeadwayError, match=f"plan.yaml.*{cause}"):
        Monitor.load(plan(tmp_path, text))


@pytest.fixture
def pictures(tmp_path):
    frames = {
        "toy": toy_episode(0, table=(40, 90, 60))[0],
        **{n: clip("success")[n][1] for n in (5, 15, 35)},
    }
    for name, image in frames.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), image[..., ::-1])


@pytest.mark.usefixtures("bundle", "pictures")
def test_a_pictured_subgoal_is_done_when_its_picture_comes(tmp_path):
    text = "bundle: bundle\nname: put\nsubgoals: {near: 15.png, far: 35.png}"
    monitor = Monitor.load(plan(tmp_path, text))
    for t, image in clip("success"):
        monitor.step(image, t)
    assert monitor.subgoals == tuple(m.name for m in monitor.milestones) == ("near", "far", "put")
    assert [m.t for m in monitor.milestones[:2]] == pytest.approx([1.5, 3.5], abs=0.5)


@pytest.mark.usefixtures("bundle")
def test_a_slow_reset_between_rounds_is_no_failure(tmp_path):
    monitor = Monitor.load(plan(tmp_path, "repeat: bundle\ntimes: 2"))
    work = [image for _, image in clip("success")]
    images = [*work, *(noisy(work[-1], n) for n in range(50)), *work]
    readings = [monitor.step(image, n / 10) for n, image in enumerate(images)]
    assert readings[-1].succeeded
    assert not any(reading.failing for reading in readings)


@pytest.mark.usefixtures("bundle")
def test_one_bundle_twice_needs_the_task_done_twice(tmp_path):
    monitor = Monitor.load(plan(tmp_path, "repeat: bundle\ntimes: 2"))
    images = [image for _, image in clip("success")]
    readings = [monitor.step(image, n / 10) for n, image in enumerate(images * 2)]
    assert (readings[len(images) - 1].progress, readings[len(images)].succeeded) == (0.5, False)
    assert (readings[-1].succeeded, readings[-1].completed) == (True, ("bundle", "bundle_2"))
    assert not any(reading.cause for reading in readings)


@pytest.mark.usefixtures("bundle")
def test_score_takes_a_plan_and_eval_says_that_it_does_not(headway, tmp_path):
    file, video = plan(tmp_path, "once: bundle"), DEMO_CLIPS / "success.mp4"
    assert json.loads(headway("score", file, video, "--json").out)["outcome"] == "success"
    assert "A plan" in headway("eval", file, video).refusal()


@pytest.mark.slow
def test_an_alarm_clip_shows_the_view_of_the_step_that_failed(tmp_path, bundle):
    manifest = json.loads((bundle / "bundle.json").read_text())
    manifest["cameras"][0]["crop"][0] += 0.01
    (bundle / "bundle.json").write_text(json.dumps(manifest))
    monitor = Monitor.load(plan(tmp_path, f"- once: {DEMO_BUNDLE}\n- bundle"))
    frames = clip("success") + shifted(clip("stall"), clip("success")[-1][0] + 0.1)
    assert [monitor.step(image, t) for t, image in frames][-1].stalled
    t, shown = monitor.alarm_clip[-1]
    first, second = (read_bundle(folder) for folder in (DEMO_BUNDLE, bundle))
    assert np.array_equal(shown, prepare([dict(frames)[t]], second.cameras, second.size))
    assert not np.array_equal(shown, prepare([dict(frames)[t]], first.cameras, first.size))
