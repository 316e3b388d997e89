"""Every weight of each encoder family: its published names, and its place in Model Garden."""

import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from prodcls.modeling.encoding import Encoder
from prodcls.modeling.shapes import BertShape, Shape, XLNetShape


class Weight(NamedTuple):
    """One weight.

    Attributes:
        name, shape: As in the family's TF1 release.
        hub_name: On the hub, without the model's prefix. With `{}` in it, the hub has one weight
            for each layer where the release stacks them.
        attribute, block: Where it is in the encoder, or in its transformer layer of that number.
        flipped: Model Garden has the release's first axis last.
        optional: Pretraining does not make it, so a checkpoint may lack it.
    """

    name: str
    shape: tuple[int, ...]
    hub_name: str
    attribute: str
    block: int | None = None
    flipped: bool = False
    optional: bool = False

    @property
    def is_stacked(self) -> bool:
        return "{}" in self.hub_name

    @property
    def is_transposed_on_hub(self) -> bool:
        return self.name.endswith("kernel") and len(self.shape) == 2

    def variable(self, encoder: Encoder) -> tf.Variable:
        layers = operator.attrgetter("transformer_layers")(encoder)
        owner = encoder if self.block is None else layers[self.block]
        return operator.attrgetter(self.attribute)(owner)

    def get(self, encoder: Encoder) -> np.ndarray:
        value = self.variable(encoder).numpy()
        return (np.moveaxis(value, -1, 0) if self.flipped else value).reshape(self.shape)

    def set(self, encoder: Encoder, value: np.ndarray) -> None:
        variable = self.variable(encoder)
        value = np.moveaxis(value, 0, -1) if self.flipped else value
        variable.assign(value.astype(np.float32).reshape(variable.shape))


def _layer(
    name: str, size: tuple[int, ...], hub_name: str, attribute: str, block: int | None = None
) -> Iterator[Weight]:
    """A dense layer if `size` has two axes, and else a layer normalisation."""
    first, second = ("kernel", "bias") if len(size) == 2 else ("gamma", "beta")
    yield Weight(f"{name}/{first}", size, f"{hub_name}.weight", f"{attribute}.{first}", block)
    yield Weight(f"{name}/{second}", size[-1:], f"{hub_name}.bias", f"{attribute}.{second}", block)


def _bert_weights(shape: BertShape) -> Iterator[Weight]:
    width = shape.hidden_size
    inner = shape.intermediate_size
    for name, rows, attribute in (
        ("word", shape.vocab_size, "_embedding_layer.embeddings"),
        (
            "position",
            shape.max_position_embeddings,
            "_position_embedding_layer._position_embeddings",
        ),
        ("token_type", shape.type_vocab_size, "_type_embedding_layer.embeddings"),
    ):
        hub_name = f"embeddings.{name}_embeddings.weight"
        yield Weight(f"bert/embeddings/{name}_embeddings", (rows, width), hub_name, attribute)
    yield from _layer(
        "bert/embeddings/LayerNorm", (width,), "embeddings.LayerNorm", "_embedding_norm_layer"
    )
    for block in range(shape.num_hidden_layers):
        for name, size, attribute in (
            ("attention/self/query", (width, width), "_attention_layer._query_dense"),
            ("attention/self/key", (width, width), "_attention_layer._key_dense"),
            ("attention/self/value", (width, width), "_attention_layer._value_dense"),
            ("attention/output/dense", (width, width), "_attention_layer._output_dense"),
            ("attention/output/LayerNorm", (width,), "_attention_layer_norm"),
            ("intermediate/dense", (width, inner), "_intermediate_dense"),
            ("output/dense", (inner, width), "_output_dense"),
            ("output/LayerNorm", (width,), "_output_layer_norm"),
        ):
            hub_name = f"encoder.layer.{block}.{name.replace('/', '.')}"
            yield from _layer(
                f"bert/encoder/layer_{block}/{name}", size, hub_name, attribute, block
            )
    yield from _layer("bert/pooler/dense", (width, width), "pooler.dense", "pooler_layer")


def _xlnet_weights(shape: XLNetShape) -> Iterator[Weight]:
    width = shape.d_model
    heads = (shape.n_head, shape.d_head)
    top = "model/transformer"
    yield Weight(
        f"{top}/word_embedding/lookup_table",
        (shape.vocab_size, width),
        "word_embedding.weight",
        "_embedding_layer.embeddings",
    )
    for name, axes, attribute in (
        ("r_w_bias", heads, "_transformer_xl.content_attention_bias"),
        ("r_r_bias", heads, "_transformer_xl.positional_attention_bias"),
        ("r_s_bias", heads, "_transformer_xl.segment_attention_bias"),
        ("seg_embed", (2, *heads), "_segment_embedding"),
    ):
        hub_name = f"layer.{{}}.rel_attn.{name}"
        yield Weight(f"{top}/{name}", (shape.n_layer, *axes), hub_name, attribute)
    projections = {"q": "query", "k": "key", "v": "value", "r": "encoding", "o": "output"}
    for block in range(shape.n_layer):
        for letter, role in projections.items():
            yield Weight(
                f"{top}/layer_{block}/rel_attn/{letter}/kernel",
                (width, *heads),
                f"layer.{block}.rel_attn.{letter}",
                f"_attention_layer._{role}_dense.kernel",
                block,
                flipped=role == "output",
            )
        for name, size, attribute in (
            ("rel_attn/LayerNorm", (width,), "_attention_layer_norm"),
            ("ff/layer_1", (width, shape.d_inner), "_inner_dense"),
            ("ff/layer_2", (shape.d_inner, width), "_output_dense"),
            ("ff/LayerNorm", (width,), "_output_layer_norm"),
        ):
            hub_name = f"layer.{block}.{name}".replace("/", ".").replace("LayerNorm", "layer_norm")
            yield from _layer(f"{top}/layer_{block}/{name}", size, hub_name, attribute, block)
    summary = "model/sequnece_summary/summary"  # The release's own spelling.
    for weight in _layer(summary, (width, width), "sequence_summary.summary", "pooler_layer"):
        yield weight._replace(optional=True)


def list_weights(shape: Shape) -> Iterator[Weight]:
    return _bert_weights(shape) if isinstance(shape, BertShape) else _xlnet_weights(shape)
