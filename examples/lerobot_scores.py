"""Adds `headway score`'s progress to a LeRobot dataset, where LeRobot 0.7.1 and later look for it.

    python examples/lerobot_scores.py scores/sarm_progress.parquet REPO_ID DATASET_FOLDER

`lerobot-train` then finds it as the score `headway`, with the signal `progress`.
"""

import sys
from typing import Any

import pyarrow.parquet as pq
from lerobot.datasets import LeRobotDataset, add_scores

PROGRESS = {"description": "Headway's progress", "greater_is_better": True, "allow_nan": True}


def add_progress(path: str, repo_id: str, root: str) -> None:
    episodes = dict(iter(pq.read_table(path).to_pandas().groupby("episode_index")))

    def rows_of(episode: int) -> tuple[Any, dict[str, Any]]:
        rows = episodes[episode]
        return rows["frame_index"].to_numpy(), {"progress": rows["progress_dense"].to_numpy()}

    add_scores(
        LeRobotDataset(repo_id, root),
        "headway",
        rows_of,
        info={"signals": {"progress": PROGRESS}},
        episodes=list(episodes),
        resume=False,
        overwrite=True,
    )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    add_progress(*sys.argv[1:])
