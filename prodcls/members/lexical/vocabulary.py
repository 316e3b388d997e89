"""The n-grams that a lexical member knows, and products as TF-IDF vectors over them."""

import dataclasses
import functools

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from prodcls.arrays import slices
from prodcls.members.lexical.features import NO_SEGMENT, Features, ngram_counter, weigh_ngrams
from prodcls.pretrained.tokenizer import text_tensors
from prodcls.threads import map_on_cores

PRODUCTS_AT_ONCE = 1024
_MOST_NGRAMS = 2_000_000


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The hashes of the known n-grams, and their IDF followed by that of the unknown.

    Attributes:
        splits_unspaced: False in format version 1, where a run of Thai or kana was one word.
    """

    hashes: np.ndarray
    idf: np.ndarray
    splits_unspaced: bool = True

    @classmethod
    def learn(cls, products: pd.DataFrame) -> "Vocabulary":
        """Keeps the n-grams that the most products have."""
        count_ngrams = ngram_counter(True)

        def hashes_of(rows: slice) -> np.ndarray:
            found = count_ngrams(*text_tensors(products.iloc[rows]))
            return found.hashes.numpy()[found.segments.numpy() != NO_SEGMENT]

        every_hash = list(map_on_cores(hashes_of, slices(len(products), PRODUCTS_AT_ONCE)))
        hashes, counts = np.unique(np.concatenate(every_hash), return_counts=True)
        # The common ones come first, and so share the processor's cache lines.
        kept = np.argsort(-counts, kind="stable")[:_MOST_NGRAMS]
        idf = np.log((1 + len(products)) / (1 + np.append(counts[kept], 0))) + 1
        return cls(hashes[kept], idf.astype(np.float32))

    @functools.cached_property
    def _weigher(self) -> "Weigher":
        return Weigher(self, for_export=False)

    def weigh(self, products: pd.DataFrame) -> Features:
        """Returns the entries of a batch's vectors, as NumPy arrays."""
        # Every core has a batch of its own, so handing ops to other threads only costs time.
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            return Features(*(field.numpy() for field in self._weigher(*text_tensors(products))))

    def features(self, products: pd.DataFrame) -> sparse.csr_array:
        """Returns the vectors of any number of products, [products, n-grams]."""

        def vectors(rows: slice) -> sparse.csr_array:
            found = self.weigh(products.iloc[rows])
            shape = (len(found.familiarity), len(self.hashes))
            matrix = sparse.csr_array((found.values, (found.rows, found.columns)), shape)
            matrix.eliminate_zeros()
            return matrix

        batches = slices(len(products), PRODUCTS_AT_ONCE)
        return sparse.vstack(list(map_on_cores(vectors, batches)), "csr")


class Weigher(tf.Module):
    """A vocabulary as a hash table, which turns names, descriptions and extras into `Features`."""

    def __init__(self, vocabulary: Vocabulary, for_export: bool) -> None:
        super().__init__()
        size = len(vocabulary.hashes)
        entries = tf.lookup.KeyValueTensorInitializer(vocabulary.hashes, tf.range(size))
        # A table with a name is never freed, and TensorFlow Serving cannot find one without.
        self._columns = tf.lookup.StaticHashTable(
            entries, size, experimental_is_anonymous=not for_export
        )
        self._idf = tf.constant(vocabulary.idf)
        self._splits_unspaced = vocabulary.splits_unspaced

    def __call__(self, *texts: tf.Tensor) -> Features:
        """Returns the entries of the products' vectors."""
        segments, hashes, counts = ngram_counter(self._splits_unspaced)(*texts)
        columns = self._columns.lookup(hashes)
        return weigh_ngrams(segments, counts, columns, self._idf, tf.size(texts[0]))
