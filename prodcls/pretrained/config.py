"""What every encoder family states about itself, without TensorFlow."""

import abc
import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

ACTIVATION_NAMES = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")


class EncoderConfig(abc.ABC):
    """The base of each family's configuration, a dataclass with the keys of its `config.json`.

    Attributes:
        model_type: The family's name in `config.json`.
        supported: For keys that change the computation, the values that the backbone implements.
            The first is the default.
        hub_prefix: What the names of its weights start with, in a model that also has a head.
    """

    model_type: ClassVar[str]
    supported: ClassVar[dict[str, tuple[Any, ...]]]
    hub_prefix: ClassVar[str]

    vocab_size: int

    @property
    @abc.abstractmethod
    def width(self) -> int:
        """The size of a token's vector."""

    @property
    @abc.abstractmethod
    def layer_count(self) -> int:
        """The number of transformer layers."""

    @property
    def max_tokens(self) -> int | None:
        """The longest input, if there is a limit."""
        return None

    @staticmethod
    def from_tf1_keys(tf1_config: dict[str, Any]) -> dict[str, Any]:
        """Translates the configuration of the family's TF1 release into the hub's keys."""
        return tf1_config

    def hub_keys(self) -> dict[str, Any]:
        """Returns the content of `config.json`."""
        return {"model_type": self.model_type, **dataclasses.asdict(self)}  # type: ignore[call-overload]

    def tf1_keys(self) -> dict[str, Any]:
        """Returns the configuration as the family's TF1 release writes it."""
        return dataclasses.asdict(self)  # type: ignore[call-overload]


class Weight(NamedTuple):
    """One weight of an encoder, and its names in the published layouts.

    Attributes:
        name, shape: As in the family's TF1 release, or in that style if it had none. The backbone
            knows the weight by this name.
        hub_name: On the hub, without the model's prefix. With `{}` in it, the hub has one weight
            for each layer where the release stacks them.
        depth: 0 in the embeddings, N in the N-th transformer layer, and None in the pooler.
        flipped: The variable is [..., width] where the release is [width, ...].
        optional: Pretraining does not make it, so it starts at random if a checkpoint lacks it.
    """

    name: str
    shape: tuple[int, ...]
    hub_name: str
    depth: int | None
    flipped: bool = False
    optional: bool = False

    @property
    def is_stacked(self) -> bool:
        """Whether its first axis runs over the layers."""
        return "{}" in self.hub_name

    @property
    def is_transposed_on_hub(self) -> bool:
        """Whether it is a dense layer's kernel, which PyTorch holds as [outputs, inputs]."""
        return self.name.endswith("kernel") and len(self.shape) == 2


def layer_weights(
    name: str, shape: tuple[int, ...], hub_name: str, depth: int | None
) -> Iterator[Weight]:
    """Yields the two weights of a dense layer or, if `shape` has one axis, of a normalisation."""
    first, second = ("kernel", "bias") if len(shape) == 2 else ("gamma", "beta")
    yield Weight(f"{name}/{first}", shape, f"{hub_name}.weight", depth)
    yield Weight(f"{name}/{second}", shape[-1:], f"{hub_name}.bias", depth)
