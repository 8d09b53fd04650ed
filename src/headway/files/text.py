"""Text files, in the encodings that editors and spreadsheets save."""

import re
import unicodedata
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.bounded import TooLargeError, read_bytes
from headway.files.config import LIMITS

ENCODINGS = ["utf-8", "cp1252", "cp437"]
"""Tried in order, after the one that a byte-order mark names. Any bytes are cp437, so nothing is
left to a guess, and a note in another encoding spoils only itself."""
_PADDING = b"  "
"""Beautiful Soup misreads an empty text, and each of its versions in another way."""
_MARK = r"[^\w\x00-\x7f]"
_TOO_MANY_MARKS = re.compile(f"(?<!{_MARK}){_MARK}{{{LIMITS.marks + 1}}}")


def decode_text(data: bytes) -> tuple[str, str]:
    """The text as it stands after any byte-order mark, and the codec that writes it back."""
    try:  # Most robots read no text file, and start without it.
        from bs4.dammit import UnicodeDammit
    except ModuleNotFoundError as error:
        raise HeadwayError(
            "Plans, rules and sheets cannot be read without Beautiful Soup. "
            "Run `rosdep install` again, or `pip install beautifulsoup4`."
        ) from error
    decoded = UnicodeDammit(data + _PADDING, user_encodings=ENCODINGS)
    text, codec = str(decoded.unicode_markup), str(decoded.original_encoding)
    return text.removesuffix(_PADDING.decode(codec)), codec


def read_text(path: Path, most: int = LIMITS.text_bytes) -> str:
    """The file's text, with accents composed, and without byte-order marks or DOS's end mark."""
    try:
        data = read_bytes(path, most)
    except TooLargeError as error:
        raise HeadwayError(
            f"Cannot read {path}: {error.strerror}. Check that it is the right file, or shorten it."
        ) from error
    except OSError as error:
        raise HeadwayError(
            f"Cannot read {path}: {error.strerror}. Check its path and its rights."
        ) from error
    text, _ = decode_text(data)
    if not text.isascii() and _TOO_MANY_MARKS.search(text):
        raise HeadwayError(
            f"Cannot read {path}: it is over the limit of {LIMITS.marks} accents or symbols in a "
            "row. Check that it is the right file, or remove them."
        )
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").rstrip("\x1a")
