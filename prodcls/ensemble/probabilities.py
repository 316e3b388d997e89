"""What every member says about products."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from prodcls.arrays import Array


@dataclasses.dataclass(frozen=True)
class Probabilities:
    """One member's scores for some products. In a SavedModel they are tensors.

    Attributes:
        conditionals: [products, edges], each edge's probability given its parent.
        familiarity: [products], the share of the text that the member recognises.
        evidence: [products, signals], if the member gives any. Each signal grows with how much
            the product is like the known products of the member's best class. Unlike a
            probability, it stays low where no class fits. `TrustModel` reads it.
        whole_tree: [products, the tree's classes], from a member that was given a whole tree. A
            row adds up to less than 1 where the text fits no node.
        name_scores: [products, the tree's classes], how well each class's name alone fits, in
            standard deviations from the mean, if the tree is the shop's own.
        features: [products, width], unit vectors whose cosines tell which products are alike, if
            the member has any. They are not stored.
    """

    conditionals: Array
    familiarity: Array
    evidence: Array | None = None
    whole_tree: Array | None = None
    name_scores: Array | None = None
    features: Array | None = None

    def __len__(self) -> int:
        return len(self.familiarity)

    def __getitem__(self, rows: np.ndarray | slice) -> "Probabilities":
        return Probabilities(*(x if x is None else x[rows] for x in vars(self).values()))

    @classmethod
    def assemble(
        cls, count: int, parts: Iterable[tuple[np.ndarray | slice, "Probabilities"]]
    ) -> "Probabilities":
        """Puts each part at its rows among `count` products, holding one part at a time."""
        arrays: dict[str, np.ndarray | None] = {}
        for rows, part in parts:
            for name, values in vars(part).items():
                if values is None:  # A fold from before there was evidence leaves all without.
                    arrays[name] = None
                elif name not in arrays:
                    arrays[name] = np.zeros((count, *values.shape[1:]), np.float32)
                if (whole := arrays[name]) is not None:
                    whole[rows] = values
        return cls(**arrays)
