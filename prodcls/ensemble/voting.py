"""The paper's two steps: average the folds, then vote across members."""

from collections.abc import Iterable, Sequence

import numpy as np

from prodcls.arrays import NUMPY, Array, ArrayOps
from prodcls.ensemble.probabilities import Probabilities
from prodcls.taxonomy import ROOT, Taxonomy


def average(folds: Iterable[Probabilities]) -> Probabilities:
    """Returns the mean of the folds, holding one of them at a time."""
    totals: dict[str, Array] = {}
    count = 0
    for fold in folds:
        count += 1
        for name, values in vars(fold).items():
            total = totals.get(name, 0)
            totals[name] = None if values is None or total is None else total + values
    if count == 1:
        return fold
    return Probabilities(**{k: None if v is None else v / count for k, v in totals.items()})


def descend(taxonomy: Taxonomy, members: Sequence[Array], ops: ArrayOps = NUMPY) -> Array:
    """Votes from the top down among the winner's children, and returns each product's class.

    Ties go to the higher mean probability. With one member this is the paper's decoding, in which
    each level is masked by the predicted parent.

    Args:
        members: Each member's conditionals, [products, edges].
    """
    nodes = np.array([ROOT], np.int32)
    for level in range(taxonomy.depth):
        edges = np.flatnonzero(taxonomy.edge_levels == level)
        is_child = ops.equal(nodes[:, None], taxonomy.edge_parents[edges])  # [products, edges]
        votes: Array = 0
        total: Array = 0
        for conditionals in members:
            offered = ops.where(is_child, ops.take(conditionals, edges), -1.0)
            votes += ops.one_hot(ops.argmax(offered), len(edges))
            total += offered
        is_leading = ops.equal(votes, ops.max(votes)[:, None])
        winners = ops.take(
            taxonomy.edge_nodes[edges], ops.argmax(ops.where(is_leading, total, -1.0))
        )
        nodes = ops.where(ops.max(total) >= 0, winners, nodes)  # A leaf has no child to go to.
    return ops.take(taxonomy.node_classes, nodes)
