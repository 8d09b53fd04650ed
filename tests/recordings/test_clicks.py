"""objects.csv, as people write it."""

import pytest

from headway import HeadwayError
from headway.recordings.clicks import read_clicks
from headway.recordings.discovery import find_episodes
from tests.scenes import write_toy

HEADER = "object,episode,time,x,y\n"


@pytest.fixture
def clicks(tmp_path):
    def read(text, selection=None, encoding="utf-8"):
        (write_toy(tmp_path, range(3)) / "objects.csv").write_text(text, encoding)
        found = read_clicks(find_episodes([tmp_path], selection))
        return [(c.name, c.episode.name, c.t, c.x, c.y, c.camera) for c in found]

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADER + "block,take1.mp4,0.5,0.25,0.75", "utf-8"),
        (HEADER + "block,take1,0.5,25%,75%\r\n,,,,\r\n", "utf-8-sig"),
        ("Object;Episode;Time;X;Y\nblock;TAKE1;0,5;0,25;0,75", "utf-16"),
        ("Clicks\n\ny,x,note,time,episode,object\n.75, .25 ,mine,0:00.5,take1,block", "utf-8"),
    ],
)
def test_a_click_is_read_however_it_was_saved(clicks, text, encoding):
    assert clicks(text, encoding=encoding) == [("block", "take1.mp4", 0.5, 0.25, 0.75, "")]


def test_the_robot_and_a_camera_are_named(clicks):
    [found] = clicks("object,episode,time,x,y,camera\nRobot,take0,0,1,0,top")
    assert found == ("robot", "take0.mp4", 0, 1, 0, "top")


def test_a_click_counts_though_its_episode_is_not_chosen(clicks):
    assert len(clicks(HEADER + "block,take2,0,0.5,0.5", "take0*")) == 1


def test_a_click_in_another_task_does_not_count(clicks, tmp_path):
    (tmp_path / "episodes.csv").write_text("episode,task\ntake0,lift\ntake1,Lift\ntake2,push")
    found = clicks(HEADER + "block,take1,0,0.5,0.5\ntray,take2,0,0.5,0.5", "take0*")
    assert [name for name, *_ in found] == ["block"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("block,take9,0,0.5,0.5", "'take9' is not one of the episodes"),
        ("block,take1,0,120,80", "pixels divided by"),
        ("block,take1,0,nan,0.5", "no share of the image"),
        ("block,take1,0,0,5,0,5", "more cells than the header"),
        ("block,take1,,0.5,0.5", "nothing under time"),
        ("block,take1,soon,0.5,0.5", "soon"),
    ],
)
def test_a_wrong_row_is_named(clicks, row, words):
    with pytest.raises(HeadwayError, match=rf"objects\.csv, line 2.*{words}"):
        clicks(HEADER + row)


def test_a_file_with_other_columns_is_told_the_right_ones(clicks):
    with pytest.raises(HeadwayError, match="object,episode,time,x,y"):
        clicks("name,u,v\nblock,1,2")
