"""An encoder member whose BERT runs in int8, on every core."""

import numpy as np
import pandas as pd
import tensorflow as tf

from prodcls.ensemble.probabilities import Member, Probabilities
from prodcls.modeling.bert import BertEncoder
from prodcls.modeling.encoder_member import EncoderMember, batches_by_length
from prodcls.modeling.encoding import Encoded
from prodcls.modeling.int8_bert import Int8Bert
from prodcls.modeling.threads import map_on_cores


class Int8Member:
    """The layers above the encoder stay in TensorFlow, in float32."""

    def __init__(self, member: EncoderMember, encoder: BertEncoder) -> None:
        self._member = member
        self._bert = Int8Bert(encoder)

        def score(class_tokens: tf.Tensor, sequence: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
            encoded = Encoded(tf.unstack(class_tokens), encoder.pool(class_tokens[-1]), sequence)
            return member.heads(member.representation(encoded, mask))

        layers = encoder.shape.num_hidden_layers
        width = encoder.shape.hidden_size
        self._score = tf.function(score, autograph=False).get_concrete_function(
            tf.TensorSpec([layers, None, width]),
            tf.TensorSpec([None, None, width]),
            tf.TensorSpec([None, None], tf.int32),
        )

    def predict(self, products: pd.DataFrame) -> Probabilities:
        tokens = self._member.tokenizer(products)
        conditionals = np.empty((len(products), self._member.taxonomy.edge_count), np.float32)

        def score(rows: np.ndarray) -> np.ndarray:
            batch = tokens.pad(rows)
            return self._score(*map(tf.constant, (*self._bert(batch), batch.mask))).numpy()

        batches = batches_by_length(tokens.lengths)
        for rows, scores in zip(batches, map_on_cores(score, batches), strict=True):
            conditionals[rows] = scores
        return Probabilities(conditionals, tokens.familiarity)


def accelerated(member: Member) -> Member:
    """In int8 if it is a BERT, unless there is a GPU to run it on."""
    is_on_cpu = not tf.config.get_visible_devices("GPU")
    if is_on_cpu and isinstance(member, EncoderMember) and isinstance(member.encoder, BertEncoder):
        return Int8Member(member, member.encoder)
    return member
