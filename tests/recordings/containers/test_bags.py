"""A bag is known by what its files hold, and whatever is whole is read."""

import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from tests.recordings.writers import camera, frames_of, numbers_of, raw, write_bag

STORAGES = pytest.mark.parametrize("storage", ["ros1", "sqlite3", "mcap"])
ROS2 = pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
ALL = list(range(20))


def file_of(bag):
    return bag if bag.is_file() else next(f for f in bag.iterdir() if f.name != "metadata.yaml")


def split(folder, storage, parts=3, gap=0.0):
    """One run of 20 frames in several files, named as recorders name them."""
    folder.mkdir(parents=True)
    for n, rows in enumerate(np.array_split(range(20), parts)):
        messages = [(t, a + n * gap, s + n * gap, m) for t, a, s, m in (camera()[r] for r in rows)]
        file = file_of(write_bag(folder.parent / f".{n}.bag", storage, messages))
        file.rename(folder / f"run_{n}{file.suffix}")
    return folder


def in_chunks(bag, compression):
    """The bag's MCAP file as another library writes it, with a chunk for each message."""
    target = bag.with_suffix(".mcap")
    with file_of(bag).open("rb") as source, target.open("wb") as out:
        writer = Writer(out, chunk_size=1, compression=CompressionType[compression])
        writer.start("ros2")
        messages = list(make_reader(source).iter_messages())
        schema = messages[0][0]
        number = writer.register_schema(schema.name, schema.encoding, schema.data)
        channel = writer.register_channel("/camera", "cdr", number)
        for _, _, message in messages:
            writer.add_message(channel, message.log_time, message.data, message.log_time)
        writer.finish()
    return target


@ROS2
@pytest.mark.parametrize("metadata", [None, "", "{", "relative_file_paths:\n- old_0.db3\n"])
def test_metadata_may_be_missing_blank_or_stale(tmp_path, caplog, storage, metadata):
    path = write_bag(tmp_path / "a", storage, camera()) / "metadata.yaml"
    path.unlink() if metadata is None else path.write_text(metadata)
    assert numbers_of(frames_of(tmp_path / "a")) == ALL
    assert not caplog.text


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *((storage, mode) for storage in ("sqlite3", "mcap") for mode in ("FILE", "MESSAGE")),
        *[("mcap", "STORAGE"), ("ros1", "BZ2"), ("ros1", "LZ4")],
    ],
)
def test_a_compressed_bag_opens_by_its_folder_or_its_file(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "a.bag", storage, camera(), compression=compression)
    assert numbers_of(frames_of(bag)) == numbers_of(frames_of(file_of(bag))) == ALL


def test_parts_that_stale_metadata_lacks_are_read_and_an_exported_copy_is_not(tmp_path):
    bag = split(tmp_path / "run", "sqlite3")
    (bag / "metadata.yaml").write_text("rosbag2_bagfile_information:\n  files: [run_0.db3]\n")
    file_of(write_bag(tmp_path / "copy", "mcap", camera())).rename(bag / "run.mcap")
    assert numbers_of(frames_of(bag)) == ALL


def test_another_programs_metadata_does_not_join_bags(tmp_path):
    for name in ("a.bag", "b.bag"):
        write_bag(tmp_path / name, "ros1", camera(count=1))
    (tmp_path / "metadata.yaml").write_text("operator: Ada")
    assert len(find_episodes([tmp_path])) == 2


def test_a_compressed_file_and_its_unpacked_twin_count_once(tmp_path):
    file = file_of(write_bag(tmp_path / "a", "sqlite3", camera()))
    file.with_suffix(".db3.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    assert numbers_of(frames_of(tmp_path / "a")) == ALL


@STORAGES
@pytest.mark.parametrize("name", ["b.bag.active", "b", "what? 100%#.db3"])
def test_a_files_name_does_not_matter(tmp_path, storage, name):
    file = file_of(write_bag(tmp_path / ".a", storage, camera())).rename(tmp_path / name)
    assert numbers_of(frames_of(file)) == ALL


@STORAGES
def test_bytes_after_a_message_are_ignored(tmp_path, storage):
    assert (
        numbers_of(frames_of(write_bag(tmp_path / "a", storage, camera(), extra=b"x" * 9))) == ALL
    )


@STORAGES
def test_a_split_bag_is_one_episode_without_metadata(tmp_path, caplog, storage):
    frames = frames_of(split(tmp_path / "renamed", storage, parts=11))
    assert (numbers_of(frames), caplog.text) == (ALL, "")
    assert frames[-1].t == pytest.approx(1.9, abs=1e-4)
    assert [episode.name for episode in find_episodes([tmp_path])] == ["renamed"]


@pytest.mark.parametrize("gap", [30, -0.7])
def test_numbered_bags_that_do_not_follow_on_stay_episodes(tmp_path, caplog, gap):
    assert len(find_episodes([split(tmp_path / "run", "mcap", gap=gap)])) == 3
    assert not caplog.text


def test_a_missing_part_and_parts_named_one_by_one_are_reported(tmp_path, caplog):
    bag = split(tmp_path / "run", "mcap")
    find_episodes(sorted(bag.iterdir()))
    assert "name the folder" in caplog.text
    (bag / "run_1.mcap").unlink()
    assert numbers_of(frames_of(bag)) == [*range(7), *range(14, 20)]
    assert "such as run_1" in caplog.text


@STORAGES
def test_a_last_part_that_is_empty_loses_nothing(tmp_path, caplog, storage):
    bag = split(tmp_path / "run", storage)
    (bag / f"run_3{file_of(bag).suffix}").touch()
    assert numbers_of(frames_of(bag)) == ALL
    assert "it is empty" in caplog.text


@STORAGES
def test_a_bag_cut_off_anywhere_gives_its_first_frames_or_says_why_not(tmp_path, caplog, storage):
    bag = write_bag(tmp_path / "a.bag", storage, camera())
    file = file_of(bag)
    whole, counts = file.read_bytes(), []
    for length in (0, 30, 200, *range(3000, len(whole), len(whole) // 9), len(whole) - 9):
        file.write_bytes(whole[:length])
        caplog.clear()
        try:
            numbers, said = numbers_of(frames_of(bag)), caplog.text
        except HeadwayError as error:
            numbers, said = [], str(error)
        assert "is cut off" in said
        assert numbers == ALL[: len(numbers)]
        counts.append(len(numbers))
    assert counts == sorted(counts)
    assert counts[0] == 0 < counts[len(counts) // 2 + 1] < 18 <= counts[-1]


@pytest.mark.parametrize("compression", ["NONE", "ZSTD", "LZ4"])
def test_a_damaged_chunk_loses_only_its_own_frames(tmp_path, caplog, compression):
    file = in_chunks(write_bag(tmp_path / "a", "mcap", camera()), compression)
    with file.open("r+b") as stream:
        for lost in (0, 7):
            chunk = make_reader(stream).get_summary().chunk_indexes[lost]
            stream.seek(chunk.chunk_start_offset + chunk.chunk_length - 30)
            stream.write(b"damage")
            stream.seek(0)
    assert numbers_of(frames_of(file)) == [n for n in ALL if n not in (0, 7)]
    assert "is damaged" in caplog.text


@pytest.mark.parametrize(
    ("storage", "field", "lost"),
    [("ros1", b"topic=", []), ("ros1", b"op=\x02", [0]), ("mcap", b"/camera", [])],
    ids=["a connection", "a message", "a channel"],
)
def test_a_damaged_record_loses_no_other(tmp_path, caplog, storage, field, lost):
    file = file_of(write_bag(tmp_path / "a", storage, camera()))
    file.write_bytes(file.read_bytes().replace(field, b"\xff" * len(field), 1))
    assert numbers_of(frames_of(file)) == [n for n in ALL if n not in lost]
    assert "is damaged" in caplog.text


@pytest.mark.parametrize(("storage", "module"), [(s, s[:6]) for s in ("ros1", "sqlite3", "mcap")])
def test_the_limit_is_on_a_message_and_not_on_a_plain_chunk(
    tmp_path, caplog, monkeypatch, storage, module
):
    monkeypatch.setattr(f"headway.recordings.containers.{module}_file.MAX_BYTES", 20_000)
    large = ("/camera", 0.55, 0.55, raw(np.zeros((100, 100, 3), np.uint8)))
    assert numbers_of(frames_of(write_bag(tmp_path / "a", storage, [*camera(), large]))) == ALL
    assert "the most that Headway reads at once" in caplog.text


def test_a_killed_recorders_journal_is_read_and_left_as_it_is(tmp_path):
    file = file_of(write_bag(tmp_path / "a", "sqlite3", camera()))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 5").fetchall()
        database.execute("DELETE FROM messages WHERE id > 5")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        killed = shutil.copytree(tmp_path / "a", tmp_path / "killed")
    before = {each: each.read_bytes() for each in killed.iterdir()}
    assert numbers_of(frames_of(killed)) == ALL
    assert {each: each.read_bytes() for each in killed.iterdir()} == before


def test_a_chunk_that_promises_too_much_is_not_unpacked(tmp_path):
    file = file_of(write_bag(tmp_path / "a", "mcap", camera(), compression="STORAGE"))
    data = bytearray(file.read_bytes())
    struct.pack_into("<Q", data, data.index(b"\x04\0\0\0zstd") - 12, 1 << 34)
    file.write_bytes(data)
    with pytest.raises(HeadwayError, match="the most that Headway reads at once"):
        frames_of(file)


def test_a_compressed_message_that_promises_too_much_is_not_unpacked(tmp_path, monkeypatch):
    bag = write_bag(tmp_path / "a", "sqlite3", camera(), compression="MESSAGE")
    monkeypatch.setattr("headway.recordings.containers.storage.MAX_BYTES", 5000)
    with pytest.raises(HeadwayError, match="the most that Headway reads at once"):
        frames_of(bag)


def ros1_header(*fields):
    data = b"".join(struct.pack("<I", len(field)) + field for field in fields)
    return b"#ROSBAG V2.0\n" + struct.pack("<I", len(data)) + data + bytes(4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"some notes", "not a bag"),
        (b"#ROSBAG V1.2\n", "rosbag fix"),
        (ros1_header(b"op=\3", b"encryptor=rosbag/AesCbcEncryptor"), "rosbag decrypt"),
    ],
)
def test_each_cause_has_its_own_remedy(tmp_path, content, cause):
    (tmp_path / "a.bag").write_bytes(content)
    with pytest.raises(HeadwayError, match=cause):
        frames_of(tmp_path / "a.bag")


def test_metadata_without_its_files_says_so(tmp_path):
    file_of(write_bag(tmp_path / "a", "mcap", camera(count=1))).unlink()
    with pytest.raises(HeadwayError, match=r"lacks 1 of its files, such as a\.mcap"):
        frames_of(tmp_path / "a")
