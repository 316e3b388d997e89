"""XLNet's configuration."""

import dataclasses
from typing import Any, ClassVar

from typing_extensions import override

from prodcls.pretrained.config import ACTIVATION_NAMES, EncoderConfig


@dataclasses.dataclass(frozen=True)
class XLNetConfig(EncoderConfig):
    """The keys of XLNet's configuration that decide its computation."""

    model_type: ClassVar = "xlnet"
    supported: ClassVar = {
        "attn_type": ("bi", "uni"),
        "bi_data": (False,),
        "clamp_len": (-1,),
        "same_length": (False,),
        "ff_activation": ACTIVATION_NAMES,
    }
    hub_prefix: ClassVar = "transformer"

    vocab_size: int
    d_model: int
    n_layer: int
    n_head: int
    d_inner: int
    ff_activation: str = "gelu"
    layer_norm_eps: float = 1e-12
    attn_type: str = "bi"

    @property
    @override
    def width(self) -> int:
        return self.d_model

    @property
    @override
    def layer_count(self) -> int:
        return self.n_layer

    @property
    def d_head(self) -> int:
        """The width of one attention head."""
        return self.d_model // self.n_head

    @staticmethod
    @override
    def from_tf1_keys(tf1_config: dict[str, Any]) -> dict[str, Any]:
        # The original's `gelu` is the tanh approximation, and the hub's is the exact one.
        is_tanh = tf1_config.get("ff_activation") == "gelu" and not tf1_config.get("exact_gelu")
        activation = {"ff_activation": "gelu_new"} if is_tanh else {}
        return {"vocab_size": tf1_config.get("n_token"), **tf1_config, **activation}

    @override
    def tf1_keys(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {
            "n_token": self.vocab_size,
            "d_head": self.d_head,
            "untie_r": True,
            "ff_activation": "relu" if self.ff_activation == "relu" else "gelu",
            "exact_gelu": self.ff_activation == "gelu",
        }
