"""Members as parts of a SavedModel: texts in, conditionals and familiarity out."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from prodcls.modeling import lexical_member as lexical
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.encoding import Mode
from prodcls.modeling.lexical_features import Features, weigh_ngrams
from prodcls.taxonomy import ROOT, TINY

# [products, edges] and [products], as in `Probabilities`.
Opinion = tuple[tf.Tensor, tf.Tensor]


def _stored(value: np.ndarray, dtype: type) -> tf.Variable:
    """Constants would go into the graph's file, which is limited to 2 GB."""
    return tf.Variable(value.astype(dtype), trainable=False)


def times_sparse(dense: tf.Tensor, matrix: sparse.sparray) -> tf.Tensor:
    """`dense @ matrix`, for a small fixed matrix."""
    entries = matrix.tocoo()
    terms = tf.gather(tf.transpose(dense), entries.row) * entries.data.astype(np.float32)[:, None]
    return tf.transpose(tf.math.unsorted_segment_sum(terms, entries.col, matrix.shape[1]))


class EncoderGraph(tf.Module):
    def __init__(self, member: EncoderMember) -> None:
        super().__init__()
        # Only these are saved, not the Keras layers, so the model loads without Keras.
        self._weights = [*member.encoder.weights, *member.head_variables]
        self._splitter = member.tokenizer.pieces.splitter
        self._member = member

    def __call__(self, *texts: tf.Tensor) -> Opinion:
        tokens, familiarity = self._member.tokenizer.batch(*texts)
        return self._member.heads(self._member.represent(tokens, Mode())), familiarity


class _NgramMatrix(tf.Module):
    """A large sparse matrix with a row for each n-gram."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self._starts, self._columns = (
            _stored(a, np.int32) for a in (matrix.indptr, matrix.indices)
        )
        self._values = _stored(matrix.data, lexical.STORED_FLOAT)
        self._width = matrix.shape[1]

    def __call__(self, features: Features) -> tf.Tensor:
        """`features @ matrix`, dense."""
        bounds = (tf.gather(self._starts, features.columns + step) for step in (0, 1))
        terms = tf.ragged.range(*bounds)
        places = terms.values
        owners = terms.value_rowids()
        values = tf.cast(tf.gather(self._values, places), tf.float32)
        rows = tf.gather(tf.cast(features.rows, tf.int32), owners)
        sums = tf.math.unsorted_segment_sum(
            values * tf.gather(features.values, owners),
            rows * self._width + tf.gather(self._columns, places),
            tf.size(features.familiarity) * self._width,
        )
        return tf.reshape(sums, [-1, self._width])


class LexicalGraph(tf.Module):
    """`LexicalMember.predict`, which uses SciPy because that is quicker on whole files."""

    def __init__(self, member: lexical.LexicalMember) -> None:
        super().__init__()
        self._hashes = _stored(member.vocabulary.hashes, np.int64)
        self._idf = _stored(member.vocabulary.idf, np.float32)
        self._margins, self._likeness = map(_NgramMatrix, (member.weights, member.neighbours))
        self._member = member

    def __call__(self, *texts: tf.Tensor) -> Opinion:
        member = self._member
        taxonomy = self._member.taxonomy
        features = weigh_ngrams(*texts, self._hashes, self._idf)
        count = len(taxonomy.classes)
        scores = times_sparse(self._margins(features) + member.biases, member.mixing)
        likeness = tf.transpose(self._likeness(features))
        nearest = tf.math.unsorted_segment_max(likeness, member.neighbour_classes, count)
        scores += lexical.LIKENESS_WEIGHT * tf.maximum(tf.transpose(nearest), 0)

        ranked = tf.sort(scores)
        median = (ranked[:, (count - 1) // 2] + ranked[:, count // 2]) / 2
        classes = tf.nn.softmax(scores * lexical.score_scale(ranked[:, -1] - median)[:, None])
        masses = times_sparse(tf.maximum(classes, TINY), taxonomy.routes)
        parents = tf.gather(masses, np.maximum(taxonomy.edge_parents, 0), axis=1)
        return masses / tf.where(taxonomy.edge_parents == ROOT, 1.0, parents), features.familiarity
