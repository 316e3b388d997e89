"""All that stands between the members' scores and a model's prediction."""

import dataclasses
from collections.abc import Mapping

from prodcls.arrays import NUMPY, ArrayOps
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.whole_tree import WholeTree
from prodcls.taxonomy import Taxonomy


@dataclasses.dataclass(frozen=True)
class Ensemble:
    """A merger over the labelled classes, the way to a whole tree, or both."""

    labelled: Taxonomy
    merger: Merger | None
    tree: Taxonomy | None = None
    whole_tree: WholeTree | None = None

    @property
    def taxonomy(self) -> Taxonomy:
        """What it predicts."""
        return self.tree or self.labelled

    @property
    def members(self) -> list[str]:
        """The members whose scores it needs."""
        names = list(self.merger.weights) if self.merger else []
        return list(dict.fromkeys([*names, *([self.whole_tree.member] if self.whole_tree else [])]))

    def merge(self, scores: Mapping[str, Probabilities], ops: ArrayOps = NUMPY) -> Prediction:
        """Merges the scores of `members`."""
        blend = self.merger.merge(self.labelled, scores, ops) if self.merger else None
        if self.whole_tree:
            return self.whole_tree.merge(self.taxonomy, scores[self.whole_tree.member], blend, ops)
        assert blend
        return blend
