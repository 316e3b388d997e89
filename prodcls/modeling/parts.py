"""What each of the paper's members takes from its encoder. This file needs no TensorFlow."""

from typing import NamedTuple

_SEQUENCE_LAYERS = ("bilstm", "bigru", "cnn")


class Parts(NamedTuple):
    """The parts of a representation, which are concatenated.

    Attributes:
        class_tokens: From how many of the last layers `[CLS]` is taken.
        sequence_layers: The layers that run over the last layer's tokens, in order.
        mean: The mean of the last layer's tokens. It is not the paper's.
    """

    class_tokens: int
    pooler: bool
    sequence_layers: tuple[str, ...]
    mean: bool

    @classmethod
    def of(cls, member: str) -> "Parts":
        """Reads the parts from a member's name, such as `hidden_3_pooler` or `bilstm_cnn`."""
        words = member.split("_")
        sequence_layers = tuple(word for word in words if word in _SEQUENCE_LAYERS)
        return cls(
            class_tokens=int(words[1]) if words[0] == "hidden" else 0,
            pooler="pooler" in words or bool(sequence_layers),
            sequence_layers=sequence_layers,
            mean="mean" in words,
        )

    @property
    def reads_every_token(self) -> bool:
        """Whether the encoder must give more than `[CLS]` of its last layer."""
        return self.mean or bool(self.sequence_layers)
