"""The protocol that every kind of member follows."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from prodcls.config import Resources, Settings
from prodcls.ensemble.probabilities import Probabilities
from prodcls.progress import TakePace
from prodcls.runs.layout import JobDir, MemberDir
from prodcls.taxonomy import Taxonomy

if TYPE_CHECKING:
    import tensorflow as tf

    from prodcls.training.worker_group import WorkerGroup


class MemberSpec(NamedTuple):
    """What a member is, apart from its weights.

    Attributes:
        name: An entry of --members.
        taxonomy: The tree of the labelled products' paths.
        tree: The whole of --taxonomy, if any. Only a kind that `needs_no_labels` scores it.
    """

    name: str
    taxonomy: Taxonomy
    settings: Settings
    tree: Taxonomy | None = None


class FinishedFold(NamedTuple):
    """A fold's job, from whose weights a fine-tuned member starts when it learns from all products.

    Attributes:
        unseen_rows: The task's products that this fold did not learn from, by position.
        best_epoch: What early stopping found there, or 0.
    """

    member: MemberDir
    unseen_rows: np.ndarray
    best_epoch: int


@dataclasses.dataclass(frozen=True)
class TrainingTask:
    """What one member is to learn, and where.

    Attributes:
        products: A frame of `name`, `description`, `extra`, `path` and perhaps `weight`.
        held_out: The same columns, for early stopping. It may be empty.
        folder: A place for logs, and for state to resume from.
        label: Names the job in progress lines.
        workers: The processes that share the job, if there are several.
        unlabelled: A sample of the shop's other products, if there is a whole tree.
        take_pace: A member that trains in steps calls it once, after its first few.
    """

    spec: MemberSpec
    products: pd.DataFrame
    held_out: pd.DataFrame
    folder: JobDir
    label: str
    resources: Resources = dataclasses.field(default_factory=Resources)
    first_fold: FinishedFold | None = None
    workers: "WorkerGroup | None" = None
    unlabelled: pd.DataFrame | None = None
    take_pace: TakePace | None = None


class TrainingRecord(NamedTuple):
    """How training went. A member that is solved in one go leaves it empty.

    Attributes:
        history: For each epoch, its `loss` and `seconds`, and `f1` if products were held out.
        best_epoch: The epoch that early stopping kept, from 1; or 0.
    """

    history: Sequence[dict[str, Any]] = ()
    best_epoch: int = 0


class Member(Protocol):
    """Turns products into probabilities over a taxonomy.

    Example:
        member, _ = kind_of("lexical").member_class.fit(task)
        member.score(products).conditionals  # [products, edges]
    """

    @classmethod
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        """Learns from the task's products."""

    def score(self, products: pd.DataFrame) -> Probabilities:
        """Scores a frame of `name`, `description` and `extra`. No row may affect another's.

        `Taxonomy.conditionals` turns probabilities of classes into those of edges.
        """

    def save(self, folder: MemberDir, fast: bool = False) -> None:
        """Writes the weights into `folder.path`. With `fast`, also what a `fast` load needs."""

    @classmethod
    def load(cls, spec: MemberSpec, folder: MemberDir, fast: bool = False) -> Self:
        """Reads what `save` wrote. With `fast`, only `score` need work, and it may round."""

    def graph(self) -> "tf.Module":
        """Returns `score` for export, as a module that holds the weights.

        It is called with three string tensors, for names, descriptions and extra text, and returns
        `Probabilities` of tensors.
        """
