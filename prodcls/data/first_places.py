"""Remembers where each id of a file was first seen, in bounded memory."""

import sqlite3

_CACHE_KILOBYTES = 32_000


class FirstPlaces:
    """The place of the first row with each id."""

    def __init__(self) -> None:
        # With no name, SQLite spills to a temporary file that vanishes with the connection.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            f"PRAGMA cache_size = -{_CACHE_KILOBYTES}; PRAGMA journal_mode = OFF;"
            "CREATE TABLE seen (id TEXT PRIMARY KEY, place INTEGER) WITHOUT ROWID"
        )
        self._run = self._database.cursor().execute

    def note(self, product_id: str, place: int) -> int:
        """Returns `place` if the id is new, and else the place where it was first seen."""
        if self._run("INSERT OR IGNORE INTO seen VALUES (?, ?)", (product_id, place)).rowcount:
            return place
        return self._run("SELECT place FROM seen WHERE id = ?", (product_id,)).fetchone()[0]

    def close(self) -> None:
        """Frees the memory and any temporary file."""
        self._database.close()
