"""How a name in the sheet is matched to a recording's."""

import re
import unicodedata
from pathlib import PurePath, PureWindowsPath


def name_key(name: str) -> str:
    """A name without its folder, letter case or the padding of a number, for matching."""
    key = unicodedata.normalize("NFC", PureWindowsPath(name).name).casefold()
    number = re.fullmatch(r"(?:episode_)?(\d+)(?:[.,]0+)?", key)
    return str(int(number[1])) if number else key


def keys_of(name: str) -> set[str]:
    """The keys by which a row may name a recording: with its suffix, and without."""
    return {name_key(name), name_key(PurePath(name).stem)}
