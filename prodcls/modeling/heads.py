"""One output layer for each level of the taxonomy."""

import numpy as np
import tensorflow as tf
import tf_keras

from prodcls.config import Settings
from prodcls.modeling.masked_softmax import DynamicMaskedSoftmax
from prodcls.taxonomy import ROOT, Taxonomy

_CENTROID_LENGTH = 2.0


class Heads(tf_keras.layers.Layer):
    """Scores every edge. The levels' layers are column ranges of one dense layer."""

    def __init__(self, taxonomy: Taxonomy, settings: Settings) -> None:
        super().__init__()
        self._masked = settings.mask
        self._dense = tf_keras.layers.Dense(
            taxonomy.edge_count,
            kernel_initializer=tf_keras.initializers.TruncatedNormal(0, 0.02, settings.seed),
        )
        levels = [np.flatnonzero(taxonomy.edge_levels == n) for n in range(taxonomy.depth)]
        self._by_level = np.concatenate(levels)
        self._edge_columns = np.argsort(self._by_level)
        self._level_sizes = np.array([len(edges) for edges in levels])
        self._softmaxes = [
            # The first level has no mask, and so no smoothing.
            DynamicMaskedSoftmax(
                taxonomy.edge_parents[edges], settings.smoothing if n and self._masked else 0
            )
            for n, edges in enumerate(levels)
        ]
        # [classes, depth]: each class's edge within each level, and its parent there.
        route = taxonomy.route_table
        first_columns = np.cumsum(self._level_sizes) - self._level_sizes
        self._targets = np.where(route >= 0, self._edge_columns[route] - first_columns, -1)
        self._parents = np.where(route >= 0, taxonomy.edge_parents[route], ROOT)

    def level_logits(self, vectors: tf.Tensor) -> list[tf.Tensor]:
        """Returns for each level [batch, its edges], in the taxonomy's order and with no mask."""
        return tf.split(self._dense(vectors), self._level_sizes.tolist(), axis=1)

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        """[batch, width] -> [batch, edges], each edge's probability given its parent."""
        levels = zip(self._softmaxes, self.level_logits(vectors), strict=True)
        by_level = [softmax.given_each_parent(logits) for softmax, logits in levels]
        return tf.gather(tf.concat(by_level, axis=1), self._edge_columns, axis=1)

    def level_losses(self, vectors: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
        """[batch, depth]: cross-entropy under the true parent, and zero below a path's end."""
        targets = tf.gather(self._targets, classes)
        parents = tf.gather(self._parents, classes)
        losses = []
        for level, logits in enumerate(self.level_logits(vectors)):
            if self._masked:
                log_probabilities = self._softmaxes[level](logits, parents[:, level])
            else:
                log_probabilities = tf.nn.log_softmax(logits)
            target = tf.one_hot(targets[:, level], logits.shape[1])  # All zero for -1.
            losses.append(-tf.reduce_sum(target * log_probabilities, axis=1))
        return tf.stack(losses, axis=1)

    def start_at_centroids(self, centroids: np.ndarray, origin: np.ndarray) -> None:
        """Scores each edge by a product's cosine with its centroid, [edges, width]."""
        directions = tf.math.l2_normalize((centroids - origin)[self._by_level], axis=1).numpy()
        kernel = directions.T * _CENTROID_LENGTH
        self._dense.set_weights([kernel, -origin @ kernel])
