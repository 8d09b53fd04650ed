"""Diffusion Policy's and UMI's stores. They are written file by file, as zarr's format 2 says."""

import json
import shutil
import sys
import tracemalloc
import zlib
from pathlib import Path

import imagecodecs
import numcodecs
import numpy as np
import pytest
import zarr

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.formats.video import write_video
from tests.recordings.writers import frames_of, numbers_of
from tests.scenes import numbered

FRAMES = np.array([numbered(n) for n in range(10)])
VECTORS = np.arange(20, dtype=np.float32).reshape(10, 2)
ZLIB = {"id": "zlib", "level": 1}, lambda chunk: zlib.compress(chunk.tobytes())
# Each with options that only those projects' own copies of the codecs have.
JPEG_XL = (
    {"id": "imagecodecs_jpegxl", "level": 99, "keeporientation": None, "numthreads": 1},
    lambda chunk: imagecodecs.jpegxl_encode(chunk[0], effort=1),
)
JPEG_2000 = (
    {"id": "imagecodecs_jpeg2k", "level": 50, "bitspersample": None, "verbose": 0},
    lambda chunk: imagecodecs.jpeg2k_encode(chunk[0]),
)


def write_array(folder, array, rows=3, codec=ZLIB, **header):
    folder.mkdir(parents=True, exist_ok=True)
    about = {"zarr_format": 2, "shape": array.shape, "chunks": (rows, *array.shape[1:])}
    about |= {"dtype": array.dtype.str, "order": "C", "fill_value": 0, "filters": None}
    (folder / ".zarray").write_text(json.dumps({**about, "compressor": codec[0], **header}))
    for number, at in enumerate(range(0, len(array), rows)):
        chunk = np.resize(array[at : at + rows], about["chunks"])
        (folder / f"{number}{'.0' * (array.ndim - 1)}").write_bytes(codec[1](chunk))


def write_store(path, ends=(4, 10), **arrays):
    write_array(path / "meta/episode_ends", np.array(ends))
    for name, array in arrays.items():
        write_array(path / "data" / name, array)
    for group in (path, path / "meta", path / "data"):
        group.mkdir(exist_ok=True)
        (group / ".zgroup").write_text('{"zarr_format": 2}')
    return path


def test_diffusion_policys_episodes_have_their_own_rows(tmp_path, caplog):
    arrays = {"img": FRAMES.astype(np.float32), "keypoint": np.ones((10, 9, 2), np.float32)}
    arrays |= {"state": VECTORS, "action": -VECTORS, "reward": 1.0 * (np.arange(10) == 3)}
    episodes = find_episodes([write_store(tmp_path / "a.zarr", (4, 4, 10), **arrays)])
    assert [(e.name, e.outcome, e.source.cameras) for e in episodes] == [
        ("0", "success", ("img",)),
        ("2", "failure", ("img",)),
    ]
    frames = list(episodes[1].frames(["img"], joints=True))
    assert numbers_of(frames) == [4, 5, 6, 7, 8, 9]
    assert (frames[-1].t, frames[-1].joints) == (0.5, {"joint_0": 18, "joint_1": 19})
    assert "--fps" in caplog.text


@pytest.mark.parametrize("codec", [JPEG_XL, JPEG_2000], ids=["JPEG XL", "JPEG 2000"])
@pytest.mark.parametrize("packing", ["a folder", "a zip", "a zip of its folder"])
def test_umis_frames_and_poses_are_read_however_they_are_packed(tmp_path, codec, packing):
    arrays = {"robot0_eef_pos": VECTORS, "robot0_gripper_width": VECTORS[:, :1]}
    path = write_store(tmp_path / "in/a.zarr", robot0_demo_end_pose=VECTORS, **arrays)
    write_array(path / "data/camera0_rgb", FRAMES, 1, codec)
    if packing != "a folder":
        shutil.make_archive(tmp_path / "a", "zip", path if packing == "a zip" else path.parent)
        path = tmp_path / "a.zip"
    frames = frames_of(path, selection="1")
    assert numbers_of(frames) == [4, 5, 6, 7, 8, 9]
    assert frames[-1].t == pytest.approx(5 / 59.94)
    assert frames[0].joints == {
        "robot0_eef_pos_0": 8,
        "robot0_eef_pos_1": 9,
        "robot0_gripper_width": 8,
    }


def test_a_real_robots_videos_lie_beside_the_store(tmp_path, caplog):
    arrays = {"timestamp": 1.7e9 + np.arange(10) / 5, "robot_joint": VECTORS}
    write_store(
        tmp_path / "replay_buffer.zarr", robot_joint_vel=VECTORS, robot_eef_pose=VECTORS, **arrays
    )
    (tmp_path / "videos/1").mkdir(parents=True)
    write_video(tmp_path / "videos/1/3.mp4", FRAMES, 10, quality=5)
    frames = frames_of(tmp_path, "camera_3", selection="1")
    assert (numbers_of(frames), caplog.text) == (list(range(10)), "")
    assert [frame.joints["robot_joint_0"] for frame in frames] == [
        8 + n // 2 * 2 for n in range(10)
    ]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"shape": [10, 16000, 16000, 3], "chunks": [1, 16000, 16000, 3]}, "16000x16000"),
        ({"shape": [10**12, 48, 64, 3]}, "Split it"),
        ({"chunks": [10**6, 48, 64, 3]}, "reads at once"),
        ({"shape": [10**6, 48, 64, 3]}, "lacks 333,330 of"),
        ({"shape": [7, 48, 64, 3]}, "is cut off"),
        ({"filters": [{"id": "pickle"}]}, "'pickle', which Headway does not run"),
        ({"compressor": {"id": "blosc"}}, "damaged array"),
    ],
)
def test_an_array_that_is_not_as_its_header_says_is_refused(tmp_path, header, cause):
    write_array(write_store(tmp_path) / "data/img", FRAMES, **header)
    with pytest.raises(HeadwayError, match=cause):
        frames_of(tmp_path, selection="1" if "filters" not in header else None)


def test_a_missing_chunk_is_reported(tmp_path, caplog):
    (write_store(tmp_path, img=FRAMES) / "data/img/2.0.0.0").unlink()
    assert len(frames_of(tmp_path, selection="1", fps=10)) == 6
    assert "lacks 1 of its 4 chunks" in caplog.text


def test_ends_that_fall_and_a_cut_off_zip_are_refused(tmp_path):
    with pytest.raises(HeadwayError, match="does not rise"):
        find_episodes([write_store(tmp_path / "a", (6, 4), img=FRAMES)])
    (tmp_path / "b.zarr.zip").write_bytes(b"PK\3\4 half")
    with pytest.raises(HeadwayError, match=r"b\.zarr\.zip is cut off"):
        frames_of(tmp_path / "b.zarr.zip")


@pytest.mark.parametrize("library", ["zarr", "imagecodecs"])
def test_without_a_library_the_extra_is_named(headway, tmp_path, monkeypatch, library):
    write_array(write_store(tmp_path) / "data/img", FRAMES, 1, JPEG_XL)
    monkeypatch.setitem(sys.modules, library, None)
    assert "'.[zarr]'" in headway("inspect", tmp_path).refusal()


@pytest.mark.parametrize("name", ["blosc", "lz4", "zstd", "zlib", "gzip", "bz2", "lzma"])
def test_a_chunk_that_is_cut_off_or_unpacks_to_too_much_is_refused(tmp_path, name):
    codec = numcodecs.get_codec({"id": name} | ({"preset": 0} if name == "lzma" else {}))
    # One chunk, since Python may crash if tracemalloc stops while another thread unpacks a second.
    write_array(write_store(tmp_path) / "data/img", FRAMES, 4, (codec.get_config(), codec.encode))
    assert numbers_of(frames_of(tmp_path, selection="0")) == [0, 1, 2, 3]
    chunk, large = tmp_path / "data/img/0.0.0.0", codec.encode(bytes(6_000_000))
    chunk.write_bytes(chunk.read_bytes()[: chunk.stat().st_size // 2])
    with pytest.raises(HeadwayError, match="damaged array"):
        frames_of(tmp_path, selection="0")
    chunk.write_bytes(large)
    tracemalloc.start()
    try:
        with pytest.raises(HeadwayError, match="more than its array declares"):
            frames_of(tmp_path, selection="0")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert len(codec.decode(large)) == 6_000_000  # Other users of the library are not bounded.


def test_a_cut_off_chunk_that_blosc_could_not_shrink_is_refused(tmp_path):
    """Blosc then only copies, and would take the missing pixels from other memory."""
    codec = numcodecs.Blosc(clevel=0)
    cut_off = codec.get_config(), lambda chunk: codec.encode(chunk)[:-8]
    write_array(write_store(tmp_path) / "data/img", FRAMES, codec=cut_off)
    with pytest.raises(HeadwayError, match="a chunk is cut off"):
        frames_of(tmp_path, selection="0")


@pytest.mark.skipif(zarr.__version__ < "3", reason="zarr 2 has no format 3")
def test_format_3_is_read_from_shards_and_is_bounded_too(tmp_path):
    root = zarr.open_group(tmp_path, mode="w")
    root.create_array("meta/episode_ends", data=np.array([10]))
    root.create_array("data/a", data=FRAMES, chunks=(1, 48, 64, 3), shards=(5, 48, 64, 3))
    root.create_array("data/b", data=FRAMES, chunks=(1, 48, 64, 3))
    (tmp_path / "data/b/c/0/0/0/0").write_bytes(numcodecs.Zstd().encode(bytes(1_000_000)))
    assert numbers_of(frames_of(tmp_path, "a")) == list(range(10))
    with pytest.raises(HeadwayError, match="more than its array declares"):
        frames_of(tmp_path, "b")


@pytest.mark.parametrize("zipped", [False, True])
def test_arrays_and_their_chunks_may_lie_in_subfolders(tmp_path, caplog, zipped):
    store = write_store(tmp_path / "a.zarr", **{"obs/robot/joint_pos": VECTORS})
    write_array(images := store / "data/obs/front", FRAMES, dimension_separator="/")
    for chunk in list(images.glob("[0-9]*")):
        (moved := images / chunk.name.replace(".", "/")).parent.mkdir(parents=True)
        chunk.rename(moved)
    path = Path(shutil.make_archive(store, "zip", store)) if zipped else store
    _, second = find_episodes([path], fps=10)
    frames = list(second.frames(["obs_front"], joints=True))
    assert numbers_of(frames) == [4, 5, 6, 7, 8, 9]
    assert frames[0].joints == {"obs_robot_joint_pos_0": 8, "obs_robot_joint_pos_1": 9}
    assert not caplog.text
