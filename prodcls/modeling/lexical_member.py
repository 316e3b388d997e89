"""The member that is a sparse linear model of word and character n-grams."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
import tensorflow as tf
from scipy import sparse, special

from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.ensemble.probabilities import Probabilities
from prodcls.errors import UserError
from prodcls.modeling.lexical_features import NgramCounts, count_ngrams, weigh_ngrams
from prodcls.modeling.threads import map_on_cores
from prodcls.runs import atomic
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy

_PRODUCTS_AT_ONCE = 512
_SCORED_AT_ONCE = 32  # So that the terms stay in the processor's cache.
# Turns SVM margins into fair probabilities, for a vote. A blend fits its own scale.
_MARGIN_SCALE = 6.0
_SPREAD_POWER = 0.7
LIKENESS_WEIGHT = 0.8
# The weights and neighbours hold values of this type, to keep the file small.
STORED_FLOAT = np.float16


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(count, start + size)) for start in range(0, count, size)]


def _texts(products: pd.DataFrame) -> list[tf.Tensor]:
    return [tf.constant(products[column].tolist()) for column in TEXT_COLUMNS]


def ngram_batches(products: pd.DataFrame) -> Iterator[NgramCounts]:
    for rows in _slices(len(products), _PRODUCTS_AT_ONCE):
        yield count_ngrams(*_texts(products.iloc[rows]))


def _dense_product(features: sparse.csr_array, matrix: sparse.csr_array) -> np.ndarray:
    """`features @ matrix`. Few of its entries are zero, and so this is quicker than SciPy's way."""
    terms = matrix[features.indices]
    terms.data *= np.repeat(features.data, np.diff(terms.indptr))
    by_product = terms.data, terms.indices, terms.indptr[features.indptr]
    return sparse.csr_array(by_product, (features.shape[0], matrix.shape[1])).toarray()


def score_scale(lead: Any) -> Any:
    """Text with few known n-grams has all its margins close together, so small gaps mean more.

    Args:
        lead: The best score less the median one, as an array or a tensor.
    """
    return _MARGIN_SCALE / (lead + 1 / _MARGIN_SCALE) ** _SPREAD_POWER


def _probabilities(scores: np.ndarray) -> np.ndarray:
    scale = score_scale(scores.max(axis=1) - np.median(scores, axis=1))
    return special.softmax(scores * scale[:, None], axis=1)


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The sorted hashes of the known n-grams, and their IDF followed by that of the unknown."""

    hashes: np.ndarray
    idf: np.ndarray

    @functools.cached_property
    def _tensors(self) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.constant(self.hashes), tf.constant(self.idf)

    def features(self, products: pd.DataFrame) -> tuple[sparse.csr_array, np.ndarray]:
        """[products, n-grams], and each product's familiarity."""

        def weigh(rows: slice) -> tuple[sparse.csr_array, np.ndarray]:
            found = weigh_ngrams(*_texts(products.iloc[rows]), *self._tensors)
            places = (found.rows.numpy().astype(np.int32), found.columns.numpy())
            shape = (rows.stop - rows.start, len(self.hashes))
            return sparse.csr_array(
                (found.values.numpy(), places), shape
            ), found.familiarity.numpy()

        parts = map_on_cores(weigh, _slices(len(products), _PRODUCTS_AT_ONCE))
        matrices, familiarity = zip(*parts, strict=True)
        return sparse.vstack(matrices, "csr"), np.concatenate(familiarity)


@dataclasses.dataclass(frozen=True)
class LexicalMember:
    """Linear classifiers for the ends and their ancestors, and each end's nearest known product.

    Attributes:
        weights: [n-grams, classifiers]
        biases: [classifiers]
        mixing: [classifiers, classes], which adds up the margins that make each end's score.
        neighbours: [n-grams, known products], their telling features.
        neighbour_ends: [known products]
    """

    taxonomy: Taxonomy
    vocabulary: Vocabulary
    weights: sparse.csr_array
    biases: np.ndarray
    mixing: sparse.csr_array
    neighbours: sparse.csr_array
    neighbour_classes: np.ndarray

    def predict(self, products: pd.DataFrame) -> Probabilities:
        result = Probabilities.empty(len(products), self.taxonomy)
        batches = _slices(len(products), _PRODUCTS_AT_ONCE)
        parts = map_on_cores(lambda rows: self._predict_batch(products.iloc[rows]), batches)
        for rows, part in zip(batches, parts, strict=True):
            result.fill(rows, part)
        return result

    def _predict_batch(self, products: pd.DataFrame) -> Probabilities:
        features, familiarity = self.vocabulary.features(products)
        parts = [self._scores(features[rows]) for rows in _slices(len(products), _SCORED_AT_ONCE)]
        classes = _probabilities(np.concatenate(parts))
        return Probabilities(self.taxonomy.conditionals(classes), familiarity)

    def _scores(self, features: sparse.csr_array) -> np.ndarray:
        scores = (_dense_product(features, self.weights) + self.biases) @ self.mixing
        order, classes, starts = self._neighbours_by_class
        likeness = _dense_product(features, self.neighbours).take(order, axis=1)
        scores[:, classes] += LIKENESS_WEIGHT * np.maximum.reduceat(likeness, starts, axis=1)
        return scores

    @functools.cached_property
    def _neighbours_by_class(self) -> tuple[np.ndarray, ...]:
        """Their order by end, the ends that have any, and where each of those starts."""
        order = np.argsort(self.neighbour_classes)
        return order, *np.unique(self.neighbour_classes[order], return_index=True)

    def save(self, folder: MemberDir) -> None:
        tensors = {"biases": self.biases, "neighbour_ends": self.neighbour_classes}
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
        atomic.write_bytes(folder.lexical, safetensors.numpy.save(tensors))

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
            vocabulary = Vocabulary(tensors["hashes"], tensors["idf"])
            biases = tensors["biases"]
            weights = matrix("weights", len(vocabulary.hashes), len(biases))
            mixing = matrix("mixing", len(biases), len(taxonomy.classes))
            neighbour_classes = tensors["neighbour_ends"]
            neighbours = matrix("neighbours", len(vocabulary.hashes), len(neighbour_classes))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{folder.lexical} is damaged, or belongs to another model.") from error
        return cls(taxonomy, vocabulary, weights, biases, mixing, neighbours, neighbour_classes)
