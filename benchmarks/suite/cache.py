"""Names for cached results, which change when anything that they depend on does."""

import hashlib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def of_sources(*folders: str, only: str = "*.*") -> str:
    files = sorted(file for folder in folders for file in (ROOT / folder).glob(only))
    return digest([file.read_bytes() for file in files])
