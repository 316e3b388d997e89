"""The member that is a sparse linear model of word and character n-grams."""

import logging
from typing import Self

import pandas as pd
import tensorflow as tf
from typing_extensions import override

from prodcls.arrays import slices
from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import Member, MemberSpec, TrainingRecord, TrainingTask
from prodcls.members.lexical.graph import LexicalGraph
from prodcls.members.lexical.model import LinearModel
from prodcls.members.lexical.sparse_products import SparseProducts
from prodcls.members.lexical.vocabulary import PRODUCTS_AT_ONCE
from prodcls.runs.layout import MemberDir
from prodcls.threads import map_on_cores

_log = logging.getLogger(__name__)
_FILE = "lexical.safetensors"


class LexicalMember(Member):
    """Scores products with a `LinearModel`, on every core."""

    def __init__(self, model: LinearModel) -> None:
        self.model = model
        self._products = SparseProducts(model)

    @classmethod
    @override
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        from prodcls.members.lexical.fit import fit_linear_model  # Prediction needs none of it.

        _log.info("%s: on the CPU, in float32", task.label)
        model = fit_linear_model(task.products, task.spec.taxonomy, task.spec.settings, task.label)
        return cls(model), TrainingRecord()

    @override
    def score(self, products: pd.DataFrame) -> Probabilities:
        batches = slices(len(products), PRODUCTS_AT_ONCE)
        parts = map_on_cores(lambda rows: self._score_batch(products.iloc[rows]), batches)
        return Probabilities.assemble(len(products), zip(batches, parts, strict=True))

    def _score_batch(self, products: pd.DataFrame) -> Probabilities:
        found = self.model.vocabulary.weigh(products)
        return self.model.probabilities(
            self._products.weighted(found), self._products.nearest(found), found.familiarity
        )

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
