"""Finds a bag's storage files by their contents, and opens them. No metadata.yaml is needed."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import zstandard

from headway.errors import HeadwayError, RecordingError
from headway.files.outputs import lack_of_room
from headway.files.pictures import MAX_BYTES
from headway.recordings.containers import mcap_file, ros1_file, sqlite_file
from headway.recordings.containers.causes import head_of, unreadable
from headway.recordings.containers.storage import ZSTD, Storage, unpack
from headway.recordings.names import natural, visible

METADATA = "metadata.yaml"
_NAME = re.compile(r"(.*?)(?:_(\d+))?\.(?:bag|mcap|db3)(\.zstd?|\.active)?", re.IGNORECASE)
_LEFTOVERS = (".bak", ".orig", ".tmp", ".part", ".partial", ".crdownload")
_HEAD = 1 << 18
"""Bytes that hold zstd's first block, and a database's list of tables."""
_KINDS: dict[bytes, type[Storage]] = {
    mcap_file.MAGIC: mcap_file.McapFile,
    ros1_file.MAGIC: ros1_file.Ros1File,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
}


def is_storage(path: Path) -> bool:
    """Whether a file is named as a bag's, or else holds one."""
    if _NAME.fullmatch(path.name):
        return not path.is_dir()
    head = b"" if path.suffix.lower() in _LEFTOVERS else head_of(path, 16)
    if head.startswith((ZSTD, sqlite_file.MAGIC)):
        head = head_of(path, _HEAD)
    with suppress(ValueError):
        head = unpack(head, "zstd", _HEAD) if head.startswith(ZSTD) else head
    kind = _kind(head)
    return b"serialization_format" in head if kind is sqlite_file.SqliteFile else bool(kind)


def storage_files(bag: Path) -> list[Path]:
    """A bag's files in order, without an exported copy that lies among those it lists."""
    if not bag.is_dir():
        return [bag]
    found = {file.name: file for file in visible(bag) if is_storage(file)}
    # Playing a compressed file leaves an unpacked twin.
    files = [f for f in found.values() if not (f.suffix in (".zstd", ".zst") and f.stem in found)]
    # Stale metadata lacks the last parts, whose names differ from the others' in their number.
    listed = {_family(name) for name in _listed(bag)}
    return [file for file in files if _family(file.name) in listed] or files


def _listed(bag: Path) -> set[str]:
    """The files that the metadata names, which need not be sound YAML."""
    text = head_of(bag / METADATA, 1 << 22).decode(errors="replace")
    return set(re.findall(r"""([^\s'"\[,/\\]{1,255}\.(?:db3|mcap))\b""", text))


def _family(name: str) -> str:
    """What the parts of one bag share: their name without its number and compression."""
    return re.sub(r"_\d+(?=\.\w+$)", "", name.removesuffix(".zstd").rpartition(" ")[2])


def split_name(file: Path) -> tuple[str, int] | None:
    """The bag's name and the part's number, if the file is named as recorders name a part."""
    found = _NAME.fullmatch(file.name)
    return (found[1], int(found[2])) if found and found[2] else None


def missing_files(bag: Path, files: list[Path]) -> list[str]:
    """The parts of a folder's bag that its metadata lists, or its numbers skip, and it lacks."""
    listed = _listed(bag)
    if len(listed) > len(files):  # Renamed files leave the names stale, but not their number.
        present = {file.name.removesuffix(".zstd") for file in files}
        return sorted(listed - present, key=natural)
    parts = [part for file in files if bag.is_dir() and (part := split_name(file))]
    numbers = {number for _, number in parts} if len(parts) > 1 else set()
    skipped = range(min(max(numbers, default=0), 2 * len(files) + 8))
    return [f"{parts[0][0]}_{number}" for number in skipped if number not in numbers]


def open_storage(file: Path, scratch: Callable[[], Path]) -> Storage:
    """A storage file's reader. `scratch` gives a folder, should the file need a working copy."""
    path, journal = file, file.with_name(f"{file.name}-wal")
    cut_off = False
    try:
        if head_of(file, 4) == ZSTD:
            path = scratch() / file.name
            cut_off = not _unpack_file(file, path)
        elif head_of(journal, 1):  # A killed recorder leaves its newest messages there.
            path = Path(shutil.copyfile(file, scratch() / file.name))
            shutil.copyfile(journal, scratch() / journal.name)
    except OSError as error:
        # The recording is sound, so skipping it would give figures of only a part of the data.
        raise (HeadwayError if lack_of_room(error) else RecordingError)(
            f"Cannot make a working copy of {file}: {error.strerror}. "
            "Set TMPDIR to a folder that has room for it."
        ) from error
    if not (kind := _kind(head_of(path, 16))):
        raise unreadable(
            file,
            "is cut off before its first message. Copy it again."
            if cut_off
            else "is not a bag: it is no MCAP, sqlite3 or ROS 1 file. Check its source.",
        )
    storage = kind(path, file)
    if cut_off:
        storage.report_unfinished("its compressed data ends early")
    return storage


def _kind(head: bytes) -> type[Storage] | None:
    return next((kind for magic, kind in _KINDS.items() if head.startswith(magic)), None)


def _unpack_file(packed: Path, target: Path) -> bool:
    """Unpack as much as will, and return whether that was all that the header promises."""
    with packed.open("rb") as source, target.open("wb") as out:
        try:
            promised = zstandard.frame_content_size(source.read(18))
            if promised > shutil.disk_usage(target.parent).free - MAX_BYTES:
                raise OSError(0, f"it unpacks to {promised / 1e9:.1f} GB")
            source.seek(0)
            reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
            if not _kind(head := reader.read(16)):
                out.write(head)
                return len(head) == 16
            out.write(head)
            shutil.copyfileobj(reader, out)
        except zstandard.ZstdError:
            return False
        return out.tell() >= promised
