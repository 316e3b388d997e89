"""From products' vectors to their classes: names are matched, and examples correct that."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.numpy
import tensorflow as tf

from prodcls.arrays import placing
from prodcls.ensemble import correction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.members import sketch
from prodcls.members.base import MemberSpec
from prodcls.members.embedding.embedder import Embedded
from prodcls.members.embedding.name_matching import match_names, name_scores, queries
from prodcls.members.tensor_ops import TENSORS
from prodcls.runs import atomic, versioned
from prodcls.taxonomy import TINY

# What all of a shop's products have in common says little, so this share of it is taken away.
_CENTRING = 0.5
_VIEW_WEIGHTS = np.array([0.5, 0.65, 0.3], np.float32)  # The sketch has 1.
# Among the labelled classes the labels decide, since a shop's names for them may say little.
_NAME_WEIGHT = 0.01
_SCORE_SCALE = 10.0  # Gives fair probabilities for a vote. A blend fits its own scale.
# Text that is no nearer than this to its best class, in name or by example, fits no node.
_NO_MATCH = 0.15
_MATCH = 0.25


def features(embedded: Embedded, centre: tf.Tensor) -> tf.Tensor:
    """Returns the unit vectors by which products are compared with each other."""
    views = tf.math.l2_normalize(embedded.views - _CENTRING * centre, axis=2)
    views *= np.sqrt(_VIEW_WEIGHTS)[:, None]
    flat = tf.reshape(views, [-1, np.prod(centre.shape)])
    return tf.math.l2_normalize(tf.concat([flat, embedded.sketches], axis=1), axis=1)


def cosines(products: tf.Tensor, examples: tf.Tensor) -> tuple[Callable[[], tf.Tensor], tf.Tensor]:
    """Returns what gives those of the whole `features`, and those of their meanings alone.

    Trust rests on meanings, without the sketches: sizes, colours and a seller's own words make
    letters alike. Only a whole tree needs the first.
    """
    meanings = [x[:, : -sketch.WIDTH] for x in (products, examples)]
    by_meaning = tf.matmul(*meanings, transpose_b=True)
    lengths = [tf.norm(x, axis=1) + TINY for x in meanings]

    def whole() -> tf.Tensor:
        letters = (x[:, -sketch.WIDTH :] for x in (products, examples))
        return by_meaning + tf.matmul(*letters, transpose_b=True)

    return whole, by_meaning / lengths[0][:, None] / lengths[1]


class Scorer(tf.Module):
    """Scores the labelled classes and, if the spec has a whole tree, all of that.

    Args:
        arrays: What `match_names` takes; the `centre` of the shop's views; the `examples`'
            features and their `classes` among the labelled ones; and the coefficients that regress
            the examples' `labels` on their meanings and,
            for a whole tree, the `errors` of `match_names`.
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
            return Probabilities(matched[:, :0], embedded.familiarity, None, whole_tree, None, own)

        whole, by_meaning = cosines(own, arrays["examples"])  # [products, examples]
        by_name = TENSORS.take(matched, self._columns)  # [products, labelled classes]
        by_labels = correction.kernel(by_meaning, TENSORS) @ arrays["labels"]
        scores = by_labels + _NAME_WEIGHT * tf.math.log(by_name + TINY)
        conditionals = taxonomy.conditionals(tf.nn.softmax(_SCORE_SCALE * scores), TENSORS)

        best = TENSORS.argmax(scores)
        # The last examples are the classes' own names, which a placeholder is often like.
        products = slice(-len(taxonomy.classes))
        is_of_best = arrays["classes"][products] == best[:, None]
        nearest = TENSORS.max(tf.where(is_of_best, by_meaning[:, products], 0.0))
        # A necklace is unlike the word "Rings", whatever text it shares with a shop's rings.
        name_match = TENSORS.sum(embedded.views[:, 0] * tf.gather(arrays["class_names"], best))
        evidence = TENSORS.stack([TENSORS.pick(by_labels, best), nearest, name_match])
        whole_tree = names = None
        if self._spec.tree:
            if not self._spec.tree.official_ids:  # Most of a published tree is not the shop's.
                names = name_scores(query, arrays["nodes"])
            errors = correction.kernel(whole(), TENSORS) @ arrays["errors"]
            change = correction.corrected(by_name, errors, TENSORS) - by_name
            places = placing(self._columns, len(self._spec.tree.classes))
            whole_tree = tf.nn.relu(matched + TENSORS.times_sparse(change, places))
            fit = self._fit(query, whole_tree, nearest / 2)
            whole_tree *= fit / TENSORS.sum(whole_tree)[:, None]
        return Probabilities(conditionals, embedded.familiarity, evidence, whole_tree, names, own)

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
