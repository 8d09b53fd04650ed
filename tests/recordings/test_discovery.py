"""Finding episodes, and labelling them from episodes.csv."""

import shutil

import numpy as np
import pytest

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.formats import registry
from headway.recordings.formats.reader import Reader
from headway.recordings.formats.video import write_video
from headway.shipped import DEMO_CLIPS
from tests.scenes import number_of, numbered


@pytest.fixture
def folder(tmp_path):
    """Finding and labelling episodes opens no video, so these are empty."""
    for name in ("take10.mp4", "take2.mp4", "Take 1 é.MOV"):
        (tmp_path / name).touch()
    (tmp_path / "._take2.mp4").write_bytes(b"a Mac's litter")
    (tmp_path / "notes.txt").write_text("not a recording")
    return tmp_path


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (None, ["Take 1 é.MOV", "take2.mp4", "take10.mp4"]),
        ("1-2", ["take2.mp4", "take10.mp4"]),
        ("take10, 0", ["Take 1 é.MOV", "take10.mp4"]),
        ("*.mp4", ["take2.mp4", "take10.mp4"]),
    ],
)
def test_a_folder_lists_its_recordings_once_each_in_natural_order(folder, selection, names):
    assert [episode.name for episode in find_episodes([folder, folder], selection)] == names


@pytest.mark.parametrize("selection", ["7-9", "2-1", "tkae2", ""])
def test_a_selection_of_nothing_is_refused(folder, selection):
    with pytest.raises(HeadwayError, match="matches nothing"):
        find_episodes([folder], selection)


def test_sibling_folders_are_never_blended(folder):
    for name in ("data/good", "data/bad"):
        (folder / name).mkdir(parents=True)
    with pytest.raises(HeadwayError, match=r"\(bad, good\)"):
        find_episodes([folder / "data"])


@pytest.mark.parametrize(
    "sheet",
    [
        b"episode,outcome\ntake2.mp4,success\ntake10.mp4,failure",
        b"\xef\xbb\xbfEpisode ; Outcome\r\nTAKE2 ; Yes\r\n;\r\ntake10;NO\r\n",
        b'Runs\n\nsep=;\nnote;outcome;episode\ncaf\xe9;1;take2.mp4\n"a;\nb";0;take10.mp4\n',
        "episode\toutcome\rC:\\runs\\take2.mp4\tTRUE\r./take10.mp4\tfailed\r".encode("utf-16"),
        b"file,success,,\n# reviewed\ntake2.mp4,1,,\ntake10.mp4,0,,\ntake10.mp4,0,,\n",
    ],
)
def test_a_sheet_reads_as_people_save_it(folder, sheet):
    (folder / "Episodes.CSV").write_bytes(sheet)
    assert [episode.outcome for episode in find_episodes([folder])] == [None, "success", "failure"]
    assert find_episodes([folder / "take10.mp4"])[0].outcome == "failure"


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("take2.mp4,success", "no header row"),
        ("episode,outcome\ntake2.mp4,sucess", "line 2: 'sucess'"),
        ("episode,outcome\ntake2.mp4,1\ntake2.mp4,0", "line 3 contradicts"),
        ("episode,outcome,success\ntake2.mp4,1,0", "two columns"),
        ("episode,task,status\ntake2.mp4,stack,Failed", "outcomes under 'status'"),
        ("episode,start,end\ntake2.mp4,3,1", "not after"),
        ("episode,start,end\ntake2.mp4,0,5,1,5", "more cells"),
        ("episode;start;end\ntake2.mp4;0;1,200", "'1,200'"),
        ("episode,start,end\ntake2.mp4,soon,9", "'soon'"),
    ],
)
def test_a_sheet_that_is_unclear_is_not_guessed_at(folder, sheet, cause):
    (folder / "episodes.csv").write_text(sheet)
    with pytest.raises(HeadwayError, match=cause):
        find_episodes([folder])


def test_a_row_for_no_recording_is_reported(folder, caplog):
    (folder / "episodes.csv").write_text("episode,outcome\ntkae2.mp4,failure\n")
    find_episodes([folder])
    assert "line 2: there is no recording named 'tkae2.mp4'" in caplog.text


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        ("episode,start,end\nlong.mp4,0.5,1\nlong.mp4,3.2,\n", ["long.mp4#1", "long.mp4#2"]),
        ("episode;Start (s);End (s)\nfirst;0,5;1\nsecond;0:03.2;9\n", ["first", "second"]),
        ("file,episode,start,end\nlong,a,5E-01,1\nlong,b,3.2,4\n", ["a", "b"]),
        ("start,end\n.5,1\n3.2,4\n", ["long.mp4#1", "long.mp4#2"]),
    ],
)
@pytest.mark.parametrize("named", [".", "long.mp4"])
def test_a_long_video_splits_into_episodes(tmp_path, sheet, names, named):
    write_video(tmp_path / "long.mp4", map(numbered, range(40)), 10, quality=5)
    (tmp_path / "episodes.csv").write_text(sheet)
    episodes = find_episodes([tmp_path / named])
    assert [episode.name for episode in episodes] == names
    for episode, expected in zip(episodes, (range(5, 10), range(32, 40)), strict=True):
        frames = list(episode.frames(["camera"]))
        assert [number_of(frame.images[0]) for frame in frames] == list(expected)
        assert frames[0].t == 0


def test_a_new_format_needs_only_a_reader_and_a_place_in_the_list(tmp_path, monkeypatch):
    class Arrays(Reader):
        DESCRIPTION = "an array of frames"
        cameras = ("camera",)

        @staticmethod
        def recognises(path):
            return path.suffix == ".npy"

        def stream(self, camera, start, end):
            return ((t, image) for t, image in enumerate(np.load(self.path)) if start <= t < end)

    monkeypatch.setattr(registry, "FORMATS", (*registry.FORMATS, Arrays))
    np.save(tmp_path / "a.npy", [numbered(n) for n in range(5)])
    (tmp_path / "episodes.csv").write_text("episode,outcome,start\na,failure,3\n")
    [episode] = find_episodes([tmp_path])
    assert episode.outcome == "failure"
    assert [number_of(f.images[0]) for f in episode.frames(["camera"], joints=True)] == [3, 4]


@pytest.mark.parametrize(
    "name",
    [
        "episodes (1).csv",
        "episodes.csv.csv",
        "Episodes.csv.txt",
        "episodes.csv.xlsx",
        "episodes.ods",
    ],
)
def test_a_sheet_that_was_saved_under_a_near_name_is_warned_of(tmp_path, caplog, name):
    shutil.copy(DEMO_CLIPS / "success.mp4", tmp_path)
    (tmp_path / name).write_text("episode,outcome\nsuccess,failure\n")
    assert [each.outcome for each in find_episodes([tmp_path])] == [None]
    assert f"{name}. Save it as CSV, named episodes.csv" in caplog.text


def test_a_workbook_beside_its_csv_is_not_warned_of(tmp_path, caplog):
    shutil.copy(DEMO_CLIPS / "success.mp4", tmp_path)
    (tmp_path / "episodes.xlsx").write_bytes(b"PK")
    (tmp_path / "episodes.csv").write_text("episode,outcome\nsuccess,failure\n")
    assert [each.outcome for each in find_episodes([tmp_path])] == ["failure"]
    assert not caplog.text
