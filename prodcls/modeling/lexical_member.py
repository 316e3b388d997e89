"""The member that is a sparse linear model of word and character n-grams."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pandas as pd
import safetensors.numpy
import tensorflow as tf
from scipy import sparse, special

from prodcls import storage
from prodcls.errors import UserError
from prodcls.modeling.lexical_features import NgramCounts, count_ngrams, weigh_ngrams
from prodcls.probabilities import Probabilities
from prodcls.run_dir import MemberDir
from prodcls.taxonomy import Taxonomy

_PRODUCTS_AT_ONCE = 1024
# Turns SVM margins into fair probabilities, for a vote. A blend fits its own scale.
_MARGIN_SCALE = 6.0


def ngram_batches(products: pd.DataFrame) -> Iterator[tuple[slice, NgramCounts]]:
    for start in range(0, len(products), _PRODUCTS_AT_ONCE):
        rows = slice(start, min(len(products), start + _PRODUCTS_AT_ONCE))
        part = products.iloc[rows]
        texts = (tf.constant(part[c].tolist()) for c in ("name", "description", "extra"))
        yield rows, count_ngrams(*texts)


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The sorted hashes of the known n-grams, and their IDF followed by that of the unknown."""

    hashes: np.ndarray
    idf: np.ndarray

    def features(
        self, products: pd.DataFrame
    ) -> Iterator[tuple[slice, sparse.csr_array, np.ndarray]]:
        """Yields some rows, their features, and their familiarity."""
        hashes, idf = tf.constant(self.hashes), tf.constant(self.idf)
        for rows, ngrams in ngram_batches(products):
            count = rows.stop - rows.start
            found = weigh_ngrams(ngrams, count, hashes, idf)
            places = (found.rows.numpy().astype(np.int32), found.columns.numpy())
            matrix = sparse.csr_array((found.values.numpy(), places), (count, len(self.hashes)))
            yield rows, matrix, found.familiarity.numpy()


@dataclasses.dataclass(frozen=True)
class LexicalMember:
    """Linear classifiers for the ends and for their ancestors.

    Attributes:
        weights: [n-grams, classifiers]
        biases: [classifiers]
        mixing: [classifiers, ends], which adds up the margins that make each end's score.
    """

    taxonomy: Taxonomy
    vocabulary: Vocabulary
    weights: sparse.csr_array
    biases: np.ndarray
    mixing: sparse.csr_array

    def predict(self, products: pd.DataFrame) -> Probabilities:
        result = Probabilities.empty(len(products), self.taxonomy)
        for rows, features, familiarity in self.vocabulary.features(products):
            scores = ((features @ self.weights).toarray() + self.biases) @ self.mixing
            ends = special.softmax(_MARGIN_SCALE * scores, axis=1)
            result.fill(rows, Probabilities(self.taxonomy.conditionals(ends), familiarity))
        return result

    def save(self, folder: MemberDir) -> None:
        tensors = {"biases": self.biases, **dataclasses.asdict(self.vocabulary)}
        for name, matrix in {"weights": self.weights, "mixing": self.mixing}.items():
            tensors |= {f"{name}.{part}": getattr(matrix, part) for part in _CSR_PARTS}
        with storage.replacing(folder.lexical) as temporary:
            temporary.write_bytes(safetensors.numpy.save(tensors))

    @classmethod
    def load(cls, folder: MemberDir, taxonomy: Taxonomy) -> "LexicalMember":
        def matrix(name: str, rows: int, columns: int) -> sparse.csr_array:
            parts = tuple(tensors[f"{name}.{part}"] for part in _CSR_PARTS)
            loaded = sparse.csr_array(parts, shape=(rows, columns))
            loaded.check_format()
            return loaded

        try:
            tensors = safetensors.numpy.load_file(folder.lexical)
            vocabulary, biases = Vocabulary(tensors["hashes"], tensors["idf"]), tensors["biases"]
            weights = matrix("weights", len(vocabulary.hashes), len(biases))
            mixing = matrix("mixing", len(biases), len(taxonomy.ends))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{folder.lexical} is damaged, or belongs to another model.") from error
        return cls(taxonomy, vocabulary, weights, biases, mixing)


_CSR_PARTS = ("data", "indices", "indptr")
