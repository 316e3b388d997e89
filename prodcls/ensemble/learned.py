"""What a user's answers change in a model's predictions. The members stay as they are."""

import dataclasses
import functools

import numpy as np

from prodcls.arrays import NUMPY, Array, ArrayOps, placing
from prodcls.ensemble import correction
from prodcls.ensemble.decoding import Prediction
from prodcls.taxonomy import Taxonomy

_LEAST_TRUST = 1e-6


@dataclasses.dataclass(frozen=True)
class Learned:
    """A `correction` of the members' confidence in each class, by the answered products.

    Attributes:
        taxonomy: The model's, with any categories that the answers add.
        columns: The classes that answers name.
        examples: [width, examples], the answered products' features.
        coefficients: [examples, columns]
    """

    taxonomy: Taxonomy
    columns: np.ndarray
    examples: Array
    coefficients: Array

    @classmethod
    def fit(
        cls, taxonomy: Taxonomy, classes: np.ndarray, features: np.ndarray, before: np.ndarray
    ) -> "Learned":
        """Learns from examples.

        Args:
            before: [examples, their distinct classes in order], the members' confidence.
        """
        columns, places = np.unique(classes, return_inverse=True)
        errors = np.eye(len(columns), dtype=np.float32)[places] - before
        coefficients = correction.solve(features @ features.T, errors, places)
        return cls(taxonomy, columns, features.T, coefficients.astype(np.float32))

    @functools.cached_property
    def is_column(self) -> np.ndarray:
        """For each class, whether an answer names it."""
        return np.isin(np.arange(len(self.taxonomy.classes)), self.columns)

    def rescore(self, before: Array, features: Array, ops: ArrayOps = NUMPY) -> Array:
        """Returns what takes the place of the confidence in `columns`, not yet normalised."""
        errors = correction.kernel(features @ self.examples, ops) @ self.coefficients
        return correction.corrected(before, errors, ops)

    def apply(
        self, base: Prediction, features: Array, answered: Array, ops: ArrayOps = NUMPY
    ) -> Prediction:
        """Corrects the members' prediction.

        Args:
            answered: [products], the class that the user gave each, or -1.
        """
        count = len(self.taxonomy.classes)
        trust = ops.maximum(base.trust, _LEAST_TRUST)
        scores = base.probabilities * trust[:, None]
        chosen = base.classes
        if base.taxonomy is not self.taxonomy:
            places = self.taxonomy.class_numbers(base.taxonomy.classes)
            scores = ops.times_sparse(scores, placing(places, count))
            chosen = ops.take(places, chosen)
        old_best = ops.argmax(scores)
        before = ops.take(scores, self.columns)
        change = self.rescore(before, features, ops) - before
        scores = ops.maximum(scores + ops.times_sparse(change, placing(self.columns, count)), 0.0)
        total = ops.sum(scores)
        classes = self.choose(ops.argmax(scores), old_best, chosen, ops)
        is_answered = answered >= 0
        return Prediction(
            self.taxonomy,
            ops.where(is_answered[:, None], ops.one_hot(answered, count), scores / total[:, None]),
            ops.where(is_answered, answered, classes),
            ops.where(is_answered, 1.0, total / (total + 1 - trust)),
            is_answered,
        )

    def choose(self, best: Array, old_best: Array, chosen: Array, ops: ArrayOps = NUMPY) -> Array:
        """The members' own choice, such as a broader category, stands unless answers bear on it."""
        is_untouched = ops.equal(best, old_best) & ~ops.take(self.is_column, best)
        return ops.where(is_untouched, chosen, best)
