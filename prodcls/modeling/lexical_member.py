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
_SPREAD_POWER = 0.7
_LIKENESS_WEIGHT = 0.8
# The weights and neighbours hold values of this type, to keep the file small.
STORED_FLOAT = np.float16


def ngram_batches(products: pd.DataFrame) -> Iterator[tuple[slice, NgramCounts]]:
    for start in range(0, len(products), _PRODUCTS_AT_ONCE):
        rows = slice(start, min(len(products), start + _PRODUCTS_AT_ONCE))
        part = products.iloc[rows]
        texts = (tf.constant(part[c].tolist()) for c in ("name", "description", "extra"))
        yield rows, count_ngrams(*texts)


def _probabilities(scores: np.ndarray) -> np.ndarray:
    """Text with few known n-grams has all its margins close together, so small gaps mean more."""
    spread = scores.max(axis=1) - np.median(scores, axis=1) + 1 / _MARGIN_SCALE
    return special.softmax(scores * (_MARGIN_SCALE / spread**_SPREAD_POWER)[:, None], axis=1)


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
    """Linear classifiers for the ends and their ancestors, and each end's nearest known product.

    Attributes:
        weights: [n-grams, classifiers]
        biases: [classifiers]
        mixing: [classifiers, ends], which adds up the margins that make each end's score.
        neighbours: [n-grams, known products], their telling features.
        neighbour_ends: [known products]
    """

    taxonomy: Taxonomy
    vocabulary: Vocabulary
    weights: sparse.csr_array
    biases: np.ndarray
    mixing: sparse.csr_array
    neighbours: sparse.csr_array
    neighbour_ends: np.ndarray

    def predict(self, products: pd.DataFrame) -> Probabilities:
        result = Probabilities.empty(len(products), self.taxonomy)
        for rows, features, familiarity in self.vocabulary.features(products):
            scores = ((features @ self.weights).toarray() + self.biases) @ self.mixing
            scores += _LIKENESS_WEIGHT * self._likeness(features)
            ends = _probabilities(scores)
            result.fill(rows, Probabilities(self.taxonomy.conditionals(ends), familiarity))
        return result

    def _likeness(self, features: sparse.csr_array) -> np.ndarray:
        """[products, ends]: the largest dot product with a known product of each end."""
        pairs, ends = (features @ self.neighbours).tocoo(), len(self.taxonomy.ends)
        best = np.zeros(features.shape[0] * ends, np.float32)
        np.maximum.at(best, pairs.row * ends + self.neighbour_ends[pairs.col], pairs.data)
        return best.reshape(-1, ends)

    def save(self, folder: MemberDir) -> None:
        tensors = {"biases": self.biases, "neighbour_ends": self.neighbour_ends}
        tensors |= dataclasses.asdict(self.vocabulary)
        for name in ("weights", "mixing", "neighbours"):
            matrix = getattr(self, name)
            tensors |= {
                f"{name}.data": matrix.data.astype(
                    np.float32 if name == "mixing" else STORED_FLOAT
                ),
                f"{name}.indices": matrix.indices.astype(np.min_scalar_type(matrix.shape[1])),
                f"{name}.indptr": matrix.indptr,
            }
        with storage.replacing(folder.lexical) as temporary:
            temporary.write_bytes(safetensors.numpy.save(tensors))

    @classmethod
    def load(cls, folder: MemberDir, taxonomy: Taxonomy) -> "LexicalMember":
        def matrix(name: str, rows: int, columns: int) -> sparse.csr_array:
            data, indices, starts = (tensors[f"{name}.{p}"] for p in ("data", "indices", "indptr"))
            parts = data.astype(np.float32), indices.astype(np.int32), starts
            loaded = sparse.csr_array(parts, shape=(rows, columns))
            loaded.check_format()
            return loaded

        try:
            tensors = safetensors.numpy.load_file(folder.lexical)
            vocabulary, biases = Vocabulary(tensors["hashes"], tensors["idf"]), tensors["biases"]
            weights = matrix("weights", len(vocabulary.hashes), len(biases))
            mixing = matrix("mixing", len(biases), len(taxonomy.ends))
            neighbour_ends = tensors["neighbour_ends"]
            neighbours = matrix("neighbours", len(vocabulary.hashes), len(neighbour_ends))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{folder.lexical} is damaged, or belongs to another model.") from error
        return cls(taxonomy, vocabulary, weights, biases, mixing, neighbours, neighbour_ends)
