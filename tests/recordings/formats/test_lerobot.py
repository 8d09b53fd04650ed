import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import read_each
from headway.recordings.formats.video import write_video
from tests.recordings.writers import CAMERAS, TIMES, numbers_of, write_lerobot
from tests.scenes import number_of, numbered

VERSIONS = pytest.mark.parametrize("version", ["v2.0", "v2.1", "v3.0"])


def readable(root):
    def read(episode):
        return list(episode.frames(CAMERAS)) and episode.name

    return list(read_each(find_episodes([root]), read))


@VERSIONS
@pytest.mark.parametrize("dtype", ["video", "image"])
def test_each_episode_gets_its_own_frames_and_real_times(tmp_path, version, dtype):
    episodes = find_episodes([write_lerobot(tmp_path, version, dtype)])
    assert [(e.name, e.task, e.outcome, e.subgoals) for e in episodes] == [
        (str(n), "stack", None, ()) for n in range(3)
    ]
    assert len(set(episodes)) == 3
    for n, episode in enumerate(episodes):
        frames = list(episode.frames(episode.find_cameras(["front", "wrist"])))
        assert [frame.t for frame in frames] == pytest.approx(TIMES)
        expected = [(row, 24 + row) for row in range(8 * n, 8 * n + 8)]
        assert [tuple(map(number_of, frame.images)) for frame in frames] == expected


def test_a_partial_copy_warns_once_and_keeps_its_indexes(tmp_path, caplog):
    root = write_lerobot(tmp_path, "v2.1")
    for file in root.rglob("episode_00000[01].*"):
        file.unlink()
    assert [episode.name for episode in find_episodes([root], "1-2")] == ["2"]
    assert len(caplog.records) == 1


@pytest.mark.parametrize("pattern", ["episode_000001.mp4", "episode_000001.parquet"])
def test_a_damaged_episode_is_skipped(tmp_path, caplog, pattern):
    root = write_lerobot(tmp_path, "v2.1", columns={"next.success": [True] * 24})
    next(root.rglob(pattern)).write_bytes(b"half")
    assert readable(root) == ["0", "2"]
    assert pattern in caplog.text


def test_a_video_shorter_than_its_rows_is_cut_off(tmp_path, caplog):
    root = write_lerobot(tmp_path, "v2.1")
    write_video(next(root.rglob("episode_000001.mp4")), [numbered(0)] * 2, 10)
    assert readable(root) == ["0", "2"]
    assert "2 of the episode's 8 frames" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ("{}", "lacks"),
        ('{"codebase_version": "v1.6"}', "Convert"),
    ],
)
def test_bad_metadata_is_refused(tmp_path, text, cause):
    (write_lerobot(tmp_path, "v2.1") / "meta/info.json").write_text(text)
    with pytest.raises(HeadwayError, match=cause):
        find_episodes([tmp_path])


@VERSIONS
def test_outcomes_come_from_the_data_unless_the_sheet_says_otherwise(tmp_path, version):
    root = write_lerobot(tmp_path, version, columns={"next.success": [n == 7 for n in range(24)]})
    (root / "episodes.csv").write_text("episode,outcome\nepisode_000002,success\n")
    assert [e.outcome for e in find_episodes([root])] == ["success", "failure", "success"]


SAID = [
    {"style": "subtask", "content": "place", "timestamp": 0.33},
    {"style": "plan", "content": "all of it", "timestamp": 0.0},
    {"style": "subtask", "content": "pick", "timestamp": 0.0},
]


@pytest.mark.parametrize(
    "annotation",
    [
        {"meta": {"sparse_subtask_names": ["pick", "place"], "sparse_subtask_end_frames": [3, 8]}},
        {
            "meta": {
                "dense_subtask_names": ["pick", "place"],
                "dense_subtask_end_times": [0.33, 0.71],
            }
        },
        {"columns": {"subtask_index": [0, 0, 0, 1, 1, 1, 1, 1] * 3}},
        {"columns": {"language_persistent": [SAID] * 24}},
    ],
)
def test_subtasks_are_read_in_each_of_their_forms(tmp_path, annotation):
    root = write_lerobot(tmp_path, "v3.0", **annotation)
    names = pa.table({"subtask_index": [0, 1], "subtask": ["pick", "place"]})
    pq.write_table(names, root / "meta/subtasks.parquet")
    assert find_episodes([root])[1].subgoals == (("pick", 0.33), ("place", 0.71))


@pytest.mark.parametrize("blank", [None, -1, float("nan")])
def test_a_missing_annotation_stays_missing(tmp_path, blank):
    meta = {"sparse_subtask_names": None, "sparse_subtask_end_frames": None}
    root = write_lerobot(tmp_path, "v3.0", columns={"subtask_index": [blank] * 24}, meta=meta)
    assert find_episodes([root])[0].subgoals == ()


@VERSIONS
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        *((names, ["lift", "grip"]) for names in (["lift", "grip"], [["lift", "grip"]])),
        ({"motors": ["lift", "grip"]}, ["lift", "grip"]),
        (["grip", "grip"], ["grip", "grip_2"]),
        *((names, ["joint_0", "joint_1"]) for names in (None, ["state"])),
    ],
)
def test_each_frame_gets_its_joints_however_they_are_named(tmp_path, version, names, expected):
    root = write_lerobot(
        tmp_path, version, columns={"observation.state": [[n, 1] for n in range(24)]}
    )
    info = json.loads((root / "meta/info.json").read_text())
    info["features"]["observation.state"]["names"] = names
    (root / "meta/info.json").write_text(json.dumps(info))
    frames = find_episodes([root])[1].frames(CAMERAS, joints=True)
    states = [dict(zip(expected, [n, 1], strict=True)) for n in range(8, 16)]
    assert [frame.joints for frame in frames] == states


@pytest.mark.parametrize(
    "annotation",
    [
        {"meta": {"sparse_subtask_names": ["", " "], "sparse_subtask_end_frames": [3, 8]}},
        {"meta": {"dense_subtask_names": ["a", "b"], "dense_subtask_end_frames": [None, None]}},
        {"meta": {"dense_subtask_names": ["a", "b"], "dense_subtask_end_times": [0, 0]}},
        {"columns": {"subtask_index": [0] * 24}},
        {"columns": {"subtask_index": [[]] * 24}},
        {"columns": {"language_persistent": [[{**SAID[0], "content": ""}]] * 24}},
        {"columns": {"next.success": [float("nan")] * 24}},
    ],
)
def test_an_empty_annotation_is_none(tmp_path, annotation):
    root = write_lerobot(tmp_path, "v3.0", "image", tasks=[" "] * 3, **annotation)
    assert {(e.task, e.outcome, e.subgoals) for e in find_episodes([root])} == {(None, None, ())}


@pytest.mark.parametrize(
    ("rewards", "outcomes"),
    [
        ([float(n == 7) for n in range(24)], ["success", "failure", "failure"]),
        ([[n == 23] for n in range(24)], ["failure", "failure", "success"]),
        ([1.0] * 8 + [0.0] * 8 + [None] * 8, ["success", "failure", None]),
        ([0.0] * 24, [None] * 3),
        ([float(n == 7) for n in range(23)] + [0.5], [None] * 3),
    ],
    ids=["a verdict", "in lists", "partly missing", "never set", "shaped"],
)
def test_a_reward_is_an_outcome_only_if_it_is_a_verdict(tmp_path, rewards, outcomes):
    root = write_lerobot(tmp_path, "v2.1", "image", columns={"next.reward": rewards})
    assert [episode.outcome for episode in find_episodes([root])] == outcomes


@pytest.mark.parametrize(
    ("listed", "task"),
    [
        (["valid", "stack"], "stack"),
        (["PnPStack", "stack"], "stack"),
        (["lift", "drop"], "lift; drop"),
        ([], "stack"),
    ],
)
def test_the_task_is_told_from_other_marks(tmp_path, listed, task):
    root = write_lerobot(tmp_path, "v2.1", "image", {"task_index": [4] * 24}, {"tasks": listed})
    (root / "meta/tasks.jsonl").write_text('{"task_index": 4, "task": "stack"}')
    assert find_episodes([root])[0].task == task


def test_fps_moves_the_datasets_own_subgoals_with_their_frames(tmp_path):
    meta = {"sparse_subtask_names": ["pick", "place"], "sparse_subtask_end_frames": [3, 8]}
    episode = find_episodes([write_lerobot(tmp_path, "v3.0", "image", meta=meta)], fps=2)[1]
    assert [frame.t for frame in episode.frames(CAMERAS)] == [n / 2 for n in range(8)]
    assert dict(episode.subgoals) == pytest.approx({"pick": 1.5, "place": 3.5})
    assert [row[3] for row in episode.source.frame_rows(episode)] == [n / 2 for n in range(8)]


LENGTHS = (6, 8, 12, 14)
FRAMES = {"0": range(6), "1": range(6, 14), "2": range(14, 26), "3": range(26, 40)}
SOUND = [(0, 0), (0, 6), (1, 0), (1, 12)]


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    """Four episodes of different lengths in two tables and two videos, not yet listed."""
    root = tmp_path_factory.mktemp("merged")
    info = {"codebase_version": "v3.0", "fps": 10, "features": {"top": {"dtype": "video"}}}
    info |= {"data_path": "{file_index}.parquet", "video_path": "{video_key}-{file_index}.mp4"}
    (root / "meta/episodes").mkdir(parents=True)
    (root / "meta/info.json").write_text(json.dumps(info))
    for file, episodes in enumerate([(0, 1), (2, 3)]):
        rows = [
            {"episode_index": e, "timestamp": n / 10} for e in episodes for n in range(LENGTHS[e])
        ]
        pq.write_table(pa.Table.from_pylist(rows), root / f"{file}.parquet")
        frames = [numbered(n) for e in episodes for n in FRAMES[str(e)]]
        write_video(root / f"top-{file}.mp4", frames, 10, quality=5, preset="ultrafast")
    return root


def listed_as(merged, root, places, tables=(0, 0, 1, 1)):
    """A copy whose index gives each episode a video and a first frame there."""
    shutil.copytree(merged, root, dirs_exist_ok=True)
    for n, (file, first) in enumerate(places):
        row = {"episode_index": n, "length": LENGTHS[n], "data/file_index": tables[n]}
        bounds = {"from_timestamp": first / 10, "to_timestamp": (first + LENGTHS[n]) / 10}
        row |= {f"videos/top/{key}": value for key, value in {"file_index": file, **bounds}.items()}
        pq.write_table(pa.Table.from_pylist([row]), root / f"meta/episodes/{n}.parquet")
    return root


def read_frames(root):
    return dict(read_each(find_episodes([root]), lambda e: (e.name, numbers_of(e.frames(["top"])))))


def own_frames(*names):
    return {name: list(FRAMES[name]) for name in names}


MISPLACED = {
    "offsets that count on": [(0, 0), (0, 6), (1, 14), (1, 26)],
    "one offset that counts on": [(0, 0), (0, 6), (1, 0), (1, 26)],
    "offsets that are all 0": [(0, 0), (0, 0), (1, 0), (1, 0)],
    "all in the last video": [(1, 0), (1, 6), (1, 0), (1, 12)],
    "videos that are swapped": [(1, 0), (1, 6), (0, 0), (0, 12)],
    "a video that never was": [(0, 0), (0, 6), (7, 0), (7, 12)],
}


@pytest.mark.parametrize("fault", MISPLACED)
def test_a_wrong_index_is_corrected_from_the_videos(merged, tmp_path, caplog, fault):
    assert read_frames(listed_as(merged, tmp_path, MISPLACED[fault])) == own_frames(*FRAMES)
    assert "wrong video file or offset" in caplog.text


@pytest.mark.parametrize("fault", MISPLACED)
@pytest.mark.parametrize("lost", ["top-0.mp4", "top-1.mp4"])
def test_no_episode_gets_anothers_frames_when_a_video_is_lost_too(merged, tmp_path, fault, lost):
    (listed_as(merged, tmp_path, MISPLACED[fault]) / lost).unlink()
    try:
        read = read_frames(tmp_path)
    except HeadwayError:
        read = {}
    assert read == own_frames(*read)


def test_a_sound_index_says_nothing_and_a_wrong_table_is_found(merged, tmp_path, caplog):
    assert read_frames(listed_as(merged, tmp_path, SOUND, tables=[1] * 4)) == own_frames(*FRAMES)
    assert not caplog.text


@pytest.mark.parametrize(("unclosed", "whole"), [([], "0123"), (["1.parquet"], "01")])
def test_an_unclosed_session_loses_only_what_has_no_table(
    merged, tmp_path, caplog, unclosed, whole
):
    listed_as(merged, tmp_path, SOUND)
    for name in ("meta/episodes/2.parquet", "meta/episodes/3.parquet", *unclosed):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-20])
    assert read_frames(tmp_path) == own_frames(*whole)
    assert "no footer" in caplog.text


@pytest.mark.parametrize("listing", [None, "", '{"episode_index": 0}\n{"epis'])
def test_episodes_are_found_without_their_list(tmp_path, caplog, listing):
    path = write_lerobot(tmp_path, "v2.1", "image") / "meta/episodes.jsonl"
    path.unlink() if listing is None else path.write_text(listing)
    assert readable(tmp_path) == ["0", "1", "2"]
    assert len(caplog.records) == 1


def test_numbers_may_be_saved_as_text_and_a_bad_line_loses_no_other(tmp_path, caplog):
    meta = write_lerobot(tmp_path, "v2.1", "image") / "meta"
    info = json.loads((meta / "info.json").read_text()) | {"fps": "10", "chunks_size": 2.0}
    (meta / "info.json").write_text(json.dumps(info))
    (meta / "episodes.jsonl").write_text('# a note\n{"episode_index": "2", "tasks": ["stack"]}')
    assert [episode.task for episode in find_episodes([tmp_path])] == [None, None, "stack"]
    assert "line 1 is not JSON" in caplog.text


def test_an_episodes_own_video_that_is_anothers_is_refused(tmp_path, caplog):
    root = write_lerobot(tmp_path, "v2.1", meta={"length": 14})
    write_video(next(root.rglob("episode_000001.mp4")), [numbered(0)] * 14, 10)
    assert readable(root) == ["0", "2"]
    assert "may be another's video" in caplog.text


def test_metadata_past_its_limit_is_not_read(tmp_path, caplog):
    meta = write_lerobot(tmp_path, "v2.1", "image") / "meta"
    with (meta / "episodes.jsonl").open("r+b") as file:
        file.truncate(10**9)
    (meta / "tasks.jsonl").write_text("\n" * 200_001)
    assert len(find_episodes([tmp_path])) == 3  # The tables list the episodes too.
    assert "limit of 128 MB" in caplog.text
    assert "limit of 200,000 rows" in caplog.text
    with (meta / "info.json").open("r+b") as file:
        file.truncate(10**9)
    with pytest.raises(HeadwayError, match="limit of 4 MB"):
        find_episodes([tmp_path])
