"""The member that is a sparse linear model of word and character n-grams."""

import logging
from typing import Self

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse
from typing_extensions import override

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import Member, MemberSpec, TrainingRecord, TrainingTask
from prodcls.members.lexical.features import PART_COUNT
from prodcls.members.lexical.graph import LexicalGraph
from prodcls.members.lexical.model import LinearModel
from prodcls.members.lexical.vocabulary import PRODUCTS_AT_ONCE, slices
from prodcls.runs.layout import MemberDir
from prodcls.threads import map_on_cores

_log = logging.getLogger(__name__)
_FILE = "lexical.safetensors"
_SCORED_AT_ONCE = 32  # So that the terms stay in the processor's cache.


def _dense_product(features: sparse.csr_array, matrix: sparse.csr_array) -> np.ndarray:
    """`features @ matrix`. Few of its entries are zero, and so this is quicker than SciPy's way."""
    terms = matrix[features.indices]
    terms.data *= np.repeat(features.data, np.diff(terms.indptr))
    by_product = terms.data, terms.indices, terms.indptr[features.indptr]
    return sparse.csr_array(by_product, (features.shape[0], matrix.shape[1])).toarray()


class LexicalMember(Member):
    """Scores products with a `LinearModel`, in SciPy, which is quicker than TensorFlow at it."""

    def __init__(self, model: LinearModel) -> None:
        self.model = model
        self._by_class = np.argsort(model.neighbour_classes)
        sorted_classes = model.neighbour_classes[self._by_class]
        self._classes, self._class_starts = np.unique(sorted_classes, return_index=True)

    @classmethod
    @override
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        from prodcls.members.lexical.fit import fit_linear_model  # Prediction needs none of it.

        _log.info("%s: on the CPU, in float32", task.label)
        seed = task.spec.settings.seed
        model = fit_linear_model(task.products, task.spec.taxonomy, seed, task.label)
        return cls(model), TrainingRecord()

    @override
    def score(self, products: pd.DataFrame) -> Probabilities:
        batches = slices(len(products), PRODUCTS_AT_ONCE)
        parts = map_on_cores(lambda rows: self._score_batch(products.iloc[rows]), batches)
        return Probabilities.assemble(len(products), zip(batches, parts, strict=True))

    def _score_batch(self, products: pd.DataFrame) -> Probabilities:
        model = self.model
        found = model.vocabulary.weigh(products)
        parts = [model.vocabulary.matrix(found, found.parts == n) for n in range(PART_COUNT)]
        batches = slices(len(products), _SCORED_AT_ONCE)
        weighted = [
            np.concatenate([_dense_product(part[rows], model.weights) for rows in batches])
            for part in parts
        ]
        features = sum(parts[1:], parts[0])
        nearest = np.concatenate([self.nearest(features[rows]) for rows in batches])
        return model.probabilities(weighted, nearest, found.familiarity)

    def nearest(self, features: sparse.csr_array) -> np.ndarray:
        """Returns the similarity to each class's nearest neighbour, [products, classes]."""
        similarity = _dense_product(features, self.model.neighbours).take(self._by_class, axis=1)
        nearest = np.zeros((features.shape[0], len(self.model.taxonomy.classes)), np.float32)
        nearest[:, self._classes] = np.maximum.reduceat(similarity, self._class_starts, axis=1)
        return nearest

    @override
    def save(self, folder: MemberDir, fast: bool = False) -> None:
        self.model.write(folder.path / _FILE)

    @classmethod
    @override
    def load(cls, spec: MemberSpec, folder: MemberDir, fast: bool = False) -> Self:
        return cls(LinearModel.read(folder.path / _FILE, spec.taxonomy))

    @override
    def graph(self) -> tf.Module:
        return LexicalGraph(self.model)
