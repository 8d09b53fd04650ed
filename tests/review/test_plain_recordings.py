"""What a review without a bundle saves and proposes, without a browser."""

from itertools import count

import numpy as np
import pytest
from rich.progress import Progress

from headway.errors import HeadwayError
from headway.parallel.pool import Parallel
from headway.recordings.clicks import read_clicks
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Frame
from headway.review.editing import Edit, LiveReview
from headway.review.proposals import Marked, propose
from headway.review.report import write_review
from headway.review.sheets import EditError
from headway.review.subgoals import Renaming
from headway.review.thumbnails import Thumbnails
from tests.recordings.writers import write_lerobot
from tests.review.browsing import labelled
from tests.scenes import log_clips, toy_episode, write_toy

POINT = "click:0.200 0.250 0.750 0 "
_ids = count()


@pytest.fixture
def opened(tmp_path, no_charts, monkeypatch):
    """Reviews folders of three takes, with these files in the first."""
    monkeypatch.setattr("headway.files.shared_file.QUIET", 0)

    def open_review(*names, **files):
        folders = [write_toy(tmp_path / name, range(3)) for name in ("demos", *names)]
        for name, text in files.items():
            (folders[0] / f"{name}.csv").write_text(text)
        return live_review(folders, tmp_path / "out")

    return open_review


def live_review(folders, out):
    episodes = find_episodes(folders, real_time=True)
    return LiveReview(write_review(out, episodes, None, Parallel(1), Progress(disable=True)))


def edit(live, labels=None, number=0, *, old="", new="", reverts=""):
    renaming = Renaming(number, old, new) if old or new else None
    changes = {number: labels} if labels else {}
    live.save(made := Edit(str(next(_ids)), changes, {}, reverts, renaming))
    live.save(made)  # An answer may be lost, and the edit is then sent again.
    live.refresh()
    return made.id


def test_a_subgoal_is_renamed_and_removed_in_every_sheet_and_no_mark_is_lost(opened, tmp_path):
    text = "episode,subgoal:place,subgoal:lift,note\ntake0,0:02.5,1,x\nabsent,3,2,y\n"
    live, demos, runs = opened("runs", episodes=text), tmp_path / "demos", tmp_path / "runs"
    assert live.state["labels"][3]["subgoals"] == ["lift", "place"]
    edit(live, {"subgoal:lift": "1.10", "subgoal:place": "2.40"}, 3)
    edit(live, old="lift", new="Grasp")
    assert labelled(runs)["take0"].subgoals == (("Grasp", 1.1), ("place", 2.4))
    for name, said in (("PLACE", "already"), ("two\nlines", "plain text")):
        with pytest.raises(EditError, match=said):
            edit(live, old="Grasp", new=name)
    with pytest.raises(EditError, match="no subgoal:lift any more"):
        edit(live, {"subgoal:lift": "1.00"})
    kept, removal = (demos / "episodes.csv").read_text(), edit(live, old="Grasp")
    assert (demos / "episodes.csv").read_text() == kept.replace("subgoal:Grasp", "removed:Grasp")
    assert "take0,0:02.5,1,x,,\nabsent,3,2,y," in kept
    first = labelled(runs)["take0"]
    assert (first.subgoals, first.partly_marked, first.columns) == ((("place", 2.4),), False, {})
    edit(live, new="Grasp", reverts=removal)
    assert (demos / "episodes.csv").read_text() == kept
    with pytest.raises(EditError, match="marked already"):
        edit(live, {"subgoal:near": "1.10"}, 3, new="near")
    marks = {"subgoal:near": "0.50"}
    added = edit(live, marks, 3, new="near")
    assert live.state["labels"][0]["subgoals"] == ["near", "Grasp", "place"]
    edit(live, marks, 3, old="near", reverts=added)
    assert "near" not in (runs / "episodes.csv").read_text()


@pytest.mark.parametrize("busy", ["demos", "runs"])
def test_a_renaming_that_one_sheet_could_not_take_goes_on_when_it_can(opened, tmp_path, busy):
    live = opened("runs", episodes="episode,subgoal:lift\ntake0,1\n")
    edit(live, {"subgoal:lift": "1.10"}, 3)
    sheet = tmp_path / busy / "episodes.csv"
    renaming = Edit("again", {}, {}, renaming=Renaming(3, "lift", "up"))
    sheet.chmod(0o444)
    with pytest.raises(HeadwayError, match="read-only"):
        live.save(renaming)
    sheet.chmod(0o644)
    live.save(renaming)
    marks = [labelled(tmp_path / name)["take0"].subgoals for name in ("demos", "runs")]
    assert marks == [(("up", 1.0),), (("up", 1.1),)]


def test_each_task_has_its_own_subgoals_and_a_failure_has_no_proposals(opened, tmp_path):
    live = opened(episodes="episode,task\ntake0,lift\ntake1,Lift\ntake2,push\n")
    edit(live, {"subgoal:lifted": "1.20"}, new="lifted")
    edit(live, {"subgoal:pushed": "2.00"}, 2, new="pushed")
    assert not any(each.partly_marked for each in labelled(tmp_path / "demos").values())
    assert live.proposals(1) == pytest.approx({"lifted": 1.2}, abs=0.2)
    assert live.proposals(2) == {}
    edit(live, {"outcome": "failure"})
    assert live.proposals(0) == live.proposals(1) == {}


def test_a_proposal_lies_between_the_marks_that_a_person_has_moved():
    thumbnails = Thumbnails()
    images = np.repeat(toy_episode(0), 30, axis=0)  # More than it keeps.
    list(thumbnails.tee(Frame(n / 300, (image[::4, ::4],)) for n, image in enumerate(images)))
    reference = Marked(thumbnails, {"a": 1.0, "b": 1.5, "c": 3.0})
    assert propose(Marked(thumbnails, {}), [reference]) == pytest.approx(reference.marks, abs=0.05)
    proposed = propose(Marked(thumbnails, {"a": 2.0}), [reference])
    assert 2 < proposed["b"] < proposed["c"] <= 3


def test_nothing_is_proposed_for_the_steps_that_a_run_never_got_to():
    whole, begun = Thumbnails(), Thumbnails()
    for thumbnails, images in ((whole, toy_episode(0)), (begun, toy_episode(1)[:6])):
        list(thumbnails.tee(Frame(n / 2, (image,)) for n, image in enumerate(images)))
    reference = Marked(whole, {"near": 2.0, "placed": 12.0, "back": 14.0})
    assert list(propose(Marked(begun, {}), [reference])) == ["near"]


def test_points_join_the_rows_that_a_person_wrote(opened, tmp_path):
    text = "Mine\nY;X;Time;Episode;Object;Note\n# a comment\n50%;0,5;0;TAKE0;tray;the blue one\n"
    live, file = opened(objects=text), tmp_path / "demos/objects.csv"
    tray = "click:0.000 0.500 0.500 0 tray"
    assert live.state["labels"][0]["labels"] == {tray: "yes"}
    edit(live, {POINT + "=block; red": "yes"})
    assert file.read_text().startswith(text)
    with pytest.raises(EditError, match=r"in the frame at 0\.0 s"):
        edit(live, {POINT + "tray": "yes"})
    edit(live, {tray: ""})
    [click] = read_clicks(find_episodes([file.parent]))
    assert (click.name, click.t, click.x, click.y) == ("=block; red", 0.2, 0.25, 0.75)
    edit(live, {POINT + "=block; red": ""})
    assert file.read_text() == text.replace("50%", "# 50%")
    assert not file.with_name("episodes.csv").exists()


def test_a_point_is_shown_on_the_camera_that_training_takes_it_for(tmp_path, no_charts):
    data = write_lerobot(tmp_path / "set", "v3.0", "image")
    first, *_ = find_episodes([data])
    part = first.source.cameras[1].split(".")[-1].upper()
    rows = [f"{camera},{first.name},0,0.5,0.5,{camera}" for camera in (part, "observation")]
    (data / "objects.csv").write_text("\n".join(["object,episode,time,x,y,camera", *rows]))
    labels = live_review([data], tmp_path / "out").state["labels"][0]["labels"]
    assert list(labels) == [f"click:0.000 0.500 0.500 1 {part}"]


def test_a_log_that_was_only_recorded_is_marked_and_pointed_at_too(tmp_path, no_charts):
    takes = [[(n / 10, image) for n, image in enumerate(toy_episode(seed))] for seed in (0, 1)]
    first, _ = log_clips(None, logs := tmp_path / "logs", takes)
    live = live_review([logs], tmp_path / "out")
    edit(live, {"subgoal:lifted": "1.20"}, new="lifted")
    edit(live, {POINT + "block": "yes"})
    assert live.proposals(1) == pytest.approx({"lifted": 1.2}, abs=0.2)
    assert [each.episode.source.path for each in read_clicks(find_episodes([logs]))] == [first]


def test_a_wrong_objects_file_is_named_and_left_alone_while_outcomes_are_saved(opened, tmp_path):
    live = opened(objects=(text := "object,episode,time,x,y\nblock,take0,0,120,80\n"))
    assert "objects.csv, line 2" in live.state["labels"][1]["clickProblem"]
    with pytest.raises(EditError, match="pixels divided by"):
        edit(live, {POINT + "tray": "yes"})
    edit(live, {"outcome": "failure"})
    assert (tmp_path / "demos/objects.csv").read_text() == text
    assert [each.outcome for each in labelled(tmp_path / "demos").values()] == [
        "failure",
        None,
        None,
    ]
