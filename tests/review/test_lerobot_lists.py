"""The manual's commands for LeRobot, run on the files of `headway score --out`."""

import re
import subprocess
from math import nan
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from headway import Reading
from headway.errors import HeadwayError
from headway.evaluation.record import Record
from headway.recordings.discovery import find_episodes
from headway.review.tables import ScoreTables
from tests.recordings.writers import write_lerobot
from tests.scenes import write_toy

MANUAL = (Path(__file__).parents[2] / "docs/review.md").read_text()
LEROBOT = """
lerobot-train() { :; }
lerobot-edit-dataset() { [ "${@: -1}" != "[]" ] && echo "deleted ${@: -1}"; }
"""
"""LeRobot's own command raises ValueError for an empty list."""


def score(root, outcomes, fps=None):
    write_lerobot(root / "raw", "v3.0", "image")
    episodes = find_episodes([root / "raw"], fps=fps)
    with ScoreTables(root / "scores", episodes) as tables:
        for episode, outcome in zip(episodes, outcomes, strict=True):
            record = Record(outcome)
            for n, frame in enumerate(episode.frames(episode.source.cameras)):
                record.add(frame.t, Reading(progress=n / 8, blind=n == 7))
            tables.add(episode, record)


@pytest.mark.parametrize(("last", "said"), [("success", ""), ("failure", "deleted [2]\n")])
def test_the_command_that_cleans_works_whether_or_not_any_is_dropped(tmp_path, last, said):
    score(tmp_path, ["success", "success", last])
    [script] = [s for s in re.findall(r"```sh\n(.*?)```", MANUAL, re.S) if "edit-dataset" in s]
    assert (
        subprocess.check_output(["bash", "-ec", LEROBOT + script], cwd=tmp_path, text=True) == said
    )


@pytest.mark.parametrize("fps", [None, 3])
def test_each_row_gets_its_own_frames_progress_under_lerobots_index(tmp_path, fps):
    score(tmp_path, ["success"] * 3, fps)
    table = pq.read_table(tmp_path / "scores/sarm_progress.parquet").to_pydict()
    assert table["index"] == list(range(24))
    seen = [*(n / 8 for n in range(7)), nan] * 3
    assert table["progress_sparse"] == pytest.approx(seen, abs=1e-4, nan_ok=True)


def test_episodes_that_the_lists_could_not_tell_apart_are_refused(tmp_path):
    episodes = find_episodes([write_toy(tmp_path / name, [0]) for name in "ab"])
    with pytest.raises(HeadwayError, match="the same name"):
        ScoreTables(tmp_path / "scores", episodes)
