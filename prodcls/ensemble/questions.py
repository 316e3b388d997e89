"""Chooses the products whose answers would settle the most others.

An answer covers the products that are like it. Each question is the product that would add the
most cover, where doubtful products count most: greedy facility location.
"""

import numpy as np

_REACH = 3.0  # Cover falls by a factor of e for each 1 / this that the cosine falls.
_DOUBT_POWER = 0.5
# From this cosine, one answer tends to settle both products.
_SETTLED_TOGETHER = 0.55


def cover(cosines: np.ndarray) -> np.ndarray:
    """Returns how far an answer for one product stands for another, from 0 to 1."""
    return np.exp(_REACH * (cosines - 1))


def choose_questions(
    covers: np.ndarray, covered: np.ndarray, confidence: np.ndarray, is_open: np.ndarray, count: int
) -> list[int]:
    """Returns up to `count` of the open products, the most useful first.

    Args:
        covers: [products, products], the `cover` of each pair.
        covered: [products], by the answers so far.
    """
    doubt = (np.maximum(1 - confidence, 0) ** _DOUBT_POWER).astype(np.float32)
    covered = covered.astype(np.float32)
    candidates = np.flatnonzero(is_open)
    bounds = np.maximum(covers[candidates] - covered, 0) @ doubt
    chosen: list[int] = []
    while len(chosen) < min(count, len(candidates)):
        # Gains only fall, so an old one bounds the new, and few need working out again.
        best = int(bounds.argmax())
        bounds[best] = np.maximum(covers[candidates[best]] - covered, 0) @ doubt
        if bounds[best] >= bounds.max():
            chosen.append(int(candidates[best]))
            covered = np.maximum(covered, covers[candidates[best]])
            bounds[best] = -1
    return chosen


def count_groups(covers: np.ndarray, is_open: np.ndarray) -> float:
    """Estimates how many answers the open products need: one for each group of like ones."""
    is_alike = covers[is_open] >= cover(np.array(_SETTLED_TOGETHER, np.float32))
    return float(np.sum(1 / np.maximum((is_alike & is_open).sum(axis=1), 1)))
