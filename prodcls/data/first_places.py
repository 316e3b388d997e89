"""Remembers where each id of a file was first seen, in 16 bytes for each."""

from collections.abc import Sequence

import numpy as np


def hashes(texts: Sequence[str] | Sequence[bytes]) -> np.ndarray:
    """Returns 64-bit hashes that hold in this process only.

    Among a million texts, the chance that any two share one is 1 in 37 million.
    """
    return np.fromiter(map(hash, texts), np.int64, len(texts))


class FirstPlaces:
    """The place of the first row with each id."""

    def __init__(self) -> None:
        # Sorted hashes and their places. Each run is over twice as long as the next.
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []

    def note(self, ids: Sequence[str], places: np.ndarray) -> np.ndarray:
        """Returns the place where each id was first seen, which is its own if it is new."""
        keys, first_rows, numbers = np.unique(hashes(ids), return_index=True, return_inverse=True)
        first_places = places[first_rows]
        is_new = np.ones(len(keys), bool)
        for known, known_places in self._runs:
            at = np.minimum(np.searchsorted(known, keys), len(known) - 1)
            is_known = known[at] == keys
            first_places[is_known] = known_places[at[is_known]]
            is_new &= ~is_known
        if is_new.any():
            self._add(keys[is_new], first_places[is_new])
        return first_places[numbers]

    def _add(self, keys: np.ndarray, places: np.ndarray) -> None:
        while self._runs and len(self._runs[-1][0]) <= 2 * len(keys):
            keys, places = map(np.concatenate, zip(self._runs.pop(), (keys, places), strict=True))
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            places = places[order]
        self._runs.append((keys, places))
