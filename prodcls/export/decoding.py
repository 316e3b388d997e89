"""The merger and the decoder of `ensemble/` in TensorFlow ops. Tests hold the two together."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from prodcls.ensemble.merger import Merger
from prodcls.export.members import Opinion, times_sparse
from prodcls.taxonomy import ROOT, TINY, Taxonomy, format_path


def average(opinions: Sequence[Opinion]) -> Opinion:
    conditionals, familiarity = (tf.add_n(list(p)) / len(p) for p in zip(*opinions, strict=True))
    return conditionals, familiarity


def merge(
    merger: Merger, taxonomy: Taxonomy, members: Mapping[str, Opinion]
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each product's end, and the confidence along its route, [products, depth]."""
    opinions = [members[name] for name in merger.weights]
    weights = list(merger.weights.values())
    votes = [conditionals for conditionals, _ in opinions]
    if merger.method == "vote":
        opinions = [average(opinions)]
        weights = [1.0]
    mixture = merger.floor
    for (conditionals, _), weight, sharpness in zip(
        opinions, weights, merger.sharpness, strict=True
    ):
        scores = times_sparse(tf.math.log(tf.maximum(conditionals, TINY)), taxonomy.routes.T)
        mixture += weight * tf.nn.softmax(sharpness * scores)
    probabilities = tf.nn.softmax(merger.power * tf.math.log(mixture))
    classes = _descend(taxonomy, votes) if merger.method == "vote" else tf.argmax(probabilities, 1)
    ratios = [members[name][1] / full for name, full in merger.familiar.items()]
    trust = tf.minimum(tf.reduce_max(ratios, axis=0), 1) ** 2
    route = tf.gather(np.maximum(taxonomy.route_table, 0), classes)
    along_route = tf.gather(times_sparse(probabilities, taxonomy.routes), route, batch_dims=1)
    return tf.cast(classes, tf.int32), tf.minimum(along_route * trust[:, None], 1)


def _descend(taxonomy: Taxonomy, members: Sequence[tf.Tensor]) -> tf.Tensor:
    nodes = tf.fill(tf.shape(members[0])[:1], ROOT)
    for level in range(taxonomy.depth):
        edges = np.flatnonzero(taxonomy.edge_levels == level)
        allowed = tf.equal(nodes[:, None], taxonomy.edge_parents[edges])
        offers = [tf.where(allowed, tf.gather(member, edges, axis=1), -1.0) for member in members]
        votes = tf.add_n([tf.one_hot(tf.argmax(offer, 1), len(edges)) for offer in offers])
        leading = votes == tf.reduce_max(votes, axis=1, keepdims=True)
        best = tf.argmax(tf.where(leading, tf.add_n(offers), -1.0), 1)
        winners = tf.gather(taxonomy.edge_nodes[edges], best)
        nodes = tf.where(tf.reduce_any(allowed, axis=1), winners, nodes)
    numbers = {end: number for number, end in enumerate(taxonomy.classes)}
    return tf.gather([numbers.get(node, -1) for node in taxonomy.nodes], nodes)


def decode(taxonomy: Taxonomy, classes: tf.Tensor, confidences: tf.Tensor) -> dict[str, tf.Tensor]:
    """The columns of `prediction_table`, from what `merge` returns."""
    paths = taxonomy.classes
    last_levels = tf.gather((taxonomy.route_table >= 0).sum(axis=1) - 1, classes)
    outputs = {
        "category": tf.gather(list(map(format_path, paths)), classes),
        "confidence": tf.gather(confidences, last_levels, batch_dims=1),
    }
    for level in range(taxonomy.depth):
        steps = tf.gather([path[level] if level < len(path) else "" for path in paths], classes)
        outputs[f"level_{level + 1}"] = steps
        # Zero below the path's end, because JSON has no NaN.
        outputs[f"level_{level + 1}_confidence"] = tf.where(steps != "", confidences[:, level], 0.0)
    if taxonomy.official_ids:
        outputs["category_id"] = tf.gather(
            [taxonomy.official_ids.get(p, "") for p in paths], classes
        )
    return outputs
