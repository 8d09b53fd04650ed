"""HDF5 files that are small on disk, and far larger once unpacked."""

import os
import signal
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from io import BytesIO

import h5py
import numpy as np
import pytest

from headway import HeadwayError
from headway.recordings.config import RECORDING
from headway.recordings.containers.bounded_process import call_bounded
from headway.recordings.discovery import find_episodes
from tests.recordings.formats.test_hdf5 import FRAMES, ORANGE, jpegs, write_aloha
from tests.recordings.writers import frames_of, numbers_of

CAMERA = "observations/images/top"
SPARE, LARGE = 24_000_000, 100_000_000
"""The second is more than the first and any memory that the reader has freed and still holds."""
FILTERS = {
    "gzip": {"compression": "gzip"},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 0},
    "several": {"compression": "gzip", "shuffle": True, "fletcher32": True},
}


@pytest.fixture
def tight(monkeypatch):
    """A lower limit, so that what passes it is quick to make."""
    monkeypatch.setitem(vars(RECORDING), "spare_bytes", SPARE)


def write_filtered(path, options, key=CAMERA, frames=FRAMES):
    with h5py.File(path, "a") as file:
        file.create_dataset(key, data=frames, chunks=(1, *frames.shape[1:]), **options)
    return path


@cache
def large_chunk(**options):
    with h5py.File(BytesIO(), "w") as file:
        array = file.create_dataset("a", data=np.zeros(LARGE, np.uint8), chunks=(LARGE,), **options)
        return array.id.read_direct_chunk((0,))[1]


def inflate(path, options, key=CAMERA):
    """Put in the first chunk's place that of a far larger array."""
    with h5py.File(path, "a") as file:
        file[key].id.write_direct_chunk((0,) * file[key].ndim, large_chunk(**options))
        count = file[key].size // len(file[key])
    if "scaleoffset" in options:  # It takes the number of values from the header, not the chunk.
        old, new = (struct.pack("<3I", 2, 0, each) for each in (count, LARGE))
        path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.slow
@pytest.mark.usefixtures("tight")
@pytest.mark.parametrize("options", FILTERS.values(), ids=FILTERS)
def test_a_chunk_that_unpacks_past_the_limit_is_refused(tmp_path, options):
    path = write_filtered(tmp_path / "a.hdf5", options)
    assert numbers_of(frames_of(path)) == list(range(6))
    inflate(path, options)
    with pytest.raises(HeadwayError, match=r"a\.hdf5 .* over the limit of \d+ MB"):
        frames_of(path)


@pytest.mark.usefixtures("tight")
@pytest.mark.parametrize("key", ["observations/qpos", "timestamp", "reward", "success"])
def test_any_other_array_is_bounded_too(tmp_path, key):
    path = write_filtered(tmp_path / "a.hdf5", {})
    inflate(write_filtered(path, FILTERS["gzip"], key, np.arange(6.0)), FILTERS["gzip"], key)
    with pytest.raises(HeadwayError, match="over the limit"):
        frames_of(path)


@pytest.mark.usefixtures("tight")
def test_an_array_in_another_file_is_read_and_bounded(tmp_path):
    other = write_filtered(tmp_path / "other.h5", FILTERS["gzip"], "frames")
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file[CAMERA] = h5py.ExternalLink("other.h5", "frames")
    assert numbers_of(frames_of(tmp_path / "a.hdf5")) == list(range(6))
    inflate(other, FILTERS["gzip"], "frames")
    with pytest.raises(HeadwayError, match="over the limit"):
        frames_of(tmp_path / "a.hdf5")


def test_a_ragged_row_that_claims_gigabytes_is_refused(tmp_path):
    path = write_aloha(tmp_path / "a.hdf5", jpegs(ORANGE))
    with h5py.File(path) as file:
        at = file[CAMERA].id.get_offset()
    with path.open("r+b") as file:
        file.seek(at)
        file.write(struct.pack("<I", 4 * 10**9))
    with pytest.raises(HeadwayError, match="over the limit"):
        frames_of(path)


@pytest.mark.usefixtures("tight")
def test_a_huge_attribute_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w", libver="latest") as file:
        file[CAMERA], file.attrs["weights"] = FRAMES, np.zeros(LARGE, np.uint8)
    with pytest.raises(HeadwayError, match="huge attribute"):
        frames_of(tmp_path / "a.hdf5")


@pytest.mark.usefixtures("tight")
def test_what_is_large_as_declared_or_in_many_small_chunks_is_read(tmp_path):
    frames = np.resize(FRAMES, (2 * SPARE // FRAMES[0].size, *FRAMES.shape[1:]))
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_dataset(CAMERA, data=frames, chunks=frames.shape, **FILTERS["several"])
        file.create_dataset("success", data=np.arange(10_000) == 9_999, chunks=(1,))
    [episode] = find_episodes([tmp_path / "a.hdf5"])
    assert (episode.outcome, len(list(episode.frames(["top"])))) == ("success", len(frames))


@pytest.mark.parametrize("crowd", ["links", "nested links", "attributes"])
def test_too_much_in_a_group_is_refused(tmp_path, crowd):
    with h5py.File(write_aloha(tmp_path / "a.hdf5"), "a") as file:
        images = file["observations/images"]
        for number in range(30 if crowd == "nested links" else 1001):
            (file.attrs if crowd == "attributes" else images)[str(number)] = (
                0 if crowd == "attributes" else images
            )
    with pytest.raises(HeadwayError, match="over the limit of 1,000"):
        frames_of(tmp_path / "a.hdf5")


def test_a_crash_or_a_hang_is_an_error_and_the_next_call_works(monkeypatch):
    with pytest.raises(ChildProcessError):
        call_bounded(signal.raise_signal, signal.SIGKILL, memory=LARGE)
    with monkeypatch.context() as patch, pytest.raises(ChildProcessError):  # noqa: PT012
        patch.setitem(vars(RECORDING), "read_seconds", 0.01)
        call_bounded(sum, range(10**15), memory=LARGE)
    assert call_bounded(os.getppid, memory=LARGE) == os.getpid()


def test_each_thread_gets_its_own_answer():
    texts = [bytes([number]) * 100_000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda text: call_bounded(zlib.crc32, text, memory=LARGE), texts)
    assert list(sums) == [zlib.crc32(text) for text in texts]
