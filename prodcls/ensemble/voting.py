"""The paper's two steps: average the folds, then vote across members."""

from collections.abc import Iterable, Sequence

import numpy as np

from prodcls.ensemble.probabilities import Probabilities
from prodcls.taxonomy import ROOT, Taxonomy


def average(folds: Iterable[Probabilities]) -> Probabilities:
    """The mean of the folds, holding one of them at a time."""
    remaining = iter(folds)
    first = next(remaining)
    count = 1
    conditionals = first.conditionals.copy()
    familiarity = first.familiarity.copy()
    for fold in remaining:
        conditionals += fold.conditionals
        familiarity += fold.familiarity
        count += 1
    return Probabilities(conditionals / count, familiarity / count)


def descend(taxonomy: Taxonomy, members: Sequence[np.ndarray]) -> np.ndarray:
    """Votes from the top down among the winner's children, and returns each product's end.

    Ties go to the higher mean probability. With one member this is the paper's decoding, in which
    each level is masked by the predicted parent.
    """
    nodes = np.full(len(members[0]), ROOT)
    for level in range(taxonomy.depth):
        edges = np.flatnonzero(taxonomy.edge_levels == level)
        allowed = taxonomy.edge_parents[edges] == nodes[:, None]  # [products, edges]
        tally = np.zeros(allowed.shape)
        for conditionals in members:
            offered = np.where(allowed, conditionals[:, edges], -1)
            tally[np.arange(len(nodes)), offered.argmax(axis=1)] += 1
            tally += offered / (len(members) + 1)  # Sums to less than one vote.
        winners = taxonomy.edge_nodes[edges[tally.argmax(axis=1)]]
        nodes = np.where(allowed.any(axis=1), winners, nodes)
    return taxonomy.class_numbers(taxonomy.nodes[node] for node in nodes)
