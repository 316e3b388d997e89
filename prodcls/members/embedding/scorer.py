"""From products' vectors to their classes: names are matched, and examples correct that."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import tensorflow as tf

from prodcls.arrays import placing
from prodcls.ensemble import correction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import MemberSpec
from prodcls.members.embedding.embedder import Embedded
from prodcls.members.embedding.name_matching import match_names, queries
from prodcls.members.tensor_ops import TENSORS
from prodcls.runs import atomic, versioned
from prodcls.taxonomy import TINY

# What all of a shop's products have in common says little, so this share of it is taken away.
_CENTRING = 0.5
_VIEW_WEIGHTS = np.array([0.5, 0.65, 0.3], np.float32)  # The sketch has 1.
# Text that is no nearer than this to its best class, in name or by example, fits no node.
_NO_MATCH = 0.15
_MATCH = 0.25


def features(embedded: Embedded, centre: tf.Tensor) -> tf.Tensor:
    """Returns the unit vectors by which products are compared with each other."""
    views = tf.math.l2_normalize(embedded.views - _CENTRING * centre, axis=2)
    views *= np.sqrt(_VIEW_WEIGHTS)[:, None]
    flat = tf.reshape(views, [-1, np.prod(centre.shape)])
    return tf.math.l2_normalize(tf.concat([flat, embedded.sketches], axis=1), axis=1)


class Scorer(tf.Module):
    """Scores the labelled classes and, if the spec has a whole tree, all of that.

    Args:
        arrays: What `match_names` takes; the `centre` of the shop's views; the `examples`'
            features and their `classes` among the labelled ones; and the coefficients that regress
            the examples' `labels`, and their `errors`.
    """

    def __init__(self, spec: MemberSpec, arrays: dict[str, np.ndarray]) -> None:
        super().__init__()
        self._arrays = {name: tf.Variable(x, trainable=False) for name, x in arrays.items()}
        self._spec = spec
        self._columns = (spec.tree or spec.taxonomy).class_numbers(spec.taxonomy.classes)

    def __call__(self, embedded: Embedded) -> Probabilities:
        """Scores products, as tensors."""
        arrays = self._arrays
        taxonomy = self._spec.taxonomy
        query = queries(embedded.views)
        matched = match_names(query, arrays)  # [products, classes]
        own = features(embedded, arrays["centre"])
        if not taxonomy.classes:
            whole_tree = matched * self._fit(query, matched, 0.0)
            return Probabilities(matched[:, :0], embedded.familiarity, None, whole_tree, own)

        cosines = tf.matmul(own, arrays["examples"], transpose_b=True)  # [products, examples]
        kernel = correction.kernel(cosines, TENSORS)
        before = TENSORS.take(matched, self._columns)  # [products, labelled classes]
        after = correction.corrected(before, kernel @ arrays["errors"], TENSORS) + TINY
        conditionals = taxonomy.conditionals(after / TENSORS.sum(after)[:, None], TENSORS)

        best = TENSORS.argmax(after)
        is_of_best = arrays["classes"] == best[:, None]
        nearest = TENSORS.max(tf.where(is_of_best, cosines, 0.0))
        support = TENSORS.sum(kernel * tf.gather(tf.transpose(arrays["labels"]), best))
        # A necklace is unlike the word "Rings", whatever text it shares with a shop's rings.
        name_match = TENSORS.sum(embedded.views[:, 0] * tf.gather(arrays["class_names"], best))
        evidence = TENSORS.stack([support, nearest, name_match])
        whole_tree = None
        if self._spec.tree:
            places = placing(self._columns, len(self._spec.tree.classes))
            whole_tree = tf.nn.relu(matched + TENSORS.times_sparse(after - before, places))
            fit = self._fit(query, whole_tree, nearest / 2)
            whole_tree *= fit / TENSORS.sum(whole_tree)[:, None]
        return Probabilities(conditionals, embedded.familiarity, evidence, whole_tree, own)

    def _fit(self, query: tf.Tensor, scores: tf.Tensor, by_example: tf.Tensor) -> tf.Tensor:
        """[products, 1], from nearly 0 for text that fits no node up to 1."""
        by_name = TENSORS.sum(query * tf.gather(self._arrays["nodes"], TENSORS.argmax(scores)))
        fit = (tf.maximum(by_name, by_example) - _NO_MATCH) / (_MATCH - _NO_MATCH)
        return tf.clip_by_value(fit, 1e-6, 1)[:, None]

    def write(self, path: Path) -> None:
        """Stores the arrays as safetensors."""
        tensors = {name: np.ascontiguousarray(x.numpy()) for name, x in self._arrays.items()}
        atomic.write_bytes(path, safetensors.numpy.save(tensors))

    @classmethod
    def read(cls, path: Path, spec: MemberSpec) -> "Scorer":
        """Reads what `write` stored."""
        with versioned.reading(path):
            return cls(spec, safetensors.numpy.load(path.read_bytes()))
