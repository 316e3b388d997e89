"""The columns of `prediction_table` as a SavedModel's outputs. Tests hold the two together."""

import numpy as np
import tensorflow as tf

from prodcls.ensemble.decoding import Prediction
from prodcls.members.tensor_ops import TENSORS
from prodcls.taxonomy import Taxonomy, format_path


def route_confidences(prediction: Prediction) -> tf.Tensor:
    """Returns the confidence at each edge on the way to each chosen class, [products, depth]."""
    taxonomy = prediction.taxonomy
    route = tf.gather(np.maximum(taxonomy.route_table, 0), prediction.classes)
    masses = taxonomy.edge_masses(prediction.probabilities, TENSORS)
    return tf.minimum(tf.gather(masses, route, batch_dims=1) * prediction.trust[:, None], 1)


def decode(taxonomy: Taxonomy, classes: tf.Tensor, confidences: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns the outputs for these classes and their `route_confidences`."""
    paths = taxonomy.classes
    last_levels = tf.gather((taxonomy.route_table >= 0).sum(axis=1) - 1, classes)
    outputs = {
        "category": tf.gather(list(map(format_path, paths)), classes),
        "confidence": tf.gather(confidences, last_levels, batch_dims=1),
    }
    for level in range(taxonomy.depth):
        steps = tf.gather([path[level] if level < len(path) else "" for path in paths], classes)
        outputs[f"level_{level + 1}"] = steps
        # Zero below the last step, because JSON has no NaN.
        outputs[f"level_{level + 1}_confidence"] = tf.where(steps != "", confidences[:, level], 0.0)
    if taxonomy.official_ids:
        outputs["category_id"] = tf.gather(
            [taxonomy.official_ids.get(p, "") for p in paths], classes
        )
    return outputs
