"""Stratified folds that keep the variants of one product together."""

import numpy as np
import pandas as pd

from prodcls.data.text import text_key

EVERY_FOLD = -1


def text_keys(products: pd.DataFrame) -> pd.Series:
    """Returns a key for each product, which copies of one text share."""
    pairs = zip(products["name"], products["description"], strict=True)
    return pd.Series([text_key(name, description) for name, description in pairs], dtype=object)


def assign_folds(groups: np.ndarray, classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Gives each product a fold. Classes smaller than `folds` go to the emptiest folds.

    Args:
        groups: A number for each product. Those with one number share a fold.
    """
    groups, _ = pd.factorize(groups)
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    group_classes = classes[first_rows]
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    class_counts = np.zeros((classes.max() + 1, folds), dtype=int)
    totals = np.zeros(folds, dtype=int)
    group_folds = np.empty(len(sizes), dtype=np.int32)
    # Class by class, large groups first, so that single products even out what is left.
    for group in np.lexsort((shuffled, -sizes, group_classes)):
        fold = np.lexsort((totals, class_counts[group_classes[group]]))[0]
        class_counts[group_classes[group], fold] += sizes[group]
        totals[fold] += sizes[group]
        group_folds[group] = fold
    return group_folds[groups]


def random_shares(products: int, folds: int, seed: int) -> np.ndarray:
    """Deals the products out to the folds, in equal shares and in a random order."""
    return np.random.default_rng(seed).permutation(products) % folds


def even_sample(classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Returns up to `count` rows. Where there are more, the largest classes give some up."""
    shuffled = rng.permutation(len(classes))
    ranks = pd.Series(shuffled).groupby(classes[shuffled]).cumcount().to_numpy()
    return shuffled[np.argsort(ranks, kind="stable")[:count]]
