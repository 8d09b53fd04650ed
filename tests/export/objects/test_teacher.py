"""The real SAM 2 on the toy task, and the counterfactuals that its outlines give."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from rich.progress import Progress

from headway import HeadwayError
from headway.cli.commands import train
from headway.core.profile import Subgoal
from headway.recordings.clicks import read_clicks
from headway.recordings.discovery import find_episodes
from headway_export.config import OBJECTS, TrainingConfig
from headway_export.data.dataset import load_dataset
from headway_export.features.counterfactuals import Example
from headway_export.features.examples import draw_examples
from headway_export.features.masks import OBJECT, OTHER, ROBOT
from headway_export.features.object_edits import object_editors
from headway_export.features.subgoal_labels import DONE, UNDONE, SubgoalLabeller, with_kinds
from headway_export.features.targets import make_targets
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.models.encoder import load_encoder
from headway_export.objects.outline import Outline
from headway_export.objects.segmenter import Segmenter
from headway_export.objects.subgoals import subgoals_to_teach
from headway_export.objects.teacher import _moved, outline_objects
from tests.scenes import write_toy

pytestmark = pytest.mark.slow

CONFIG, QUIET = TrainingConfig(size=80), Progress(disable=True)
BLOCK, TRAY = "0.625,0.71", "0.875,0.7"


@pytest.fixture(scope="module", autouse=True)
def small_search(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADWAY_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
        for name, value in {"probes": 2, "proposals": 2, "points": 6}.items():
            patch.setitem(vars(OBJECTS), name, value)
        yield cache


@pytest.fixture(autouse=True)
def one_cache(small_search, plugins, monkeypatch):
    monkeypatch.setenv("HEADWAY_CACHE", str(small_search))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = write_toy(tmp_path_factory.mktemp("toy"), range(3), idle=8)
    episodes = find_episodes([folder])
    data = load_dataset(
        PseudoLabels(episodes), "toy", None, load_encoder(CONFIG.encoder), CONFIG, QUIET
    )
    return folder, episodes, data


@pytest.fixture(scope="module")
def outlines(toy):
    _, episodes, data = toy
    return outline_objects(data, episodes, CONFIG, QUIET)


@pytest.fixture
def clicked(toy):
    folder, episodes, data = toy

    def outline(*rows):
        (folder / "objects.csv").write_text("\n".join(["object,episode,time,x,y,camera", *rows]))
        config = replace(CONFIG, clicks=read_clicks(episodes))
        return outline_objects(data, episodes, config, QUIET)

    yield outline
    (folder / "objects.csv").unlink()


def red(image):
    return (image[..., 0] > 170) & (image[..., 1:].max(axis=-1) < 80)


def overlap(outline):
    return (outline.mask & red(outline.image)).sum() / (outline.mask | red(outline.image)).sum()


def goal_overlap(outline):
    blue = outline.image[..., 2].astype(int) - outline.image[..., 0] > 60
    return (outline.goal & blue).sum() / (outline.goal | blue).sum()


def test_it_outlines_what_the_demonstrations_move_and_not_the_hand(outlines):
    assert [each.episode for each in outlines] == [0, 1, 2]
    assert min(map(overlap, outlines)) > 0.7


def test_it_outlines_the_tray_as_the_goal(outlines):
    assert min(map(goal_overlap, outlines)) > 0.7


@pytest.mark.parametrize(
    ("goal", "names"),
    [(True, ["object lifted", "object placed"]), (False, ["object moved", "finished"])],
)
def test_unmarked_subgoals_are_what_happens_to_the_object(toy, outlines, goal, names):
    outlines = [each if goal else replace(each, goal=None) for each in outlines]
    taken, last = subgoals_to_teach(toy[2], outlines, named=False)
    assert [taken.name, last.name] == names
    assert (0.4 < taken.progress < 0.7, last.progress) == (True, 1)
    assert subgoals_to_teach(toy[2], outlines, named=True) == ()


def test_a_hand_without_its_object_is_labelled_as_not_having_lifted_it(toy, outlines):
    demos, editors = toy[2].demos, object_editors(outlines, toy[2].demos)
    targets = make_targets(demos, QUIET)
    subgoals = with_kinds((Subgoal("lifted", 0.5), Subgoal("placed", 1.0)), targets, editors)
    assert [each.kind for each in subgoals] == ["carried", "progress"]
    label = SubgoalLabeller(subgoals, demos[0], editors[0])
    drawn = draw_examples(targets[0], 150, np.random.default_rng(0), (), editors[0])
    carrying = [(n, each) for n, each, _ in drawn if 0.55 < demos[0].progress[n] < 0.75]
    assert {label(*each)[0] for each in carrying if each[1].real} == {DONE}
    assert {label(*each)[0] for each in carrying if each[1].placed} == {UNDONE}


def test_no_success_is_left_unlabelled_while_the_hand_is_at_the_goal(toy, outlines):
    demo, [editor] = toy[2].demos[0], object_editors(outlines, toy[2].demos)[0]
    [targets] = make_targets([demo], QUIET)
    done = demo.progress[editor.track.delivered_from]
    assert 0.8 < done < 1
    unsure = replace(targets, changes=[], success=np.full(len(demo.views), np.nan))
    drawn = draw_examples(unsure, 100, np.random.default_rng(0), (), [editor])
    real = [each for _, each, _ in drawn if each.real]
    assert {(each.progress < done, each.success == 0) for each in real} == {
        (True, True),
        (False, False),
    }


def test_an_object_is_never_misplaced_on_its_goal(toy, outlines):
    demo, rng = toy[2].demos[0], np.random.default_rng(0)
    right = np.indices(outlines[0].mask.shape)[1] >= len(outlines[0].mask) / 2
    [editor] = object_editors([replace(each, goal=right) for each in outlines], toy[2].demos)[0]
    real = Example(demo.views[-1], 1.0, 1.0, 1.0, 0.0)
    made = [each for _ in range(100) if (each := editor.misplace(-1, real, rng)) is not real]
    assert 0 < max(each.spot[1] for each in made) < 0.5


def test_a_second_training_needs_no_model_and_its_card_shows_the_outlines(
    headway, toy, outlines, hastiest, monkeypatch, tmp_path
):
    @dataclass(frozen=True)
    class SameSize(train.TrainingConfig):
        size: int = CONFIG.size

    monkeypatch.setattr(train, "TrainingConfig", SameSize)
    monkeypatch.delattr(Segmenter, "_load")
    result = headway("train", toy[0], "--out", tmp_path / "new", "--segmenter", CONFIG.segmenter)
    assert result.code == 0, result.err
    assert "Do NOT stop a robot" in result.out
    card = (tmp_path / "new/card.md").read_text()
    assert "the object and its goal, in 3 of 3 demonstrations" in card
    assert all((tmp_path / "new" / name).is_file() for name in re.findall(r"\((\w+\.png)\)", card))
    assert "(objects.png)" in card


def test_clicks_overrule_it_and_a_thing_that_stays_is_the_goal(clicked, caplog, monkeypatch):
    monkeypatch.delattr("headway_export.objects.goal._end")
    found = clicked(f"block,take0,0,{BLOCK}", f"tray,take0,0,{TRAY}")
    assert {each.name for each in found} == {"block"}
    assert min(map(overlap, found)) > 0.7
    assert min(map(goal_overlap, found)) > 0.7
    assert not caplog.text
    monkeypatch.setattr("headway_export.objects.footage.Footage.departure", lambda *_: 0.0)
    assert clicked(f"tray,take0,0,{TRAY}") == []
    assert "not seen to move or change 'tray'" in caplog.text


def test_a_point_in_another_episode_mends_its_outline_and_a_second_frame_is_warned_of(
    clicked, caplog
):
    wrong, right = (f"block,take1,0,{point}" for point in (TRAY, BLOCK))
    assert [each.episode for each in clicked(f"block,take0,0,{BLOCK}", wrong)] == [0, 2]
    assert len(clicked(f"block,take0,0,{BLOCK}", right, f"block,take1,1,{TRAY}")) == 3
    assert "line 4 is ignored" in caplog.text


def test_what_is_marked_as_the_robot_is_no_object(clicked):
    assert all(overlap(each) < 0.1 for each in clicked(f"robot,take0,0,{BLOCK}"))


@pytest.mark.parametrize(
    ("row", "words"),
    [(f"block,take0,60,{BLOCK}", "ends before 60 s"), (f"block,take0,0,{BLOCK},side", "'side'")],
)
def test_a_click_that_no_frame_has_is_refused(clicked, row, words):
    with pytest.raises(HeadwayError, match=rf"objects\.csv, line 2.*{words}"):
        clicked(row)


def test_only_the_default_segmenter_may_be_missing(toy, monkeypatch, tmp_path, caplog):
    _, episodes, data = toy
    missing = replace(CONFIG, segmenter=str(tmp_path / "absent"))
    with pytest.raises(HeadwayError, match="--segmenter"):
        outline_objects(data, episodes, missing, QUIET)
    monkeypatch.setattr(TrainingConfig, "segmenter", missing.segmenter)
    assert outline_objects(data, episodes, missing, QUIET) == []
    assert "goes on without outlines" in caplog.text


def test_a_misplaced_object_is_a_failure_at_its_new_place(toy, outlines):
    demo, rng = toy[2].demos[0], np.random.default_rng(0)
    [editor] = object_editors(outlines, toy[2].demos)[0]
    assert demo.progress[editor.track.rests_until] == pytest.approx(0.45, abs=0.15)
    index = int(np.searchsorted(demo.progress, 0.75))
    real = Example(demo.views[index], demo.progress[index], 0.0, 0.0, 0.0, real=True)
    made = [each for _ in range(60) if (each := editor.misplace(index, real, rng)) is not real]
    assert len(made) > 30
    assert all(each.anomaly == 1 and each.progress < 0.5 for each in made)

    def shows_at_its_spot(example):
        column, row = (np.array(example.spot[1:]) * CONFIG.size).astype(int)
        return red(example.views[0])[
            max(row - 5, 0) : row + 6, max(column - 5, 0) : column + 6
        ].any()

    held = red(real.views[0])
    assert all(map(shows_at_its_spot, made))
    assert np.mean([red(each.views[0])[held].mean() < 0.2 for each in made]) > 0.6


def test_an_object_that_is_delivered_early_lies_where_it_ends(toy, outlines):
    views, rng = toy[2].demos[0].views, np.random.default_rng(0)
    [editor] = object_editors(outlines, toy[2].demos)[0]
    made = editor.deliver(Example(views[0], 0, 0, 0, 0), rng)
    now, end = (np.argwhere(red(each[0])).mean(axis=0) for each in (made.views, views[-1]))
    assert now == pytest.approx(end, abs=0.08 * views.shape[2])
    assert (made.goal_state, made.anomaly) == (1, 0)


def test_another_layout_moves_the_object_and_keeps_it_whole(toy, outlines):
    views, rng = toy[2].demos[0].views[0], np.random.default_rng(0)
    [editor] = object_editors(outlines, toy[2].demos)[0]
    masks = [red(editor.rearrange(Example(views, 0, 0, 0, 0), rng).views[0]) for _ in range(20)]
    assert [each.sum() for each in masks] == pytest.approx([red(views[0]).sum()] * 20, rel=0.35)
    assert np.ptp([np.argwhere(each).mean(axis=0) for each in masks], axis=0).max() > 3


def test_the_masks_show_the_hand_and_the_object_wherever_they_are_put(toy, outlines):
    demo, editors = toy[2].demos[0], object_editors(outlines, toy[2].demos)[0]
    [targets] = make_targets([demo], QUIET)
    colours = {ROBOT: [], OBJECT: [], OTHER: []}
    for _, example, labels in draw_examples(targets, 200, np.random.default_rng(0), (), editors):
        for kind, found in colours.items():
            found.append(example.views[labels == kind] / example.views.mean())
    hand, block, table = (np.concatenate(each) for each in colours.values())
    assert np.mean(hand.min(axis=1) > 1.3) > 0.7
    assert np.mean(block[:, 0] > 2 * block[:, 1]) > 0.8
    assert np.mean(table[:, 0] > 2 * table[:, 1]) < 0.03


@pytest.mark.parametrize(
    ("stretches", "tipped"), [([2, 2, 2], True), ([1, 1, 1], False), ([2, 0.5, 1], False)]
)
def test_only_an_object_that_always_stands_is_tipped(toy, outlines, stretches, tipped):
    def stretched(outline, factor):
        rows, columns = np.indices(outline.mask.shape)
        row, column = np.argwhere(outline.mask).mean(axis=0)
        return replace(outline, mask=np.hypot((rows - row) / factor, columns - column) < 12)

    [editor] = object_editors(list(map(stretched, outlines, stretches)), toy[2].demos)[0]
    assert editor.may_tip(editor.track.rests_until) == tipped


@pytest.mark.parametrize(("camera", "used"), [(0, True), (1, False)])
def test_a_goal_serves_only_in_a_camera_with_an_object(caplog, camera, used):
    def outline(name, camera):
        return Outline(name, camera, 0, 0, np.zeros((4, 4, 3), np.uint8), np.ones((4, 4), bool))

    block, tray = outline("block", 0), outline("tray", camera)
    [found] = _moved({("block", 0): [(1.0, block)], ("tray", camera): [(0.0, tray)]})
    assert (found.goal is not None, "'tray'" in caplog.text) == (used, not used)
