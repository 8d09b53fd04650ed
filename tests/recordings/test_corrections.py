"""What a person set in episodes.csv counts as theirs, and nothing else does."""

import pytest

from headway import Monitor, Session
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway.recordings.formats.bag import Bag
from headway.recordings.labels import checksum_of, relabel
from headway.recordings.truth import dismissed_alarms
from headway.sheet.rows import read_sheet
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip


@pytest.fixture
def read(tmp_path):
    """The episode of a.mp4 under a sheet."""
    (tmp_path / "a.mp4").write_text("first")

    def episode(sheet):
        (tmp_path / "episodes.csv").write_text(sheet)
        return find_episodes([tmp_path])[0]

    return episode


@pytest.mark.parametrize(
    ("cells", "by"),
    [
        ("failure,,", "person"),
        ("failure,Ann,", "person"),
        ("failure,Monitor,failure", "monitor"),
        ("failure,monitor,success", "person"),
        ("failure,model,", "model"),
        (",person,", ""),
    ],
)
def test_an_outcome_is_the_users_unless_the_sheet_says_otherwise(read, cells, by):
    assert read(f"episode,outcome,labelled_by,monitor_said\na,{cells}").labelled_by == by


@pytest.mark.parametrize("sheet", ["episode,Policy\na,act", "Monday\nPolicy;File\nact;a.mp4"])
def test_a_sheet_may_have_only_the_users_own_columns(read, caplog, sheet):
    episode = read(sheet)
    assert (episode.outcome, episode.columns, caplog.text) == (None, {"Policy": "act"}, "")


def test_a_column_that_may_hold_outcomes_is_not_ignored_in_silence(read, caplog):
    assert read("episode,worked\na,no").outcome is None
    assert "If 'worked' holds outcomes" in caplog.text


@pytest.mark.parametrize(
    ("titles", "cells", "counted"),
    [
        ("", "success,monitor,success", False),
        ("", "failure,monitor,success", False),
        ("", "success,person,failure", True),
        ("", "success,,", True),
        (",marked_by", "success,monitor,success,", True),
        (",marked_by", "success,person,success,monitor", False),
    ],
)
def test_the_monitors_times_in_an_exported_sheet_are_no_marks(read, caplog, titles, cells, counted):
    episode = read(f"episode,subgoal:lift,outcome,labelled_by,monitor_said{titles}\na,1.5,{cells}")
    assert episode.subgoals == (("lift", 1.5),) * counted
    assert ("marked_by" in caplog.text) != counted


@pytest.mark.parametrize(("place", "partly"), [("", True), ("n/a", True), ("2", False)])
def test_a_reviewer_may_mark_some_subgoals_only(read, place, partly):
    titles = "episode,monitor_said,marked_by,subgoal:lift,subgoal:place"
    assert read(f"{titles}\na,success,person,1,{place}").partly_marked == partly


@pytest.mark.parametrize(
    ("cell", "times"),
    [
        ("stall at 3.2 s / failure at 4 s", (3.2, 4)),
        ('"1.5, 0:02.5"', (1.5, 2.5)),
        ("Stall at 3 S;7s", (3, 7)),
        ("none", ()),
        ("2", None),
        ("stall at noon", None),
    ],
)
def test_false_alarms_read_as_people_write_them(read, caplog, cell, times):
    assert read(f"episode,outcome,false_alarms\na,1,{cell}").false_alarms == (times or ())
    assert ("under false_alarms" in caplog.text) == (times is None)


def test_a_dismissal_means_the_nearest_alarm_if_one_is_near():
    assert dismissed_alarms([1.0, 1.3, 5.0], [1.1, 7.0]) == {1.0}
    assert not dismissed_alarms([], [1.0])


def test_the_sheet_wins_over_a_logs_dismissals_and_subgoals(tmp_path):
    with Session(Monitor.load(DEMO_BUNDLE), log=tmp_path) as session:
        session.start()
        alarm = next(t for t, image in clip("stall")[::2] if session.step(image, t).stalled)
        session.dismiss()
        session.stop()
    [log] = tmp_path.glob("*.mcap")
    for cells, times in (("0,", [alarm]), ("1,", [alarm - 1]), ("0,none", []), ("0,2.0", [2])):
        (tmp_path / "episodes.csv").write_text(f"episode,start,false_alarms\n{log.name},{cells}")
        assert find_episodes([tmp_path])[0].false_alarms == pytest.approx(times, abs=1e-3)


@pytest.mark.parametrize(
    ("cells", "audited"), [("no,,yes", True), ("no,,", False), (",,yes", False)]
)
def test_the_audit_holds_only_what_a_person_judged(read, cells, audited):
    assert read(f"episode,outcome,labelled_by,audit_sample\na,{cells}").audited == audited


def test_a_new_recording_does_not_inherit_the_corrections_of_its_name(read, tmp_path, caplog):
    sheet = f"episode,outcome,policy,recording_checksum\na,no,act,{checksum_of(tmp_path / 'a.mp4')}"
    assert read(sheet).outcome == "failure"
    (tmp_path / "a.mp4").write_text("other")
    assert (read(sheet).outcome, read(sheet).columns) == (None, {"policy": "act"})
    assert "another recording named a.mp4" in caplog.text


def test_a_row_for_one_files_episode_is_not_taken_for_anothers(tmp_path):
    (sheet := tmp_path / "episodes.csv").write_text("episode,outcome\nb.hdf5/demo_0,no\n")
    first, second = (Episode("demo_0", Bag(tmp_path / name)) for name in ("a.hdf5", "b.hdf5"))
    for episodes, outcomes in (([first], [None]), ([first, second], [None, "failure"])):
        assert [each.outcome for each, _ in relabel(episodes, read_sheet(sheet))] == outcomes
