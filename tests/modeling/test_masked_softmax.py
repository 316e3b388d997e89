import math

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from prodcls.config import Settings
from prodcls.modeling.heads import Heads
from prodcls.modeling.masked_softmax import DynamicMaskedSoftmax
from prodcls.taxonomy import Taxonomy

S = math.exp(-8)


@pytest.mark.parametrize("logits", [[1.0, 2.0, 3.0], [-9.0, -7.0, 0.0]])
def test_equation_2_by_hand(logits):
    terms = np.array([math.exp(logits[0]) + S, math.exp(logits[1]) + S, S])
    result = DynamicMaskedSoftmax([0, 0, 1])(tf.constant([logits]), tf.constant([0]))
    np.testing.assert_allclose(np.exp(result), [terms / terms.sum()], rtol=1e-5)


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_it_stays_finite(policy):
    tf_keras.mixed_precision.set_global_policy(policy)
    try:
        layer = DynamicMaskedSoftmax([0, 0, 1])
        dtype = tf_keras.mixed_precision.global_policy().compute_dtype
        logits = tf.constant([[1e4, -1e4, 1e4], [-1e4, -1e4, 1e4]], dtype)
        with tf.GradientTape() as tape:
            tape.watch(logits)
            result = layer(logits, tf.constant([0, 0]))
            loss = -result[:, 1]
    finally:
        tf_keras.mixed_precision.set_global_policy("float32")
    assert np.isfinite(result).all()
    assert np.isfinite(tf.cast(tape.gradient(loss, logits), tf.float32)).all()
    np.testing.assert_allclose(np.exp(result), [[1, 0, 0], [1 / 3] * 3], atol=1e-6)
    np.testing.assert_allclose(layer.given_each_parent(logits), [[1, 0, 1], [0.5, 0.5, 1]])


def test_the_layer_is_rebuilt_from_its_config():
    layer = DynamicMaskedSoftmax([0, 1, 1], smoothing=0.5)
    rebuilt = DynamicMaskedSoftmax.from_config(layer.get_config())
    np.testing.assert_allclose(
        np.exp(rebuilt(tf.zeros([1, 3]), [1])), np.array([[1, 3, 3]]) / 7, 1e-6
    )


@pytest.mark.parametrize(("mask", "rivals"), [(True, 2), (False, 3)])
def test_training_masks_by_the_true_parent(mask, rivals):
    taxonomy = Taxonomy([("A", "x"), ("A", "y"), ("B", "z"), ("C",)])
    heads = Heads(taxonomy, Settings(mask=mask, smoothing=0))
    losses = heads.level_losses(tf.zeros([2, 4]), tf.constant([0, 3]))
    np.testing.assert_allclose(losses, np.log([[3, rivals], [3, 1]]), atol=1e-6)
