"""How likely each given label is to be wrong."""

import numpy as np
import pandas as pd

from prodcls.taxonomy import TINY, Taxonomy

# What is assumed before the evidence: few labels are wrong, and some slips stay in the family.
_WRONG_SHARE = 0.05
_SLIPS_TO_A_SIBLING = 0.4
# A model that has seen n products of a category overlooks the next about this often, over n.
_OVERLOOKED = 0.002
# Of a confusion that recurs, this share is put down to the model and not to the labels.
_MODELS_SHARE_OF_A_HABIT = 0.5
# Imagined products with no confusion, so that a few in a small category do not make a habit.
_PRIOR_PRODUCTS = 30


def weigh_labels(
    taxonomy: Taxonomy, probabilities: np.ndarray, labels: np.ndarray, predicted: np.ndarray
) -> pd.DataFrame:
    """Returns what `suspicion` needs to know of some products.

    Args:
        probabilities: [products, classes], from models that did not see these products.
        labels, predicted: [products], the given and the predicted classes.
    """
    families, _ = pd.factorize(pd.Series([path[:-1] for path in taxonomy.classes]))
    siblings = np.bincount(families)[families] - 1
    to_sibling = np.where(siblings > 0, _SLIPS_TO_A_SIBLING, 0)
    # [products, classes]: the chance of the given label, if it slipped from that true class.
    slips = (families[labels, None] == families) * (to_sibling / np.maximum(siblings, 1))
    slips += (1 - to_sibling) / (len(taxonomy.classes) - 1)
    rows = np.arange(len(labels))
    slips[rows, labels] = 0
    return pd.DataFrame(
        {
            "label": labels,
            "predicted": predicted,
            "label_chance": probabilities[rows, labels],
            "predicted_chance": probabilities[rows, predicted],
            "slip_chance": np.sum(slips * probabilities, axis=1),
        }
    )


def suspicion(weighed: pd.DataFrame) -> np.ndarray:
    """Returns the chance, by Bayes' rule, that each product's true class is not its label.

    Args:
        weighed: The rows of `weigh_labels` for the whole catalogue.
    """

    def products_with_same(*columns: str) -> pd.Series:
        return weighed.groupby(list(columns))["label"].transform("size")

    others = products_with_same("predicted", "label") - 1
    habit = others / (products_with_same("predicted") + _PRIOR_PRODUCTS)
    mistaken = _MODELS_SHARE_OF_A_HABIT * habit * weighed["predicted_chance"]
    sizes = products_with_same("label")
    # No model saw a category's only product, and the more of those there are, the less odd one is.
    overlooked = _OVERLOOKED / sizes + (sizes == 1) * (sizes == 1).mean()
    right = (1 - _WRONG_SHARE) * (weighed["label_chance"] + overlooked + mistaken)
    wrong = _WRONG_SHARE * weighed["slip_chance"]
    return np.asarray(wrong / np.maximum(wrong + right, TINY))
