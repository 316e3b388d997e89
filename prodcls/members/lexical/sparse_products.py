"""The lexical member's two sparse products, as loops that Numba compiles.

They are quicker than SciPy's. `LinearModel.read` checks the indices that they rely on.
"""

import numpy as np

from prodcls.members.lexical.compiled import Rows, compiled, rows_of, unsigned
from prodcls.members.lexical.features import PART_COUNT, Features
from prodcls.members.lexical.model import LinearModel

_DENSE_ADVANTAGE = 8


@compiled
def _add_weights(
    rows: np.ndarray,
    ngrams: np.ndarray,
    values: np.ndarray,
    weights: Rows,
    dense_rows: np.ndarray,
    dense: np.ndarray,
    sums: np.ndarray,
) -> None:
    starts, columns, terms = weights
    # Dense rows first and sparse ones after, since each kind then stays in the processor's cache.
    rare = np.empty(len(rows), np.uint32)
    rare_count = 0
    for entry in range(len(rows)):
        row = rows[entry]
        value = values[entry]
        common = dense_rows[ngrams[entry]]
        if common == len(dense):
            rare[rare_count] = entry
            rare_count += value > 0
        elif value > 0:
            for column in range(sums.shape[1]):
                sums[row, column] += value * dense[common, column]
    for entry in rare[:rare_count]:
        row = rows[entry]
        value = values[entry]
        for term in range(starts[ngrams[entry]], starts[ngrams[entry] + 1]):
            sums[row, columns[term]] += value * terms[term]


@compiled
def _find_nearest(
    rows: np.ndarray,
    ngrams: np.ndarray,
    values: np.ndarray,
    known: Rows,
    classes: np.ndarray,
    nearest: np.ndarray,
) -> None:
    starts, columns, terms = known
    # Each product's entries as a linked list, which is quicker than sorting them.
    heads = np.full(len(nearest), -1)
    following = np.empty(len(rows), np.int32)
    for entry in range(len(rows)):
        if values[entry] > 0 and starts[ngrams[entry]] < starts[ngrams[entry] + 1]:
            following[entry] = heads[rows[entry]]
            heads[rows[entry]] = entry
    similarity = np.zeros(len(classes), np.float32)
    met = np.empty(len(classes) + 1, np.uint32)
    for row in range(len(nearest)):
        count = 0
        entry = heads[row]
        while entry >= 0:
            value = values[entry]
            for term in range(starts[ngrams[entry]], starts[ngrams[entry] + 1]):
                neighbour = columns[term]
                met[count] = neighbour
                count = min(count + (similarity[neighbour] == 0), len(classes))
                similarity[neighbour] += value * terms[term]
            entry = following[entry]
        for place in range(count):
            neighbour = met[place]
            own = classes[neighbour]
            nearest[row, own] = max(nearest[row, own], similarity[neighbour])
            similarity[neighbour] = 0


class SparseProducts:
    """Multiplies a batch's `Features`, as NumPy arrays, by a model's weights and neighbours."""

    def __init__(self, model: LinearModel) -> None:
        self._dense, dense_rows = model.dense_weights(_DENSE_ADVANTAGE)
        self._dense_rows = unsigned(dense_rows)
        self._weights = rows_of(model.weights)
        self._neighbours = rows_of(model.neighbours)
        self._classes = model.neighbour_classes.astype(np.uint32)
        self._class_count = len(model.taxonomy.classes)

    def weighted(self, found: Features) -> list[np.ndarray]:
        """Returns the features times the weights: [products, classifiers] for each part."""
        count = len(found.familiarity)
        sums = np.zeros((PART_COUNT * count, self._dense.shape[1]), np.float32)
        entries = (
            unsigned(found.parts * count + found.rows),
            unsigned(found.columns),
            found.values,
        )
        _add_weights(*entries, self._weights, self._dense_rows, self._dense, sums)
        return np.split(sums, PART_COUNT)

    def nearest(self, found: Features) -> np.ndarray:
        """Returns the similarity to each class's nearest neighbour, [products, classes]."""
        nearest = np.zeros((len(found.familiarity), self._class_count), np.float32)
        entries = unsigned(found.rows), unsigned(found.columns), found.values
        _find_nearest(*entries, self._neighbours, self._classes, nearest)
        return nearest
