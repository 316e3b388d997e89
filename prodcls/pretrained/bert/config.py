"""BERT's configuration."""

import dataclasses
from typing import ClassVar

from typing_extensions import override

from prodcls.pretrained.config import ACTIVATION_NAMES, EncoderConfig


@dataclasses.dataclass(frozen=True)
class BertConfig(EncoderConfig):
    """The keys of BERT's configuration that decide its computation."""

    model_type: ClassVar[str] = "bert"
    supported: ClassVar = {"position_embedding_type": ("absolute",), "hidden_act": ACTIVATION_NAMES}
    hub_prefix: ClassVar[str] = "bert"
    first_position: ClassVar[int] = 0  # The row of the position table for the first token.

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12

    @property
    @override
    def width(self) -> int:
        return self.hidden_size

    @property
    @override
    def layer_count(self) -> int:
        return self.num_hidden_layers

    @property
    @override
    def max_tokens(self) -> int:
        return self.max_position_embeddings - self.first_position
