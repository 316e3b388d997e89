"""The paper's two steps: average the folds, then vote across members."""

from collections.abc import Iterable, Sequence

import numpy as np

from prodcls.probabilities import Probabilities
from prodcls.taxonomy import ROOT, Taxonomy


def average(folds: Iterable[Probabilities]) -> Probabilities:
    """The mean of the folds, holding one of them at a time."""
    remaining = iter(folds)
    first, count = next(remaining), 1
    conditionals, familiarity = first.conditionals.copy(), first.familiarity.copy()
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
        choices = np.flatnonzero(taxonomy.choice_levels == level)
        allowed = taxonomy.choice_parents[choices] == nodes[:, None]  # [products, choices]
        tally = np.zeros(allowed.shape)
        for conditionals in members:
            offered = np.where(allowed, conditionals[:, choices], -1)
            tally[np.arange(len(nodes)), offered.argmax(axis=1)] += 1
            tally += offered / (len(members) + 1)  # Sums to less than one vote.
        winners = taxonomy.choice_nodes[choices[tally.argmax(axis=1)]]
        nodes = np.where(allowed.any(axis=1), winners, nodes)
    return taxonomy.end_numbers(taxonomy.nodes[node] for node in nodes)
