"""Results cached on disk, under names that change when their inputs or their code do."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from headway.files.outputs import staged

ROOT = Path(__file__).parents[2]
Result = TypeVar("Result")

_TRAINING = "export_tools/headway_export"
_PREPARING = ("src/headway/runtime/config.py", "src/headway/runtime/images.py")
_READING = ("config.py", "data", "labelling", "models/encoder.py")
_ALIGNING = "src/headway/core/time_warping.py"
_DATA = (*_PREPARING, _ALIGNING, *(f"{_TRAINING}/{part}" for part in _READING))
_EXPORTING = ("export/onnx_graphs.py", "export/precisions.py")
_ENCODING = ("augmentation.py", "objects", "features", *_EXPORTING)
_FEATURES = (*_DATA, *(f"{_TRAINING}/{part}" for part in _ENCODING))
_HEADS = (
    *_FEATURES,
    *(f"{_TRAINING}/{part}" for part in ("models", "heads", "hindsight", "export")),
)
STAGE_SOURCES = {
    "data": _DATA,
    "objects": (*_DATA, f"{_TRAINING}/objects"),
    "features": _FEATURES,
    "heads": _HEADS,
    "calibration": (*_HEADS, f"{_TRAINING}/calibration", "src/headway/runtime"),
    "export": (*_HEADS, f"{_TRAINING}/graph_files.py"),
}
"""The code that each stage of training depends on. Thresholds are fitted anew on every run."""
SOURCES = {
    "bundles": (
        "export_tools",
        "src/headway/core",
        "src/headway/runtime",
        "src/headway/evaluation",
    ),
    "renders": ("src/headway/sim",),
    "changes": ("benchmarks/suite/changes.py",),
    "traces": ("src/headway/runtime", "src/headway/core/observation.py"),
    "probe": ("benchmarks/real/probe.py",),
}
"""The code that each other kind of cached result depends on."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def of_sources(*paths: str) -> str:
    """A digest of the source files at `paths`, which are files or folders under the root.

    A path with no source raises: after a move, it would silently stop invalidating the cache.
    """
    files = []
    for path in paths:
        found = [each for each in (ROOT / path, *(ROOT / path).rglob("*")) if _is_source(each)]
        if not found:
            raise FileNotFoundError(f"{path} has no source files. Correct it in {__file__}.")
        files += found
    return digest([file.read_bytes() for file in sorted(files)])


def _is_source(path: Path) -> bool:
    return path.suffix in (".py", ".xml") and path.is_file()


def load(path: Path, kind: type[Result]) -> Result:
    return msgspec.msgpack.decode(path.read_bytes(), type=kind, dec_hook=_decode)


def save(path: Path, value: object) -> None:
    with staged(path) as file:
        file.write_bytes(msgspec.msgpack.encode(value, enc_hook=_encode))


def cached(path: Path, kind: type[Result], compute: Callable[[], Result]) -> Result:
    """The result stored at `path`, which is computed and stored first if it is absent."""
    if not path.exists():
        save(path, compute())
    return load(path, kind)


@dataclass(frozen=True)
class StageCache:
    """Caches the stages of one training, whose inputs have the digest `inputs`."""

    folder: Path
    inputs: str

    def __call__(self, name: str, kind: type[Result], run: Callable[[], Result]) -> Result:
        return cached(self.path(name), kind, run)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}-{digest(self.inputs, of_sources(*STAGE_SOURCES[name]))}"


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data


def _decode(_: type, stored: Any) -> Any:
    dtype, shape, data = stored
    return np.frombuffer(data, dtype).reshape(shape).copy()
