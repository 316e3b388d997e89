"""One of the paper's models, whole: encoder, representation and masked-softmax heads."""

import numpy as np
import tensorflow as tf

from prodcls.config import Settings
from prodcls.modeling.heads import Heads
from prodcls.modeling.parts import Parts
from prodcls.modeling.representations import Representation
from prodcls.pretrained.backbone import Backbone, Mode, Tokens, compiled
from prodcls.pretrained.precision import float32_layers, full_float32
from prodcls.pretrained.tokenizer import TokenRows
from prodcls.taxonomy import Taxonomy


class Network:
    """Tokens -> encoder -> representation -> a probability for each edge of the taxonomy.

    Example:
        network = Network("hidden_5", load_backbone(pretrained), taxonomy, Settings())
        network.predict(Tokenizer(pretrained, "pair", 200)(products))  # [products, edges]
    """

    def __init__(
        self, member: str, backbone: Backbone, taxonomy: Taxonomy, settings: Settings
    ) -> None:
        self.backbone = backbone
        self.taxonomy = taxonomy
        self._parts = Parts.of(member)
        with float32_layers():
            self.representation = Representation(self._parts, backbone.config.width, settings.seed)
            self.heads = Heads(taxonomy, settings)
            self(Tokens(*[tf.ones([1, 1], tf.int32)] * 3))  # Keras makes weights at the first call.
        self._conditionals = compiled(self.__call__)

    @property
    def head_variables(self) -> list[tf.Variable]:
        """The weights above the encoder."""
        return self.representation.weights + self.heads.weights

    def represent(self, tokens: Tokens, mode: Mode) -> tf.Tensor:
        """Returns the vector that the heads read, [batch, width]."""
        encoded = self.backbone.encode(tokens, mode, self._parts.reads_every_token)
        return self.representation(encoded, tokens.mask)

    def __call__(self, tokens: Tokens) -> tf.Tensor:
        """Returns each edge's probability given its parent, [batch, edges]."""
        return self.heads(self.represent(tokens, Mode()))

    def vectors(
        self, tokens: TokenRows, rows: np.ndarray | None = None, dtype: tf.DType = tf.float32
    ) -> np.ndarray:
        """Works like `represent`, for any number of products."""
        mode = Mode(dtype=dtype)
        return tokens.map_batches(compiled(lambda batch: self.represent(batch, mode)), rows)

    def predict(self, tokens: TokenRows) -> np.ndarray:
        """Works like a call, for any number of products, and in full float32 on a GPU too."""
        with full_float32():
            return tokens.map_batches(self._conditionals)
