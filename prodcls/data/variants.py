"""Finds the rows that are one product in several sizes or colours.

A model that has learned one of them knows the others by heart, so they must share a fold, and
count once towards a score.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from prodcls.data.folds import text_keys

# The cosine of two names' TF-IDF vectors from which they are one product. The words of a size or
# a colour are all over a catalogue, in any language, and so they weigh little.
_ALIKE = 0.75
_ALIKE_WITH_ONE_DESCRIPTION = 0.5
# A word that more products of one category have is no sign of a variant, and costs their square.
_MOST_SHARING_A_WORD = 200
_ROWS_AT_ONCE = 4096
_NAME_CHARACTERS = 500
# Chinese, Japanese and Thai put no spaces between words, so each of their letters counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\s!-/:-@\[-`{{-~{_UNSPACED}]+"

_Links = tuple[np.ndarray, np.ndarray]


def variant_groups(products: pd.DataFrame, near_copies: bool = True) -> np.ndarray:
    """Numbers the labelled products so that variants, and only they, share a number.

    Variants have one `group` in their file, or one text. With `near_copies`, so do products of one
    category and nearly one name.
    """
    products = products.reset_index(drop=True)
    links = [_same(text_keys(products)), *(_alike(products) if near_copies else ())]
    if "group" in products:
        links.append(_same(products["group"].replace("", None)))
    first, second = map(np.concatenate, zip(*links, strict=True))
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (len(products),) * 2)
    return csgraph.connected_components(graph, directed=False)[1]


def _same(keys: pd.Series) -> _Links:
    """Links each row to the first that has its key."""
    numbers, _ = pd.factorize(keys)
    rows = np.flatnonzero(numbers >= 0)
    _, first_places = np.unique(numbers[rows], return_index=True)
    return rows, rows[first_places][numbers[rows]]


def _alike(products: pd.DataFrame) -> Iterator[_Links]:
    names = _name_vectors(products)
    transposed = names.T.tocsr()
    descriptions, _ = pd.factorize(products["description"].replace("", None))
    for start in range(0, len(products), _ROWS_AT_ONCE):
        cosines = (names[start : start + _ROWS_AT_ONCE] @ transposed).tocoo()
        first = cosines.row + start
        second = cosines.col
        share_one = (descriptions[first] == descriptions[second]) & (descriptions[first] >= 0)
        is_alike = cosines.data >= np.where(share_one, _ALIKE_WITH_ONE_DESCRIPTION, _ALIKE)
        yield first[is_alike], second[is_alike]


def _name_vectors(products: pd.DataFrame) -> sparse.csr_array:
    """Returns unit TF-IDF vectors, with other columns for each category so that none match."""
    names = products["name"].astype(object).str[:_NAME_CHARACTERS].str.casefold()
    entries = names.str.findall(_WORD).explode().dropna().rename("word").reset_index()
    entries = entries.drop_duplicates()
    rows = entries["index"].to_numpy()
    words, _ = pd.factorize(entries["word"])
    weights = np.log((len(products) + 1) / np.bincount(words))[words]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    classes, _ = pd.factorize(products["path"])
    columns, _ = pd.factorize(words * (classes.max() + 1) + classes[rows])
    is_kept = np.bincount(columns)[columns] <= _MOST_SHARING_A_WORD
    places = (rows[is_kept], columns[is_kept])
    return sparse.csr_array((weights[is_kept], places), (len(products), len(columns) + 1))
