"""The adapter to Model Garden's XLNet. No other file knows that encoder's private attributes."""

import tensorflow as tf
from official.nlp.modeling.networks import XLNetBase

from prodcls.pretrained.backbone import ACTIVATIONS, in_order_of, named_variables
from prodcls.pretrained.xlnet.config import XLNetConfig
from prodcls.pretrained.xlnet.converter import SUMMARY, TRANSFORMER


def create_encoder(config: XLNetConfig) -> XLNetBase:
    """Builds Model Garden's encoder, with all weights zero."""
    encoder = XLNetBase(
        vocab_size=config.vocab_size,
        num_layers=config.n_layer,
        hidden_size=config.d_model,
        num_attention_heads=config.n_head,
        head_size=config.d_head,
        inner_size=config.d_inner,
        dropout_rate=0.0,
        attention_dropout_rate=0.0,
        attention_type=config.attn_type,
        bi_data=False,
        initializer="zeros",
        tie_attention_biases=False,
        inner_activation=lambda x: ACTIVATIONS[config.ff_activation](x),
        dtype="float32",
    )
    # The segment embedding is made only by a call that has segment ids.
    encoder(*[tf.ones([1, 1], tf.int32)] * 3)
    return encoder


def variables_of(encoder: XLNetBase) -> dict[str, tf.Variable]:
    """Returns the encoder's variables under their names in `converter.py`."""
    transformer = encoder._transformer_xl
    variables = {
        "word_embedding/lookup_table": encoder._embedding_layer.embeddings,
        "r_w_bias": transformer.content_attention_bias,
        "r_r_bias": transformer.positional_attention_bias,
        "r_s_bias": transformer.segment_attention_bias,
        "seg_embed": encoder._segment_embedding,
    }
    for number, block in enumerate(transformer.transformer_xl_layers):
        attention = block._attention_layer
        layers = {
            "rel_attn/q": attention._query_dense,
            "rel_attn/k": attention._key_dense,
            "rel_attn/v": attention._value_dense,
            "rel_attn/r": attention._encoding_dense,
            "rel_attn/o": attention._output_dense,
            "rel_attn/LayerNorm": block._attention_layer_norm,
            "ff/layer_1": block._inner_dense,
            "ff/layer_2": block._output_dense,
            "ff/LayerNorm": block._output_layer_norm,
        }
        variables |= {f"layer_{number}/{k}": v for k, v in named_variables(layers).items()}
    return in_order_of(encoder.weights, {f"{TRANSFORMER}/{k}": v for k, v in variables.items()})


def create_variables(config: XLNetConfig) -> dict[str, tf.Variable]:
    """Returns the variables of a new encoder and of its summary layer, to train."""
    summary = {
        f"{SUMMARY}/kernel": tf.Variable(tf.zeros([config.d_model, config.d_model])),
        f"{SUMMARY}/bias": tf.Variable(tf.zeros([config.d_model])),
    }
    return variables_of(create_encoder(config)) | summary
