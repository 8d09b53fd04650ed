"""A bundle's files for the back ends."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from headway.errors import BackendError, MissingBackendError
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS

MODEL = "model.onnx"
FP16 = "model.fp16.onnx"
INT8 = "model.int8.onnx"
TEST_VECTORS = "probes.npz"
MEMORY_BANK = "memory_bank.onnx"


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Graphs:
    """A bundle's graph files. Each is read only when needed, so a robot can omit the others."""

    folder: Path
    checksums: Mapping[str, str]

    def require(self, name: str) -> None:
        if name not in self.checksums:
            raise MissingBackendError(
                f"The bundle has no {name}: it is older than the GPU back ends, or `headway share` "
                "left that out. Train it again, or use another back end."
            )

    def whole(self, name: str) -> bytes:
        """That graph with the memory bank. Two ONNX files in a row are read as one."""
        return self.read(name) + (self.read(MEMORY_BANK) if MEMORY_BANK in self.checksums else b"")

    def read(self, name: str) -> bytes:
        self.require(name)
        try:
            data = read_bytes(self.folder / name, LIMITS.bundle_file_bytes)
        except OSError as error:
            cause = f"Cannot read {name}: {error.strerror}. Copy it again."
            raise MissingBackendError(cause) from error
        if checksum(data) != self.checksums[name]:
            raise BackendError(f"{name} does not match its checksum. Copy it again.")
        return data
