"""Holds a file's items on disk while they are checked against each other and sampled, in constant memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from labeling.errors import Refusal

# One chunk is one transaction on the campaign's database, during which no annotator can write to SQLite.
_CHUNK_ROWS = 900
_CHUNK_CHARACTERS = 1_000_000


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """A private SQLite database in a temporary file, which vanishes even if the process is killed."""
    with closing(sqlite3.connect("")) as database:
        database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-32000")
        try:
            yield database
        except sqlite3.OperationalError as error:
            raise Refusal(f"The import needs room for the file in the temporary folder, TMPDIR: {error}.") from error


class Candidate(NamedTuple):
    line: int
    key: str
    text: str
    source: str
    # A control item's answer; for other items, the common label if the file gave that as the source.
    label: str
    metadata: str
    draw: bytes


class Repeat(NamedTuple):
    line: int
    first_line: int
    key: str
    same_text: bool
    same_label: bool


class StagedItems:
    def __init__(self, database: sqlite3.Connection, candidates: Iterable[Candidate]) -> None:
        self._database = database
        database.execute(f"CREATE TABLE rows ({', '.join(Candidate._fields)})")
        database.execute("CREATE TABLE left_out (id INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?)", candidates)
        database.execute("CREATE INDEX by_key ON rows (key)")

    def __len__(self) -> int:
        return self._database.execute("SELECT (SELECT count(*) FROM rows) - count(*) FROM left_out").fetchone()[0]

    def drop_repeats(self) -> Iterator[Repeat]:
        """Leave out each row whose key an earlier row has."""
        self._database.execute("""
            INSERT INTO left_out
            SELECT rows.rowid FROM (SELECT key, min(rowid) AS first FROM rows GROUP BY key HAVING count(*) > 1) AS keys
            CROSS JOIN rows ON rows.key = keys.key AND rows.rowid > keys.first
        """)
        repeats = self._database.execute("""
            SELECT later.line, first.line, later.key, later.text = first.text,
                later.source = first.source AND later.label = first.label
            FROM left_out
            CROSS JOIN rows AS later ON later.rowid = left_out.id
            CROSS JOIN rows AS first ON first.rowid = (SELECT min(rowid) FROM rows WHERE key = later.key)
            ORDER BY left_out.id
        """)
        return map(Repeat._make, repeats)

    def keep_lowest_draws(self, per_source: int) -> int:
        """Returns how many rows that leaves out."""
        ranked = """
            SELECT rowid AS id, row_number() OVER (PARTITION BY source ORDER BY draw) AS rank
            FROM rows WHERE rowid NOT IN left_out
        """
        losers = f"INSERT INTO left_out SELECT id FROM ({ranked}) WHERE rank > ? ORDER BY id"
        return self._database.execute(losers, [per_source]).rowcount

    def chunks(self) -> Iterator[list[Candidate]]:
        """The rows that are left, in the file's order."""
        chunk, size = [], 0
        kept = self._database.execute("SELECT * FROM rows WHERE rowid NOT IN left_out ORDER BY rowid")
        for candidate in map(Candidate._make, kept):
            chunk.append(candidate)
            size += len(candidate.text) + len(candidate.metadata)
            if len(chunk) == _CHUNK_ROWS or size > _CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk
