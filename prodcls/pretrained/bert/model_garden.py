"""The adapter to Model Garden's BERT. No other file knows that encoder's private attributes."""

import tensorflow as tf
from official.nlp.modeling.networks import BertEncoderV2

from prodcls.pretrained.backbone import ACTIVATIONS, in_order_of, named_variables
from prodcls.pretrained.bert.config import BertConfig


def create_encoder(config: BertConfig) -> BertEncoderV2:
    """Builds Model Garden's encoder, with all weights zero."""
    encoder = BertEncoderV2(
        vocab_size=config.vocab_size,
        hidden_size=config.hidden_size,
        num_layers=config.num_hidden_layers,
        num_attention_heads=config.num_attention_heads,
        max_sequence_length=config.max_position_embeddings,
        type_vocab_size=config.type_vocab_size,
        inner_dim=config.intermediate_size,
        inner_activation=lambda x: ACTIVATIONS[config.hidden_act](x),
        initializer="zeros",
        dtype="float32",
    )
    # Symbolic, since a real look-up would make every later read copy the embedding table.
    encoder(encoder.inputs)
    return encoder


def variables_of(encoder: BertEncoderV2) -> dict[str, tf.Variable]:
    """Returns the encoder's variables under their names in `converter.py`."""
    layers = {"bert/embeddings/LayerNorm": encoder._embedding_norm_layer}
    for number, block in enumerate(encoder.transformer_layers):
        attention = block._attention_layer
        parts = {
            "attention/self/query": attention._query_dense,
            "attention/self/key": attention._key_dense,
            "attention/self/value": attention._value_dense,
            "attention/output/dense": attention._output_dense,
            "attention/output/LayerNorm": block._attention_layer_norm,
            "intermediate/dense": block._intermediate_dense,
            "output/dense": block._output_dense,
            "output/LayerNorm": block._output_layer_norm,
        }
        layers |= {f"bert/encoder/layer_{number}/{name}": part for name, part in parts.items()}
    layers["bert/pooler/dense"] = encoder.pooler_layer
    tables = {
        "bert/embeddings/word_embeddings": encoder._embedding_layer.embeddings,
        "bert/embeddings/position_embeddings": encoder._position_embedding_layer.weights[0],
        "bert/embeddings/token_type_embeddings": encoder._type_embedding_layer.embeddings,
    }
    return in_order_of(encoder.weights, tables | named_variables(layers))


def create_variables(config: BertConfig) -> dict[str, tf.Variable]:
    """Returns the variables of a new encoder, for `BertBackbone` to train."""
    return variables_of(create_encoder(config))
