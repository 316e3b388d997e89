"""BERT and its descendants in LiteRT, with int8 matrix products."""

import contextlib
import io
import queue
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from typing_extensions import override

from prodcls.native_logs import without_native_logs
from prodcls.pretrained.backbone import Backbone, Encoded, Mode, Packing, Tokens
from prodcls.pretrained.bert.backbone import BertBackbone, sum_embeddings
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.weights import read_weights

_TABLES = [f"bert/embeddings/{kind}_embeddings" for kind in ("word", "token_type", "position")]


class _OneProduct(Packing):
    """The packing of a single product, which has no padding and so needs no gathering."""

    def __init__(self, heads: int, width: int) -> None:
        self._heads = heads
        self._width = width
        self.score_bias = 0.0

    @override
    def length(self, x: tf.Tensor) -> tf.Tensor:
        return tf.shape(x)[0]

    @override
    def split(self, x: tf.Tensor) -> tf.Tensor:
        return tf.transpose(tf.reshape(x, [-1, self._heads, self._width // self._heads]), [1, 0, 2])

    @override
    def join(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.transpose(x, [1, 0, 2]), [-1, self._width])

    @override
    def first(self, x: tf.Tensor) -> tf.Tensor:
        return x[:1]

    @override
    def padded(self, x: tf.Tensor) -> tf.Tensor:
        return x


class _Convertible(BertBackbone):
    @override
    def _normalise(self, x: tf.Tensor, name: str) -> tf.Tensor:
        # This changes no value. It stops the converter from folding gamma into the next kernel,
        # which doubles the error: gamma damps the outliers that would set each token's scale.
        return tf.maximum(super()._normalise(x, name), np.finfo(np.float32).min)

    @override
    def _activate(self, x: tf.Tensor) -> tf.Tensor:
        # LiteRT has no erf, and knows the exact GELU only in the form of `tf.nn.gelu`.
        return tf.nn.gelu(x) if self.config.hidden_act == "gelu" else super()._activate(x)


class Int8Bert(Backbone):
    """Runs a model from `convert`, eagerly. Several threads may call it at once.

    It takes one product at a time, so that no neighbour affects a product's quantisation.
    The embeddings stay float32.
    """

    def __init__(self, pretrained: Pretrained, model: bytes) -> None:
        super().__init__(pretrained.config, {})
        self._tables = {weight.name: value for weight, value in read_weights(pretrained, _TABLES)}
        self._model = model
        self._idle: queue.SimpleQueue[Interpreter] = queue.SimpleQueue()
        with without_native_logs(), self._interpreter() as first:
            first.allocate_tensors()

    @staticmethod
    def convert(backbone: Backbone) -> bytes:
        """Returns a LiteRT model, from one product's summed embeddings to the encoder's outputs."""
        config = backbone.config
        # The converter would copy constants many times over, which takes over twice the memory.
        weights = {k: tf.Variable(v) for k, v in backbone.variables.items() if k not in _TABLES}
        packing = _OneProduct(config.num_attention_heads, config.hidden_size)
        # The family's own pass, with the two changes that the converter needs.
        convertible = type("Convertible", (_Convertible, type(backbone)), {})

        @tf.function(input_signature=[tf.TensorSpec([None, config.hidden_size])], autograph=False)
        def encode(embedded: tf.Tensor) -> tf.Tensor:
            encoded = convertible(config, weights).encode_embedded(embedded, packing, Mode(), True)
            return tf.concat([*encoded.class_tokens, encoded.pooled, encoded.sequence], axis=0)

        owner = tf.Module()
        owner.weights = list(weights.values())
        owner.encode = encode
        graph = encode.get_concrete_function()
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], owner)
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        with without_native_logs(), contextlib.redirect_stderr(io.StringIO()):
            return converter.convert()

    @contextlib.contextmanager
    def _interpreter(self) -> Iterator[Interpreter]:
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = Interpreter(model_content=self._model, num_threads=1)
        yield interpreter
        self._idle.put(interpreter)

    @override
    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        word_ids, type_ids, mask = map(np.asarray, tokens)
        batch, longest = mask.shape
        embedded = sum_embeddings(
            self.config,
            lambda table, ids: self._tables[table][ids],
            word_ids,
            type_ids,
            np.arange(longest),
        )
        layers = self.config.layer_count
        # Each layer's [CLS], then the pooler, then the last layer's tokens.
        outputs = np.zeros((batch, layers + 1 + longest, self.config.width), np.float32)
        with self._interpreter() as interpreter:
            source = interpreter.get_input_details()[0]["index"]
            result = interpreter.get_output_details()[0]["index"]
            for row, length in enumerate(mask.sum(axis=1)):
                interpreter.resize_tensor_input(source, [length, self.config.width])
                interpreter.allocate_tensors()
                interpreter.set_tensor(source, embedded[row, :length])
                interpreter.invoke()
                outputs[row, : layers + 1 + length] = interpreter.get_tensor(result)
        class_tokens = [tf.constant(outputs[:, layer]) for layer in range(layers)]
        pooled = tf.constant(outputs[:, layers])
        return Encoded(class_tokens, pooled, tf.constant(outputs[:, layers + 1 :]))
