"""The budget deletes nothing that a person recorded or labelled."""

import shutil
from pathlib import Path

import pytest

from headway import Session
from tests.logs.reading import written
from tests.logs.test_log_folder import SMALL, episode, stems
from tests.scenes import clip

TITLES = "episode,outcome,labelled_by,monitor_said,tag,onset,false_alarms,subgoal:grasp,marked_by"
TITLES += ",end,task,note"


def fill(monitor, folder):
    """Logs more than the budget holds, and gives the last error."""
    with Session(monitor, log=folder, log_budget=SMALL) as session:
        for _ in range(14):
            episode(session)
    assert sum(path.stat().st_size for path in folder.glob("*.mcap")) <= SMALL * 1e9
    return session.log_error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ("failure,monitor,failure,act", False),
        ("failure", True),
        ("failure,model", True),
        ("success,monitor,failure", True),
        ("failure,monitor,failure,,1", True),
        ("failure,monitor,failure,,,1 s", True),
        ("failure,monitor,failure,,,none", True),
        ("failure,monitor,failure,,,,1,person", True),
        ("failure,monitor,failure,,,,n/a,person", True),
        (",,,,,,,,3", True),
        (",,,,,,,,,Stack", True),
        (",,,,,,,,,,the gripper was loose", True),
    ],
)
def test_a_log_stays_if_its_row_holds_anything_of_a_persons(monitor, tmp_path, cells, kept):
    with Session(monitor, log=tmp_path) as session:
        name = episode(session)
    (tmp_path / "Episodes.csv").write_text(f"{TITLES}\n{name},{cells}\n")
    assert fill(monitor, tmp_path) is None
    assert (name in stems(tmp_path)) == kept


@pytest.mark.slow
@pytest.mark.parametrize("restarted", [False, True])
def test_a_labelled_log_stays_after_its_sheet_is_moved_away(monitor, tmp_path, restarted):
    with Session(monitor, log=tmp_path, log_budget=SMALL) as session:
        name = episode(session)
        (tmp_path / "episodes.csv").write_text(f"episode,outcome\n{name},success\n")
        episode(session)
        written(session)
        (tmp_path / "episodes.csv").unlink()
        for _ in range(0 if restarted else 14):
            episode(session)
    if restarted:
        fill(monitor, tmp_path)
    assert name in stems(tmp_path)


@pytest.mark.slow
def test_a_log_stays_if_it_holds_a_persons_word_or_may(monitor, tmp_path):
    with Session(log=tmp_path, log_rate=0) as session:
        episode(session)
    with Session(monitor, log=tmp_path, log_rate=0) as session:
        session.start()
        session.stop("success")
    shutil.copy(Path(__file__).with_name("format1.mcap"), tmp_path / "20200101-000000-000.mcap")
    (tmp_path / "20200102-000000-000.mcap").write_text("another program's")
    kept = stems(tmp_path)
    assert fill(monitor, tmp_path) is None
    assert kept < stems(tmp_path)


def test_every_part_of_an_episode_with_a_dismissed_alarm_stays(monitor, tmp_path):
    with Session(monitor, log=tmp_path, log_budget=0.004) as session:
        name = session.start()
        for t, image in clip("stall"):
            if session.step(image, t).stalled:
                session.dismiss()
    parts = set(tmp_path.iterdir())
    with Session(monitor, log=tmp_path, log_budget=1e-4) as session:
        episode(session)
    assert {f"{name}.mcap", f"{name}.2.mcap"} <= {path.name for path in parts}
    assert set(tmp_path.iterdir()) == parts


def test_logging_stops_when_only_demonstrations_are_left_and_goes_on_once_there_is_room(tmp_path):
    with Session(log=tmp_path, log_budget=SMALL) as session:
        names = [episode(session) for _ in range(14)]
        written(session)
        logged = stems(tmp_path)
        assert logged == set(names[: len(logged)]) != set(names)
        assert "has stopped: It has reached its budget" in session.log_error
        for path in list(tmp_path.iterdir()):
            path.unlink()
        name = episode(session)
    assert (session.log_error, stems(tmp_path)) == (None, {name})


@pytest.mark.slow
def test_nothing_is_deleted_while_the_sheet_cannot_be_read(monitor, tmp_path):
    with Session(monitor, log=tmp_path) as session:
        name = episode(session)
    (tmp_path / "episodes.csv").write_text(f'episode,outcome\nother,"no\n{name},yes\n')
    assert "episodes.csv, line 2" in fill(monitor, tmp_path)
    assert name in stems(tmp_path)
