"""Turns texts and products into vectors, with an encoder that is never trained."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from prodcls.arrays import Array
from prodcls.config import Settings
from prodcls.members.sketch import sketch
from prodcls.pretrained.backbone import MASKED_SCORE, Backbone, Mode, Tokens, compiled
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.precision import full_float32
from prodcls.pretrained.sentence import SentenceSettings
from prodcls.pretrained.tokenizer import Tokenizer, text_tensors

VIEW_COUNT = 3
# Text this far past the token limit is never read.
_CHARACTERS_PER_TOKEN = 20


class Embedded(NamedTuple):
    """Products as vectors.

    Attributes:
        views: [products, 3, width]: the name, which is free of a shop's sales text; the name with
            the description; and the extra text. Each is of unit length, or zero with no text.
        sketches: [products, width], of their letters.
        familiarity: [products], of the second view.
    """

    views: Array
    sketches: Array
    familiarity: Array


class Embedder:
    """Runs a sentence encoder with its own pooling and prefix.

    Args:
        dtype: Of the matrix products; None for an int8 backbone, which runs eagerly.
    """

    def __init__(
        self,
        pretrained: Pretrained,
        sentence: SentenceSettings,
        backbone: Backbone,
        settings: Settings,
        dtype: tf.DType | None = tf.float32,
    ) -> None:
        self.pretrained = pretrained
        self.sentence = sentence
        self.backbone = backbone
        self.tokenizer = Tokenizer(pretrained, "name", settings.max_length)
        self._settings = settings
        self._mode = Mode(dtype=dtype or tf.float32)
        self._is_int8 = dtype is None
        self._pool = compiled(lambda tokens: self.pool(tokens)) if dtype else self.pool

    def pool(self, tokens: Tokens) -> tf.Tensor:
        """Returns a unit vector for each text, [batch, width]."""
        encoded = self.backbone.encode(tokens, self._mode)
        if self.sentence.pooling == "cls":
            pooled = encoded.class_tokens[-1]
        elif self.sentence.pooling == "max":
            padding = tf.cast(1 - tokens.mask, tf.float32)[..., None] * MASKED_SCORE
            pooled = tf.reduce_max(encoded.sequence + padding, axis=1)
        else:
            pooled = tf.reduce_sum(encoded.sequence, axis=1)
        return tf.math.l2_normalize(pooled, axis=1)

    def embed_texts(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns each text's vector and familiarity."""
        places, distinct = pd.factorize(np.array(texts, object))
        frame = pd.DataFrame({"name": self.sentence.prefix + distinct, "description": " "})
        tokens = self.tokenizer(frame.assign(extra=""))
        with full_float32():
            vectors = tokens.map_batches(self._pool, is_single_threaded=self._is_int8)
        vectors[distinct == ""] = 0
        return vectors[places], tokens.familiarity[places]

    def __call__(self, products: pd.DataFrame) -> Embedded:
        """Embeds a frame of `name`, `description` and `extra`."""
        columns = text_tensors(products)
        texts = [text.decode() for text in self._view_texts(*columns).numpy()]
        return self._by_product(*self.embed_texts(texts), columns)

    def in_graph(self, *columns: tf.Tensor) -> Embedded:
        """Embeds three string tensors, inside a graph."""
        texts = self._view_texts(*columns)
        empty = tf.zeros_like(texts)
        tokens, familiarity = self.tokenizer.batch(self.sentence.prefix + texts, empty + " ", empty)
        vectors = tf.where(texts[:, None] != "", self.pool(tokens), 0.0)
        return self._by_product(vectors, familiarity, columns)

    def _view_texts(
        self, names: tf.Tensor, descriptions: tf.Tensor, extras: tf.Tensor
    ) -> tf.Tensor:
        """[products * views], from as much of each product as --input_mode allows."""
        if self._settings.input_mode == "name":
            descriptions = tf.zeros_like(names)
        elif self._settings.input_mode == "description":
            names = tf.where(descriptions == "", names, tf.zeros_like(names))
        whole = tf.strings.strip(names + " " + descriptions)
        views = tf.stack([tf.where(names == "", whole, names), whole, extras], axis=1)
        limit = self._settings.max_length * _CHARACTERS_PER_TOKEN
        return tf.strings.substr(tf.reshape(views, [-1]), 0, limit, unit="UTF8_CHAR")

    def _by_product(
        self, vectors: Array, familiarity: Array, columns: Sequence[tf.Tensor]
    ) -> Embedded:
        views = tf.reshape(vectors, [-1, VIEW_COUNT, self.pretrained.config.width])
        names, descriptions, extras = columns
        if self._settings.input_mode == "description":
            names = tf.where(descriptions == "", names, descriptions)
        sketches = sketch(names, descriptions, extras)
        return Embedded(views, sketches, tf.convert_to_tensor(familiarity[1::VIEW_COUNT]))
