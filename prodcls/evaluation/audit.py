"""How likely each given label is to be wrong."""

import numpy as np
import pandas as pd

from prodcls.taxonomy import TINY, Taxonomy

# What is assumed before the evidence: few labels are wrong, and most slips stay in the family.
_WRONG_SHARE = 0.05
_SLIPS_TO_A_SIBLING = 0.9
# A model that has seen n products of a category overlooks the next about this often, over n.
_OVERLOOKED = 0.05


def suspicion(
    taxonomy: Taxonomy, probabilities: np.ndarray, labels: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The chance, by Bayes' rule, that each product's true end is not its label.

    Args:
        probabilities: [products, ends], from models that did not see these products.
        labels: [products], the given ends.
        sizes: [ends], how many labelled products each has.
    """
    families, _ = pd.factorize(pd.Series([end[:-1] for end in taxonomy.ends]))
    siblings = np.bincount(families)[families] - 1
    to_sibling = np.where(siblings > 0, _SLIPS_TO_A_SIBLING, 0)
    # [products, ends]: the chance of the given label, if that end were true and the label slipped.
    slips = (families[labels, None] == families) * (to_sibling / np.maximum(siblings, 1))
    slips += (1 - to_sibling) / (len(taxonomy.ends) - 1)
    rows = np.arange(len(labels))
    slips[rows, labels] = 0
    wrong = _WRONG_SHARE * np.sum(slips * probabilities, axis=1)
    right = (1 - _WRONG_SHARE) * (probabilities[rows, labels] + _OVERLOOKED / sizes[labels])
    return wrong / np.maximum(wrong + right, TINY)
