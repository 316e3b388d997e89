"""Kernel ridge regression from products' vectors to their classes."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import tensorflow as tf
from scipy import linalg

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.tensor_ops import TENSORS
from prodcls.runs import atomic, versioned
from prodcls.taxonomy import Taxonomy

# What all of a shop's products have in common says little, so this share of it is taken away.
_CENTRING = 0.5
_VIEW_WEIGHTS = np.array([0.35, 0.65], np.float32)
_RIDGE = 0.3
# The ridge grows with a class's size to this power, so that rare classes are not outvoted.
_BALANCE = 0.75
_RELATIVES_WEIGHT = 0.3
_NEAREST_WEIGHT = 0.3
_SCORE_SCALE = 10.0  # Gives fair probabilities for a vote. A blend fits its own scale.


def _features(vectors: tf.Tensor, centre: tf.Tensor) -> tf.Tensor:
    """[products, views, width] -> [products, views * width], of unit length."""
    views = tf.math.l2_normalize(vectors - _CENTRING * centre, axis=2)
    return tf.reshape(views * np.sqrt(_VIEW_WEIGHTS)[:, None], [-1, np.prod(centre.shape)])


def _kernel(cosines: tf.Tensor) -> tf.Tensor:
    return tf.exp(cosines - 1)


class KernelRidge(tf.Module):
    """Scores each class by regression, by its relatives' scores and by its nearest example.

    Args:
        arrays: What `fit` returns and `write` stores: the `centre` of the training products, the
            `examples`' features and `classes`, the regression's `coefficients`, and the vectors of
            the `class_names`.
    """

    def __init__(self, taxonomy: Taxonomy, arrays: dict[str, np.ndarray]) -> None:
        super().__init__()
        self._arrays = {name: tf.Variable(x, trainable=False) for name, x in arrays.items()}
        self._taxonomy = taxonomy

    @classmethod
    def fit(
        cls, taxonomy: Taxonomy, vectors: np.ndarray, classes: np.ndarray, weights: np.ndarray
    ) -> "KernelRidge":
        """Solves the regression. The last examples are the classes' own names, in their order."""
        count = len(taxonomy.classes)
        centre = vectors[:-count].mean(axis=0)
        examples = _features(vectors, centre).numpy()
        kernel = _kernel(examples @ examples.T).numpy()
        sizes = np.bincount(classes)[classes]
        kernel[np.diag_indices_from(kernel)] += (
            _RIDGE * (sizes / sizes.mean()) ** _BALANCE / weights
        )
        targets = np.eye(count, dtype=np.float32)[classes]
        coefficients = linalg.solve(kernel, targets, overwrite_a=True, assume_a="pos")
        arrays = {"centre": centre, "examples": examples, "classes": classes}
        return cls(
            taxonomy, arrays | {"coefficients": coefficients, "class_names": vectors[-count:, 0]}
        )

    def __call__(self, vectors: tf.Tensor, familiarity: tf.Tensor) -> Probabilities:
        """Scores products from their vectors, [products, views, width]."""
        arrays = self._arrays
        taxonomy = self._taxonomy
        features = _features(vectors, arrays["centre"])
        cosines = tf.matmul(features, arrays["examples"], transpose_b=True)  # [products, examples]
        own = tf.matmul(_kernel(cosines), arrays["coefficients"])  # [products, classes]
        along_routes = TENSORS.times_sparse(taxonomy.edge_masses(own, TENSORS), taxonomy.routes.T)
        relatives = along_routes / taxonomy.routes.sum(axis=1)
        nearest = tf.transpose(
            tf.math.unsorted_segment_max(
                tf.transpose(cosines), arrays["classes"], len(taxonomy.classes)
            )
        )
        scores = own + _RELATIVES_WEIGHT * (relatives - own) + _NEAREST_WEIGHT * nearest
        conditionals = taxonomy.conditionals(tf.nn.softmax(_SCORE_SCALE * scores), TENSORS)

        best = TENSORS.argmax(scores)
        # A necklace is unlike the word "Rings", whatever text it shares with a shop's rings.
        name_match = tf.reduce_sum(vectors[:, 0] * tf.gather(arrays["class_names"], best), axis=1)
        evidence = [TENSORS.pick(own, best), TENSORS.pick(nearest, best), name_match]
        return Probabilities(conditionals, familiarity, TENSORS.stack(evidence))

    def write(self, path: Path) -> None:
        """Stores the regression as safetensors."""
        tensors = {name: np.ascontiguousarray(x.numpy()) for name, x in self._arrays.items()}
        atomic.write_bytes(path, safetensors.numpy.save(tensors))

    @classmethod
    def read(cls, path: Path, taxonomy: Taxonomy) -> "KernelRidge":
        """Reads what `write` stored."""
        with versioned.reading(path):
            return cls(taxonomy, safetensors.numpy.load(path.read_bytes()))
