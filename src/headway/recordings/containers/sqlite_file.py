"""rosbag2's sqlite3 files, of any schema version.

The reader of `rosbags` ignores a killed recorder's journal, refuses a file that is cut off or has
a `?` in its name, and sorts by time. So three queries stand in for it.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from headway.errors import RecordingError
from headway.files.pictures import MAX_BYTES
from headway.recordings.containers.storage import NO_TOPIC, Channel, Entry, Place, Storage

MAGIC = b"SQLite format 3\0"


class SqliteFile(Storage):
    """A .db3 file. A message's place holds its row's id."""

    def scan(self) -> Iterator[Entry]:
        try:
            with closing(self._connect()) as database:
                yield from self._entries(database)
        except sqlite3.Error as error:
            if str(error).startswith("no such") and not self._is_cut_off():
                raise RecordingError(
                    f"{self.name} is a database, but not a bag ({error}). Give a bag's file."
                ) from error
            if not self._is_cut_off():
                self.report_damage(f"{error}, and all after the fault is left out")
        if self._is_cut_off():
            self.report_unfinished("it is shorter than its header says")

    def read(self, places: Iterable[Place]) -> Iterator[bytes]:
        with closing(self._connect()) as database:
            for _, row, _ in places:
                yield database.execute("SELECT data FROM messages WHERE id=?", [row]).fetchone()[0]

    def _entries(self, database: sqlite3.Connection) -> Iterator[Entry]:
        definitions = {}
        with suppress(sqlite3.Error):  # Iron added this table.
            definitions = dict(
                database.execute(
                    "SELECT topic_type, encoded_message_definition FROM message_definitions "
                    "WHERE encoding='ros2msg'"
                )
            )
        topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
        channels = {
            number: Channel(topic, kind, encoding, definitions.get(kind, ""))
            for number, topic, kind, encoding in topics
        }
        for row, number, logged, length, data in database.execute(
            "SELECT id, topic_id, timestamp, length(data), CASE WHEN length(data)<=? THEN data END "
            "FROM messages ORDER BY id",
            [MAX_BYTES],
        ):
            if number not in channels or not isinstance(logged, int):
                self.report_damage(NO_TOPIC)
            elif isinstance(data, bytes):
                yield Entry(channels[number], logged, (0, row, length), data)
            elif length:
                self.report_too_large(f"a message on {channels[number].topic}")

    def _connect(self) -> sqlite3.Connection:
        # Immutable, so that nothing is written beside a user's file. A copy's journal is read.
        mode = "immutable=1" if self.path == self.name else "mode=rw"
        uri = f"{self.path.absolute().as_uri()}?{mode}"
        database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        # Otherwise SQLite refuses the whole of a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema=ON")
        return database

    def _is_cut_off(self) -> bool:
        with self.path.open("rb") as file:
            header = file.read(32)
        page = int.from_bytes(header[16:18], "big")
        pages = int.from_bytes(header[28:32], "big")
        return self.path.stat().st_size < max(pages, 1) * (1 << 16 if page == 1 else page)
