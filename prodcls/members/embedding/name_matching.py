"""Scores every class with no labels: by its name, and by what the shop as a whole sells."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from prodcls.taxonomy import Taxonomy

# These were chosen on real shops; docs/benchmarks.md has the method.
_VIEW_WEIGHTS = np.array([0.5, 2.0, 1.3], np.float32)
_LAST_STEP_WEIGHT = 0.4
_SHARPNESS = 2.0
_NEIGHBOURS = 10
_NEIGHBOURS_WEIGHT = 0.5
_PRIOR_PASSES = 3
_LEAST_SHOP_MASS = 1e-3
# Shops seldom use the finest steps of a published tree. In their own, they mostly use leaves.
_DEPTH_COST = 0.2
_INNER_NODE_COST = 2.0
# The cosines with a few classes' names may lie close together, and then say little.
_LEAST_DEVIATION = 0.07
# Between these mean cosines with its neighbours, a product comes to count as one of the shop's.
# Without this, the shop's prior would draw in goods of any other trade.
_STRANGER = 0.25
_RELATIVE = 0.45


def node_vectors(last_steps: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """Returns each class's vector, from those of its last step and of its whole path."""
    mixed = _LAST_STEP_WEIGHT * last_steps + (1 - _LAST_STEP_WEIGHT) * paths
    return tf.math.l2_normalize(mixed, axis=1).numpy()


def queries(views: tf.Tensor) -> tf.Tensor:
    """[products, views, width] -> [products, width], what is compared with the classes."""
    return tf.math.l2_normalize(tf.reduce_sum(views * _VIEW_WEIGHTS[:, None], axis=1), axis=1)


def class_biases(tree: Taxonomy) -> np.ndarray:
    """Returns how much likelier each class is than the others, as a logarithm, in any shop."""
    if tree.official_ids:
        return np.array([-_DEPTH_COST * len(path) for path in tree.classes], np.float32)
    parents = {path[:-1] for path in tree.classes}
    return np.array([-_INNER_NODE_COST * (path in parents) for path in tree.classes], np.float32)


def name_scores(query: tf.Tensor, nodes: tf.Tensor) -> tf.Tensor:
    """Returns each product's standardised cosines with the classes, [products, classes]."""
    cosines = tf.matmul(query, nodes, transpose_b=True)
    deviation = tf.maximum(tf.math.reduce_std(cosines, axis=1, keepdims=True), _LEAST_DEVIATION)
    return (cosines - tf.reduce_mean(cosines, axis=1, keepdims=True)) / deviation


def match_names(query: tf.Tensor, arrays: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """Returns probabilities, [products, classes].

    Args:
        arrays: The classes' `nodes`, `biases` and `shop_prior`, and the `shop`'s own queries.
    """
    shop = arrays["shop"]
    count = min(_NEIGHBOURS, shop.shape[0])
    cosines, neighbours = tf.math.top_k(tf.matmul(query, shop, transpose_b=True), count)
    closeness = (tf.reduce_mean(cosines, axis=1, keepdims=True) - _STRANGER) / (
        _RELATIVE - _STRANGER
    )
    belonging = tf.clip_by_value(closeness, 0, 1)
    pull = _NEIGHBOURS_WEIGHT * belonging
    smoothed = (1 - pull) * query + pull * tf.reduce_mean(tf.gather(shop, neighbours), axis=1)
    scores = name_scores(tf.math.l2_normalize(smoothed, axis=1), arrays["nodes"])
    return tf.nn.softmax(_SHARPNESS * scores + arrays["biases"] + belonging * arrays["shop_prior"])


def fit_shop_prior(tree: Taxonomy, probabilities: np.ndarray) -> np.ndarray:
    """Estimates by EM where in the tree a shop sells, and returns each class's log-prior.

    That is the mean, over the class's steps, of the logarithm of the shop's mass under the step.

    Args:
        probabilities: [products, classes], with no prior; a labelled product's are 1 and 0.
    """
    steps = tree.routes[:, : len(tree.nodes)]
    prior = np.ones(len(tree.classes), np.float32)
    for _ in range(_PRIOR_PASSES):
        shares = (1 / (probabilities @ prior)) @ probabilities * prior / len(probabilities)
        logs = steps @ np.log(shares @ steps + _LEAST_SHOP_MASS) / steps.sum(axis=1)
        prior = np.exp(logs).astype(np.float32)
    return np.log(prior)
