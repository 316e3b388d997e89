"""The member that is an encoder, a representation and masked-softmax heads."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import safetensors.numpy
import tensorflow as tf
import tf_keras

from prodcls.config import REPRESENTATIONS, Settings
from prodcls.ensemble.probabilities import Probabilities
from prodcls.errors import UserError
from prodcls.modeling import weights
from prodcls.modeling.encoding import Mode, Tokens
from prodcls.modeling.heads import Heads
from prodcls.modeling.precision import full_float32
from prodcls.modeling.pretrained import Pretrained, open_encoder
from prodcls.modeling.representations import Representation
from prodcls.modeling.tokenizer import Tokenizer, TokenRows
from prodcls.runs import atomic
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy

TOKENS_SPEC = Tokens(*[tf.TensorSpec([None, None], tf.int32)] * 3)
_PREDICTION_BATCH = 32


@contextlib.contextmanager
def _float32_layers() -> Iterator[None]:
    """Builds layers in float32, whatever Keras policy the calling program has set."""
    policy = tf_keras.mixed_precision.global_policy()
    if policy.name == "float32":
        yield
        return
    tf_keras.mixed_precision.set_global_policy("float32")
    try:
        yield
    finally:
        tf_keras.mixed_precision.set_global_policy(policy)


class EncoderMember:
    """Built from a pretrained encoder, with new heads."""

    def __init__(
        self, name: str, pretrained: Pretrained, taxonomy: Taxonomy, settings: Settings
    ) -> None:
        pretrained.check_suits([name])
        self.taxonomy = taxonomy
        self._spec = REPRESENTATIONS[name]
        self._pretrained = pretrained
        self.tokenizer = Tokenizer(pretrained, settings.input_mode, settings.max_length)
        with _float32_layers():
            self.encoder = weights.load_encoder(pretrained)
            width = pretrained.shape.hidden_size
            self.representation = Representation(self._spec, width, settings.seed)
            self.heads = Heads(taxonomy, settings)
            self.heads(self.represent(Tokens(*[tf.ones([1, 1], tf.int32)] * 3), Mode()))
        compile_graph = tf.function(input_signature=[TOKENS_SPEC], autograph=False)
        self._vectors = compile_graph(lambda tokens: self.represent(tokens, Mode()))
        self._conditionals = compile_graph(lambda tokens: self.heads(self._vectors(tokens)))

    @property
    def head_variables(self) -> list[tf.Variable]:
        return self.representation.weights + self.heads.weights

    def represent(self, tokens: Tokens, mode: Mode) -> tf.Tensor:
        encoded = self.encoder.encode(tokens, mode, self._spec.reads_every_token)
        return self.representation(encoded, tokens.mask)

    def vectors(self, tokens: TokenRows, rows: np.ndarray) -> np.ndarray:
        return _in_batches(self._vectors, tokens, rows)

    def predict_tokens(self, tokens: TokenRows) -> Probabilities:
        rows = np.arange(len(tokens.lengths))
        with full_float32():
            conditionals = _in_batches(self._conditionals, tokens, rows)
        return Probabilities(conditionals, tokens.familiarity)

    def predict(self, products: pd.DataFrame) -> Probabilities:
        return self.predict_tokens(self.tokenizer(products))

    def save(self, folder: MemberDir) -> None:
        weights.save_encoder(self.encoder, self._pretrained, folder.encoder)
        tensors = {str(i): variable.numpy() for i, variable in enumerate(self.head_variables)}
        atomic.write_bytes(folder.heads, safetensors.numpy.save(tensors))

    @classmethod
    def load(
        cls, name: str, folder: MemberDir, taxonomy: Taxonomy, settings: Settings
    ) -> "EncoderMember":
        member = cls(name, open_encoder(folder.encoder), taxonomy, settings)
        try:
            tensors = safetensors.numpy.load_file(folder.heads)
            for number, variable in enumerate(member.head_variables):
                variable.assign(tensors[str(number)])
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{folder.heads} is damaged, or belongs to another model.") from error
        return member


def batches_by_length(lengths: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(lengths, kind="stable")
    return np.split(order, range(_PREDICTION_BATCH, len(order), _PREDICTION_BATCH))


def _in_batches(
    compute: Callable[[Tokens], tf.Tensor], tokens: TokenRows, rows: np.ndarray
) -> np.ndarray:
    """Computes for products of like length together, and answers in the order of `rows`."""
    results = np.empty((0, 0), np.float32)
    for batch in batches_by_length(tokens.lengths[rows]):
        values = compute(tokens.pad(rows[batch])).numpy()
        if len(results) == 0:
            results = np.empty((len(rows), values.shape[1]), np.float32)
        results[batch] = values
    return results
