"""What every member says about products."""

import dataclasses

import numpy as np

from prodcls.arrays import Array
from prodcls.taxonomy import Taxonomy


@dataclasses.dataclass(frozen=True)
class Probabilities:
    """One member's scores for some products. In a SavedModel they are tensors.

    Attributes:
        conditionals: [products, edges], each edge's probability given its parent.
        familiarity: [products], the share of the text that the member recognises.
    """

    conditionals: Array
    familiarity: Array

    def __len__(self) -> int:
        return len(self.familiarity)

    def __getitem__(self, rows: np.ndarray | slice) -> "Probabilities":
        return Probabilities(self.conditionals[rows], self.familiarity[rows])

    @classmethod
    def empty(cls, products: int, taxonomy: Taxonomy) -> "Probabilities":
        """Returns zeros, for `fill` to set."""
        conditionals = np.zeros((products, taxonomy.edge_count), np.float32)
        return cls(conditionals, np.zeros(products, np.float32))

    def fill(self, rows: np.ndarray | slice, part: "Probabilities") -> None:
        """Sets the scores of the products `rows`."""
        self.conditionals[rows] = part.conditionals
        self.familiarity[rows] = part.familiarity
