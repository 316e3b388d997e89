"""A model's answers inside a SavedModel."""

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.learned import Learned
from prodcls.members.tensor_ops import TENSORS
from prodcls.runs.answers import KEPT_CHARACTERS, Answer


def _hashed(texts: tf.Tensor) -> tf.Tensor:
    """An export holds no product's text."""
    return tf.strings.to_hash_bucket_fast(texts, 2**62)


class AnswersGraph(tf.Module):
    """Corrects predictions as `Predictor` does. It has no ids, so it knows products by text."""

    def __init__(self, answers: Sequence[Answer], learned: Learned) -> None:
        super().__init__()
        paths = {answer.text: answer.path for answer in answers}
        classes = learned.taxonomy.class_numbers(paths.values())
        initializer = tf.lookup.KeyValueTensorInitializer(
            _hashed(list(paths)), classes.astype("int64")
        )
        self._classes = tf.lookup.StaticHashTable(initializer, -1)
        self._examples = tf.Variable(learned.examples, trainable=False)
        self._coefficients = tf.Variable(learned.coefficients, trainable=False)
        self._learned = dataclasses.replace(
            learned, examples=self._examples, coefficients=self._coefficients
        )
        self.taxonomy = learned.taxonomy

    def __call__(
        self, texts: Sequence[tf.Tensor], base: Prediction, features: tf.Tensor
    ) -> Prediction:
        """Takes the names, descriptions and extra texts, and what the members said of them."""
        kept = [tf.strings.substr(text, 0, KEPT_CHARACTERS, unit="UTF8_CHAR") for text in texts]
        answered = tf.cast(self._classes.lookup(_hashed(tf.strings.join(kept, "\n"))), tf.int32)
        return self._learned.apply(base, features, answered, TENSORS)
