"""Why a file cannot be read, where that has nothing to do with its format."""

from importlib import import_module
from pathlib import Path
from typing import Any

from headway.errors import RecordingError
from headway.files.pictures import MAX_BYTES

TOO_LARGE = f"over {MAX_BYTES // 10**6} MB, the most that Headway reads at once"


def require_at_most(origin: object, count: int, most: int, things: str) -> None:
    if count > most:
        raise RecordingError(f"{origin} is over the limit of {most:,} {things}. Split it.")


def head_of(path: Path, count: int) -> bytes:
    """A file's first bytes, or none if it is no file or cannot be read."""
    try:
        if path.is_file():  # Opening a pipe would wait for its writer.
            with path.open("rb") as file:
                return file.read(count)
    except OSError:
        pass
    return b""


def unreadable(path: Path, otherwise: str) -> RecordingError:
    """The error for a file that would not open. `otherwise` is its format's cause and remedy."""
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except FileNotFoundError:
        if path.is_symlink():
            return RecordingError(f"{path} is a link to a missing file. Copy what it points to.")
        return RecordingError(f"{path} is missing. Download or copy it too.")
    except PermissionError:
        return RecordingError(f"{path} may not be read by this user. Change its rights.")
    except OSError:
        head = b"?"
    if not head:
        cause = "is cut off: it is empty. Copy it again, or record it again if it was left so."
    elif head.startswith(b"version https://git-lfs"):
        cause = "is only a Git LFS pointer. Fetch its contents with `git lfs pull`."
    elif head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        cause = "is a web page. Download the file that the page offers."
    else:
        cause = otherwise
    return RecordingError(f"{path} {cause}")


def import_extra(module: str, extra: str, path: Path) -> Any:
    """Import a library that only `path`'s format needs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise RecordingError(
            f"Reading {path} needs {module}. Install the `{extra}` extra: `make setup`, or "
            f"`pip install '.[{extra}]'`, in the checkout."
        ) from error
