"""Predicts over a whole taxonomy, of which the labels cover a part or nothing.

The blend answers for the labelled classes, as far as it trusts itself. What it leaves goes to the
member that scores every node:

    P = trust * blend + (1 - trust) * tree trust * whole tree
"""

import dataclasses

import numpy as np

from prodcls.arrays import NUMPY, Array, ArrayOps, placing
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.unlabelled_classes import distrust, share_doubt, usual_lead
from prodcls.taxonomy import TINY, Taxonomy

# Fitted across shops that had no labels. Held-out products replace it, as they come to outnumber
# the imagined ones.
GENERAL_TRUST = 0.95
_IMAGINED_PRODUCTS = 5
# A step that is this likely raises the expected hierarchical F1.
_LIKELY_ENOUGH = 0.35
_FEWEST_FOR_A_SHIFT = 100
_SHIFT_POWER = 0.75


@dataclasses.dataclass(frozen=True)
class WholeTree:
    """How a model reaches every node of its taxonomy.

    Attributes:
        member: The one that scores them all.
        trust: How far its probabilities are believed.
        is_published: Every node is a valid category, so a doubtful answer backs off.
        shift: A factor for each of the blend's classes, from `label_shift`.
        usual_lead: Of `unlabelled_classes.py`, if that applies.
    """

    member: str
    trust: float
    is_published: bool
    shift: list[float] | None = None
    usual_lead: float | None = None

    def merge(
        self,
        tree: Taxonomy,
        scores: Probabilities,
        blend: Prediction | None,
        ops: ArrayOps = NUMPY,
    ) -> Prediction:
        """Merges the member's scores with the blend's prediction, if the model has a blend."""
        assert scores.whole_tree is not None
        # The member keeps back the probability of text that is like no node's name.
        total = ops.maximum(ops.sum(scores.whole_tree), TINY)
        probabilities = scores.whole_tree / total[:, None]
        trust = self.trust * total
        is_labelled = np.zeros(len(tree.classes), bool)
        if blend is not None:
            columns = tree.class_numbers(blend.taxonomy.classes)
            is_labelled[columns] = True
            shifted = blend.probabilities * np.array(self.shift or 1, np.float32)
            shifted /= ops.sum(shifted)[:, None]
            widened = ops.times_sparse(shifted, placing(columns, len(tree.classes)))
            left = ops.maximum((1 - blend.trust) * trust, TINY)
            trust = blend.trust + left
            share = (left / trust)[:, None]
            probabilities = (1 - share) * widened + share * probabilities
            if self.usual_lead is not None:
                names = scores.name_scores
                confidences = probabilities * trust[:, None]
                confidences = distrust(tree, is_labelled, confidences, names, self.usual_lead, ops)
                confidences = share_doubt(tree, is_labelled, confidences, names, total, ops)
                trust = ops.maximum(ops.sum(confidences), TINY)
                probabilities = confidences / trust[:, None]
        classes = ops.argmax(probabilities)
        if self.is_published:
            deepest = _deepest_likely(tree, probabilities, ops)
            classes = ops.where(ops.take(is_labelled, classes), classes, deepest)
        return Prediction(tree, probabilities, classes, trust)

    def fitted(
        self, tree: Taxonomy, scores: Probabilities, blend: Prediction, labels: HeldOutLabels
    ) -> "WholeTree":
        """Returns a copy with the trust and the usual lead that held-out products show."""

        def likelihood(other: WholeTree) -> float:
            prediction = other.merge(tree, scores, blend)
            chance = np.clip(prediction.confidence, 1e-3, 1 - 1e-3)
            prior = GENERAL_TRUST * np.log(other.trust) + (1 - GENERAL_TRUST) * np.log1p(
                -other.trust
            )
            is_right = labels.is_right(prediction.classes)
            return np.log(np.where(is_right, chance, 1 - chance)).sum() + _IMAGINED_PRODUCTS * prior

        trusts = (GENERAL_TRUST, 0.8, 0.6, 0.4, 0.2)
        best = max((dataclasses.replace(self, trust=trust) for trust in trusts), key=likelihood)
        if scores.name_scores is None:
            return best
        lead = usual_lead(tree, labels.class_sizes > 0, scores.name_scores, labels.classes)
        return dataclasses.replace(best, usual_lead=lead)


def label_shift(held_out: Prediction, unlabelled: Prediction) -> list[float] | None:
    """Returns how much commoner each class is among unlabelled products than among labelled ones.

    People label a few products of each category, however many it has. This is one damped step of
    the correction of Saerens et al. (2002), and changes nothing where the labels are a fair sample.
    """
    if len(unlabelled.trust) < _FEWEST_FOR_A_SHIFT:
        return None
    fewest = min(len(held_out.trust), len(unlabelled.trust))
    smoothing = max(0.5 / len(held_out.taxonomy.classes), 2 / fewest)
    before, after = (
        np.average(own.probabilities, 0, own.trust + TINY) + smoothing
        for own in (held_out, unlabelled)
    )
    return ((after / before) ** _SHIFT_POWER).tolist()


def _deepest_likely(tree: Taxonomy, probabilities: Array, ops: ArrayOps) -> Array:
    """The deepest class whose subtree is likely enough or else the likeliest at the top."""
    masses = ops.take(tree.edge_masses(probabilities, ops), np.arange(len(tree.nodes)))
    depths = tree.edge_levels[: len(tree.nodes)].astype(np.float32)
    best = ops.argmax(ops.where(masses >= _LIKELY_ENOUGH, masses + depths, masses - depths))
    return ops.take(tree.node_classes, best)
