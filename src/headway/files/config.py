"""The most that Headway reads of a file. docs/limits.md states the same numbers."""

from dataclasses import dataclass

MB = 10**6


@dataclass(frozen=True)
class Limits:
    """Sizes far above what real files have, at which a reader needs seconds and under 1 GB."""

    text_bytes: int = 16 * MB
    """A sheet of 100,000 episodes with their tasks has about 10 MB."""
    marks: int = 250
    """Accents or other symbols in a row. Composing them takes time in their number squared."""
    lines: int = 1_100_000
    """A spreadsheet may save all its 1,048,576 rows, though most are blank."""
    rows: int = 200_000
    columns: int = 1000
    cells: int = 2_000_000
    title_rows: int = 200
    """The rows above a table's header. Each is searched for the header with each delimiter."""
    yaml_bytes: int = MB
    yaml_values: int = 50_000
    """PyYAML reads these in about two seconds. A trajectory of 1,000 points has about 25,000."""
    depth: int = 50
    """The levels of nesting in YAML or JSON. Python's recursion ends at some hundreds."""
    json_values: int = 3_000_000
    """Each takes up to 100 bytes of memory, however short it is in the file."""
    label_bytes: int = 64 * MB
    manifest_bytes: int = 4 * MB
    """A bundle.json has 6 kB, and about 50 bytes more for each episode."""
    bundle_file_bytes: int = 320 * MB
    """Any other file of a bundle, and the arrays in it once unpacked. The largest has 30 MB."""
    cameras: int = 32
    joints: int = 1000
    setups: int = 16
    """The tables or viewpoints of one bundle. Each has a network in memory."""
    view_side: int = 1024
    """The pixels of the network's view, which is made for each camera before it can object."""
    subgoals: int = 1000
    """Those of a bundle, a plan or a log. Every step goes through them all."""
    arrays: int = 1000
    """The arrays in one .npz file."""
    metadata_bytes: int = 4 * MB
    """The header of a .safetensors file, or what a log says about itself."""
    log_chunk_bytes: int = 64 * MB
    """The part of a log that is read at once. Headway writes chunks of 64 kB."""


LIMITS = Limits()
