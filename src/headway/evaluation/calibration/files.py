"""Stores a new calibration in a bundle's folder, keeps the one it replaces, and restores that."""

import re
from collections.abc import Iterator
from pathlib import Path

from headway.errors import BundleError
from headway.evaluation.calibration.false_alarm_rate import with_card_section
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS
from headway.files.outputs import staged
from headway.files.together import changing, replace_together
from headway.runtime.bundle import CARD, MANIFEST, Bundle, read_bundle

_KEPT = re.compile(r"bundle\.([1-9]\d{0,8})\.json")


def save_calibration(folder: Path, bundle: Bundle) -> Path | None:
    """Make `bundle` the folder's, and give the file that keeps the old manifest, if it differs."""
    with changing(folder):
        if read_bundle(folder).checksums != bundle.checksums:
            raise BundleError(f"{folder} was replaced during the calibration. Run it again.")
        contents = _contents(folder, bundle, bundle.manifest)
        current, (number, kept) = _read(folder / MANIFEST), next(_kept(folder), (0, None))
        if current == bundle.manifest:
            replace_together(folder, contents)  # The card may be missing.
            return None
        # A run that was killed may have kept this one already.
        if kept is None or _read(kept) != current:
            with staged(kept := folder / f"bundle.{number + 1}.json") as path:
                path.write_bytes(current)
        replace_together(folder, contents)
    return kept


def rewrite_manifest(folder: Path, bundle: Bundle) -> None:
    """Put `bundle` and its card's section on alarms into a folder that is still being written."""
    for name, content in _contents(folder, bundle, bundle.manifest).items():
        (folder / name).write_bytes(content)


def restore_calibration(folder: Path) -> Bundle:
    """Put back the manifest that the last calibration replaced, even if that one is damaged."""
    if not (folder / MANIFEST).is_file():
        read_bundle(folder)  # It says what the path is instead.
    with changing(folder):
        current, used = _read(folder / MANIFEST), []
        for _, kept in _kept(folder):
            used.append(kept)
            if (manifest := _read(kept)) != current:
                break
        else:
            raise BundleError(
                f"{folder} has no earlier calibration to restore. `headway calibrate BUNDLE DATA` "
                "keeps each one that it replaces."
            )
        try:
            bundle = read_bundle(folder, kept.name)
        except BundleError as error:
            raise BundleError(
                f"Cannot restore {kept}, which does not fit the bundle's files or is damaged. "
                f"Remove it to restore the one before. ({error.__cause__ or error})"
            ) from error
        replace_together(folder, _contents(folder, bundle, manifest))
        for path in used:
            path.unlink()
    return bundle


def _kept(folder: Path) -> Iterator[tuple[int, Path]]:
    """The kept manifests with their numbers, the latest first."""
    found = ((int(m[1]), path) for path in folder.iterdir() if (m := _KEPT.fullmatch(path.name)))
    return iter(sorted(found, reverse=True))


def _contents(folder: Path, bundle: Bundle, manifest: bytes) -> dict[str, bytes]:
    old = _read(folder / CARD, LIMITS.text_bytes) if (folder / CARD).is_file() else b""
    card = with_card_section(old.decode(errors="surrogateescape").replace("\r\n", "\n"), bundle)
    return {MANIFEST: manifest, CARD: card.encode(errors="surrogateescape")}


def _read(path: Path, most: int = LIMITS.manifest_bytes) -> bytes:
    try:
        return read_bytes(path, most)
    except OSError as error:
        raise BundleError(f"Cannot read {path}: {error.strerror}. Copy it again.") from error
