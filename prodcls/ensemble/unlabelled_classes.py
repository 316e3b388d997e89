"""Gives the leaves of a shop's own tree that have no label a chance against labelled ones.

Labels are evidence for their own classes alone, so "Sleeping bags" would win for a tent even though
the tree has "Tents". Two steps prevent that:

1. The labelled classes lose confidence where an unlabelled leaf's name *leads*, or fits better than
   that of the answer, by more than it does for nearly all labelled products.
2. The chance that the answer is wrong is shared out by these odds, where a leaf's *branch* is its
   nearest ancestor that has labels:

       odds = prior / labelled classes * exp(sharpness * name score)
              * (the branch's probability / its share of the labelled classes) ^ power

`name_scores` are [products, classes], as `Probabilities` has them, and `is_labelled` is [classes].
"""

import numpy as np

from prodcls.arrays import NUMPY, Array, ArrayOps
from prodcls.taxonomy import TINY, Taxonomy

# These were chosen across six catalogues, with a fifth of each one's categories left unlabelled.
_OWN_NAME_WEIGHT = 0.5
_USUAL_QUANTILE = 0.99
_GATE_STEEPNESS = 4.0
_PRIOR = 0.4
_SHARPNESS = 1.5
_BRANCH_POWER = 0.67
_BRANCH_SMOOTHING = 0.01
# It lies under every threshold of `--fill`, because no held-out label can vouch for such a leaf.
_HIGHEST_RAISED = 0.45


def usual_lead(
    tree: Taxonomy, is_labelled: np.ndarray, name_scores: np.ndarray, classes: np.ndarray
) -> float | None:
    """Returns the lead that few of these labelled products pass; None if every leaf has labels."""
    if not _unlabelled_leaves(tree, is_labelled).any():
        return None
    return float(np.quantile(_leads(tree, is_labelled, name_scores, classes), _USUAL_QUANTILE))


def distrust(
    tree: Taxonomy,
    is_labelled: np.ndarray,
    confidences: Array,
    name_scores: Array,
    usual: float,
    ops: ArrayOps = NUMPY,
) -> Array:
    """Returns the confidences after the first step, given the `usual_lead`."""
    leads = _leads(tree, is_labelled, name_scores, ops.argmax(confidences), ops)
    gates = ops.sigmoid(_GATE_STEEPNESS * (usual - leads))
    return confidences * ops.where(is_labelled, gates[:, None], 1.0)


def share_doubt(
    tree: Taxonomy,
    is_labelled: np.ndarray,
    confidences: Array,
    name_scores: Array,
    fit: Array,
    ops: ArrayOps = NUMPY,
) -> Array:
    """Returns the confidences after the second step. The best class loses none.

    Args:
        fit: [products], from 0 for text that is like no class's name up to 1.
    """
    branches, shares, priors = _branches(tree, is_labelled)
    labelled = confidences * is_labelled.astype(np.float32)
    masses = tree.edge_masses(labelled / ops.maximum(ops.sum(labelled), TINY)[:, None], ops)
    branch_masses = ops.where(branches < 0, 1.0, ops.take(masses, np.maximum(branches, 0)))
    lift = (branch_masses + _BRANCH_SMOOTHING) / (shares + _BRANCH_SMOOTHING)
    odds = ops.exp(_SHARPNESS * name_scores) * lift**_BRANCH_POWER * (_PRIOR * priors)

    chances = odds * (fit / (1 + ops.sum(odds)))[:, None]
    is_best = ops.one_hot(ops.argmax(confidences), len(tree.classes))
    kept = confidences * (1 - (1 - is_best) * ops.sum(chances)[:, None])
    raised = kept + chances * (1 - ops.max(confidences))[:, None]
    return ops.maximum(kept, ops.minimum(raised, _HIGHEST_RAISED))


def _unlabelled_leaves(tree: Taxonomy, is_labelled: np.ndarray) -> np.ndarray:
    # An inner class's route ends in a stop, and those edges come after the nodes'.
    return (tree.route_table.max(axis=1) < len(tree.nodes)) & ~is_labelled


def _leads(
    tree: Taxonomy,
    is_labelled: np.ndarray,
    name_scores: Array,
    classes: Array,
    ops: ArrayOps = NUMPY,
) -> Array:
    leaves = np.flatnonzero(_unlabelled_leaves(tree, is_labelled))
    own = ops.pick(name_scores, classes)
    return ops.max(ops.take(name_scores, leaves)) - _OWN_NAME_WEIGHT * own


def _branches(tree: Taxonomy, is_labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: its branch or -1, that one's share of the labelled classes, and its prior."""
    routes = tree.route_table
    # The last entry stands for the root, which is -1 as a branch.
    counts = np.append(is_labelled @ tree.routes, is_labelled.sum())
    depths = ((counts[routes] > 0) & (routes >= 0)).sum(axis=1)
    branches = np.where(depths > 0, routes[np.arange(len(routes)), depths - 1], -1)
    is_candidate = _unlabelled_leaves(tree, is_labelled)
    # Where a branch's candidates outnumber its labelled classes, they share as much weight.
    rivals = np.bincount(branches + 1, is_candidate)[branches + 1]
    priors = is_candidate * counts[branches] / np.maximum(rivals, counts[branches]) / counts[-1]
    return branches, (counts[branches] / counts[-1]).astype(np.float32), priors.astype(np.float32)
