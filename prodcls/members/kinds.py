"""The table from a member's name to its kind. A new kind is a folder here, and one row."""

import dataclasses
import pkgutil
from collections.abc import Callable, Iterable

import pandas as pd

from prodcls.config import REPRESENTATIONS
from prodcls.errors import UserError
from prodcls.members.base import Member, MemberSpec
from prodcls.members.embedding import planning as embedding
from prodcls.members.encoder import planning as encoder
from prodcls.members.lexical import planning as lexical
from prodcls.pretrained.hub import find_sentence_encoder

_BYTES_PER_PRODUCT = 2500


@dataclasses.dataclass(frozen=True)
class MemberKind:
    """What prodcls knows of a kind before it loads TensorFlow.

    Attributes:
        class_name: `module:Class`, a `Member`. It is imported on first use.
        is_baseline: It is quick and reads any language. Others must improve on it to join a
            blend, it answers first in the cascade, and `audit` uses it.
        uses_encoder: It reads --encoder, which is then fetched and pinned when a run starts.
        fine_tunes: It trains in steps, which the workers of TF_CONFIG can share.
        needs_no_labels: It scores every node of a whole tree, and gives `features`.
        check: Refuses settings that it cannot train with, before anything is written.
        estimate_bytes: The size of its weights, given the number of training products.
        estimate_seconds: The time of some jobs on these products, but for any timed steps.
    """

    class_name: str
    is_baseline: bool = False
    uses_encoder: bool = False
    fine_tunes: bool = False
    needs_no_labels: bool = False
    check: Callable[[MemberSpec], object] = lambda spec: None
    estimate_bytes: Callable[[MemberSpec, int], int] = lambda _, count: _BYTES_PER_PRODUCT * count
    estimate_seconds: Callable[[MemberSpec, pd.DataFrame, int], float] = lambda *_: 0

    @property
    def member_class(self) -> type[Member]:
        """The class that fits and loads members of this kind."""
        return pkgutil.resolve_name(self.class_name)


_ENCODER = MemberKind(
    "prodcls.members.encoder.member:EncoderMember",
    uses_encoder=True,
    fine_tunes=True,
    check=encoder.check_encoder,
    estimate_bytes=encoder.estimate_bytes,
)
KINDS = {
    **dict.fromkeys(REPRESENTATIONS, _ENCODER),
    "lexical": MemberKind(
        "prodcls.members.lexical.member:LexicalMember",
        is_baseline=True,
        estimate_seconds=lexical.estimate_seconds,
    ),
    "embedding": MemberKind(
        "prodcls.members.embedding.member:EmbeddingMember",
        uses_encoder=True,
        needs_no_labels=True,
        check=lambda spec: find_sentence_encoder(spec.settings.encoder),
        estimate_bytes=encoder.estimate_bytes,
        estimate_seconds=embedding.estimate_seconds,
    ),
}


def kind_of(member: str) -> MemberKind:
    """Returns the kind of an entry of --members, or refuses an unknown one."""
    if member not in KINDS:
        raise UserError(f"--members cannot be {member!r}. Choose from: {', '.join(KINDS)}.")
    return KINDS[member]


def baseline_member() -> str:
    """Returns the name of the first member that `is_baseline`."""
    return next(name for name, kind in KINDS.items() if kind.is_baseline)


def tree_member(members: Iterable[str]) -> str:
    """Returns the first of these members that `needs_no_labels`, or an empty string."""
    return next((name for name in members if kind_of(name).needs_no_labels), "")
