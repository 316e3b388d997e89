"""BERT's forward pass in LiteRT, with int8 matrix products."""

import contextlib
import math
import os
import queue
from collections.abc import Iterator

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from prodcls.modeling.bert import BertEncoder
from prodcls.modeling.encoding import Tokens
from prodcls.modeling.litert_graph import Graph
from prodcls.modeling.shapes import BertShape
from prodcls.modeling.weight_tables import list_weights

_STANDARD_ERROR = 2


@contextlib.contextmanager
def _without_native_logs() -> Iterator[None]:
    """LiteRT announces its first interpreter, and has no setting against it."""
    kept = os.dup(_STANDARD_ERROR)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
    try:
        yield
    finally:
        os.dup2(kept, _STANDARD_ERROR)
        os.close(kept)


def _build(shape: BertShape, weights: dict[str, np.ndarray]) -> bytes:
    """From one product's summed embeddings, [tokens, width], to every layer's output."""
    width = shape.hidden_size
    heads = shape.num_attention_heads
    graph = Graph(width)
    apply = graph.apply
    last_axis = np.array([1], np.int32)
    swap = np.array([1, 0, 2], np.int32)

    def dense(x: int, name: str, scale: float = 1) -> int:
        return graph.dense(x, weights[f"{name}/kernel"] * scale, weights[f"{name}/bias"] * scale)

    def normalise(x: int, name: str) -> int:
        centred = apply("Sub", x, apply("Mean", x, last_axis, keepDims=True))
        variance = apply("Mean", apply("Mul", centred, centred), last_axis, keepDims=True)
        padded = apply("Add", variance, np.array([shape.layer_norm_eps], np.float32))
        unit = apply("Mul", centred, apply("Rsqrt", padded))
        gamma, beta = (weights[f"{name}/LayerNorm/{part}"] for part in ("gamma", "beta"))
        return apply("Add", apply("Mul", unit, gamma), beta)

    def by_head(x: int) -> int:
        split = apply("Reshape", x, np.array([-1, heads, width // heads], np.int32))
        return apply("Transpose", split, swap)

    hidden = normalise(graph.input, "embeddings")
    outputs = []
    for layer in (f"encoder/layer_{number}" for number in range(shape.num_hidden_layers)):
        attention = f"{layer}/attention"
        queries = by_head(dense(hidden, f"{attention}/self/query", math.sqrt(heads / width)))
        keys = by_head(dense(hidden, f"{attention}/self/key"))
        values = by_head(dense(hidden, f"{attention}/self/value"))
        shares = apply("Softmax", apply("BatchMatMul", queries, keys, adjY=True), beta=1.0)
        context = apply("Transpose", apply("BatchMatMul", shares, values, adjY=False), swap)
        context = apply("Reshape", context, np.array([-1, width], np.int32))
        update = dense(context, f"{attention}/output/dense")
        hidden = normalise(apply("Add", hidden, update), f"{attention}/output")
        inner = dense(hidden, f"{layer}/intermediate/dense")
        if shape.hidden_act == "relu":
            inner = apply("Relu", inner)
        else:
            inner = apply("Gelu", inner, approximate=shape.hidden_act != "gelu")
        update = dense(inner, f"{layer}/output/dense")
        hidden = normalise(apply("Add", hidden, update), f"{layer}/output")
        outputs.append(hidden)
    return graph.serialise(outputs)


class Int8Bert:
    """Takes one product at a time, so no padding is computed and no neighbour has any effect.

    Several threads may call it at once. Each then gets an interpreter of its own.
    """

    def __init__(self, encoder: BertEncoder) -> None:
        weights = {
            w.name.removeprefix("bert/"): w.get(encoder) for w in list_weights(encoder.shape)
        }
        self._words, self._types, self._positions = (
            weights[f"embeddings/{kind}_embeddings"] for kind in ("word", "token_type", "position")
        )
        self._model = _build(encoder.shape, weights)
        self._shape = encoder.shape
        self._idle: queue.SimpleQueue[Interpreter] = queue.SimpleQueue()
        with _without_native_logs(), self._interpreter() as first:
            first.allocate_tensors()

    @contextlib.contextmanager
    def _interpreter(self) -> Iterator[Interpreter]:
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = Interpreter(model_content=self._model, num_threads=1)
        yield interpreter
        self._idle.put(interpreter)

    def __call__(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Each layer's [CLS], [layers, batch, width], and the last layer, zero at padding."""
        (batch, longest) = tokens.mask.shape
        width = self._shape.hidden_size
        class_tokens = np.empty((self._shape.num_hidden_layers, batch, width), np.float32)
        sequence = np.zeros((batch, longest, width), np.float32)
        types = self._types[tokens.type_ids % len(self._types)]
        embedded = self._words[tokens.word_ids] + types + self._positions[:longest]
        with self._interpreter() as interpreter:
            entry = interpreter.get_input_details()[0]["index"]
            exits = [output["index"] for output in interpreter.get_output_details()]
            for row, length in enumerate(tokens.mask.sum(axis=1)):
                interpreter.resize_tensor_input(entry, [length, width])
                interpreter.allocate_tensors()
                interpreter.set_tensor(entry, embedded[row, :length])
                interpreter.invoke()
                layers = [interpreter.get_tensor(output) for output in exits]
                class_tokens[:, row] = [layer[0] for layer in layers]
                sequence[row, :length] = layers[-1]
        return class_tokens, sequence
