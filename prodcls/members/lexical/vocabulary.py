"""The n-grams that a lexical member knows, and products as TF-IDF vectors over them."""

import dataclasses
import functools

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from prodcls.members.lexical.features import Features, count_ngrams, weigh_ngrams
from prodcls.pretrained.tokenizer import text_tensors
from prodcls.threads import map_on_cores

PRODUCTS_AT_ONCE = 512
_MOST_NGRAMS = 2_000_000


def slices(count: int, size: int) -> list[slice]:
    """Cuts `count` rows into stretches of `size`."""
    return [slice(start, min(count, start + size)) for start in range(0, count, size)]


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The sorted hashes of the known n-grams, and their IDF followed by that of the unknown.

    Attributes:
        splits_unspaced: False in format version 1, where a run of Thai or kana was one word.
    """

    hashes: np.ndarray
    idf: np.ndarray
    splits_unspaced: bool = True

    @classmethod
    def learn(cls, products: pd.DataFrame) -> "Vocabulary":
        """Keeps the n-grams that the most products have."""
        batches = (products.iloc[rows] for rows in slices(len(products), PRODUCTS_AT_ONCE))
        every_hash = [count_ngrams(*text_tensors(batch), True).hashes.numpy() for batch in batches]
        hashes, counts = np.unique(np.concatenate(every_hash), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_NGRAMS])
        idf = np.log((1 + len(products)) / (1 + np.append(counts[kept], 0))) + 1
        return cls(hashes[kept], idf.astype(np.float32))

    @functools.cached_property
    def _tensors(self) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.constant(self.hashes), tf.constant(self.idf)

    def weigh(self, products: pd.DataFrame) -> Features:
        """Returns the entries of a batch's vectors, as NumPy arrays."""
        found = weigh_ngrams(*text_tensors(products), *self._tensors, self.splits_unspaced)
        return Features(*(field.numpy() for field in found))

    def matrix(
        self, found: Features, entries: np.ndarray | slice = slice(None)
    ) -> sparse.csr_array:
        """Returns some or all of the entries as a matrix, [products, n-grams]."""
        places = (found.rows[entries].astype(np.int32), found.columns[entries])
        shape = (len(found.familiarity), len(self.hashes))
        return sparse.csr_array((found.values[entries], places), shape)

    def features(self, products: pd.DataFrame) -> sparse.csr_array:
        """Returns the vectors of any number of products, [products, n-grams]."""
        batches = slices(len(products), PRODUCTS_AT_ONCE)
        parts = map_on_cores(lambda rows: self.matrix(self.weigh(products.iloc[rows])), batches)
        return sparse.vstack(list(parts), "csr")
