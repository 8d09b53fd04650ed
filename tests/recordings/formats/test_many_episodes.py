"""A set with too many episodes is refused, and one with fewer is listed in one pass."""

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headway import HeadwayError
from headway.recordings.config import RECORDING
from headway.recordings.discovery import find_episodes
from tests.recordings.formats.test_hdf5 import write_robomimic
from tests.recordings.formats.test_replay_buffer import FRAMES, write_array, write_store
from tests.recordings.writers import write_lerobot


def zarr_store(folder):
    return write_store(folder / "a.zarr", (2, 4, 10), img=FRAMES)


def robomimic(folder):
    return write_robomimic(folder / "a.hdf5", {f"demo_{n}": 1 for n in range(3)})


def lerobot_2(folder):
    return write_lerobot(folder, "v2.1", "image")


def lerobot_3(folder):
    return write_lerobot(folder, "v3.0", "image")


def lerobot_2_unlisted(folder):
    (lerobot_2(folder) / "meta/episodes.jsonl").unlink()
    return folder


def lerobot_3_unlisted(folder):
    (lerobot_3(folder) / "meta/episodes/file-000.parquet").unlink()
    return folder


def lerobot_3_in_several_lists(folder):
    path = lerobot_3(folder) / "meta/episodes/file-000.parquet"
    for number, row in enumerate(pq.read_table(path).to_pylist()):
        pq.write_table(pa.Table.from_pylist([row]), path.with_name(f"file-00{number}.parquet"))
    return folder


@pytest.mark.parametrize(
    "write",
    [
        *(zarr_store, robomimic, lerobot_2, lerobot_3),
        *(lerobot_2_unlisted, lerobot_3_unlisted, lerobot_3_in_several_lists),
    ],
)
def test_one_episode_past_the_limit_is_refused(tmp_path, monkeypatch, write):
    path = write(tmp_path)
    monkeypatch.setitem(vars(RECORDING), "max_episodes", 2)
    with pytest.raises(HeadwayError, match=r"limit of 2 (episodes|rows)\. Split"):
        find_episodes([path])
    monkeypatch.setitem(vars(RECORDING), "max_episodes", 3)
    assert len(find_episodes([path])) == 3


def test_a_store_is_refused_by_its_header_alone(tmp_path):
    store = zarr_store(tmp_path)
    write_array(store / "meta/episode_ends", np.arange(3), shape=[2_000_000])
    with pytest.raises(HeadwayError, match="limit of 200,000 episodes"):
        find_episodes([store])


def test_demos_that_share_their_rewards_count_against_the_limit_of_frames(tmp_path, monkeypatch):
    with h5py.File(path := robomimic(tmp_path), "a") as file:
        file["data/demo_3"] = file["data/demo_0"]
    monkeypatch.setitem(vars(RECORDING), "max_frames", 23)
    with pytest.raises(HeadwayError, match="limit of 23 frames"):
        find_episodes([path])


def test_listing_reads_each_row_of_a_joined_table_once(tmp_path, monkeypatch):
    flags = [row == 15 for row in range(24)]
    root = write_lerobot(tmp_path, "v3.0", "image", columns={"next.success": flags})
    sizes, plain = [], pq.ParquetFile.iter_batches

    def counted(*arguments):
        for batch in plain(*arguments):
            sizes.append(len(batch))
            yield batch

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", counted)
    assert [each.outcome for each in find_episodes([root])] == ["failure", "success", "failure"]
    assert sum(sizes) == len(flags)
