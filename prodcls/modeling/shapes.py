"""Each encoder family's configuration, as the hub and the original TF1 releases write it."""

import dataclasses
from typing import Any, ClassVar

_ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")


@dataclasses.dataclass(frozen=True)
class BertShape:
    """The fields of BERT's configuration that decide its computation."""

    model_type: ClassVar = "bert"
    vocabulary_file: ClassVar = "vocab.txt"
    # All but the first are BERT's own under another name.
    tokenizer_classes: ClassVar = tuple(
        f"{name}Tokenizer" for name in ("Bert", "DistilBert", "Electra", "MobileBert")
    )
    supported: ClassVar = {"position_embedding_type": ("absolute",), "hidden_act": _ACTIVATIONS}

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
    def parameter_count(self) -> int:
        """Close enough to plan disk space."""
        embeddings = self.vocab_size + self.max_position_embeddings
        layer = 4 * self.hidden_size + 2 * self.intermediate_size
        return self.hidden_size * (embeddings + self.hidden_size + layer * self.num_hidden_layers)

    @staticmethod
    def hub_config(tf1_config: dict[str, Any]) -> dict[str, Any]:
        return tf1_config

    def tf1_config(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


@dataclasses.dataclass(frozen=True)
class XLNetShape:
    """The same for XLNet."""

    model_type: ClassVar = "xlnet"
    vocabulary_file: ClassVar = "spiece.model"
    tokenizer_classes: ClassVar = ("XLNetTokenizer",)
    supported: ClassVar = {
        "attn_type": ("bi", "uni"),
        "bi_data": (False,),
        "clamp_len": (-1,),
        "same_length": (False,),
        "ff_activation": _ACTIVATIONS,
    }

    vocab_size: int
    d_model: int
    n_layer: int
    n_head: int
    d_inner: int
    ff_activation: str = "gelu"
    layer_norm_eps: float = 1e-12
    attn_type: str = "bi"

    @property
    def hidden_size(self) -> int:
        return self.d_model

    @property
    def num_hidden_layers(self) -> int:
        return self.n_layer

    @property
    def d_head(self) -> int:
        return self.d_model // self.n_head

    @property
    def parameter_count(self) -> int:
        layer = 5 * self.d_model + 2 * self.d_inner
        return self.d_model * (self.vocab_size + self.d_model + layer * self.n_layer)

    @staticmethod
    def hub_config(tf1_config: dict[str, Any]) -> dict[str, Any]:
        # The original's `gelu` is the tanh approximation, and the hub's is the exact one.
        is_tanh = tf1_config.get("ff_activation") == "gelu" and not tf1_config.get("exact_gelu")
        activation = {"ff_activation": "gelu_new"} if is_tanh else {}
        return {"vocab_size": tf1_config.get("n_token"), **tf1_config, **activation}

    def tf1_config(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {
            "n_token": self.vocab_size,
            "d_head": self.d_head,
            "untie_r": True,
            "ff_activation": "relu" if self.ff_activation == "relu" else "gelu",
            "exact_gelu": self.ff_activation == "gelu",
        }


Shape = BertShape | XLNetShape
FAMILIES: dict[str, type[Shape]] = {shape.model_type: shape for shape in (BertShape, XLNetShape)}
