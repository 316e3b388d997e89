"""Fits the lexical member."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from prodcls.modeling.lexical_member import STORED_FLOAT, LexicalMember, Vocabulary, ngram_batches
from prodcls.progress import Progress
from prodcls.taxonomy import Taxonomy
from prodcls.training.examples import category_name_examples
from prodcls.training.svm import solve_duals

_MAX_VOCABULARY = 2_000_000
_SMALLEST_WEIGHT = 0.02
_ANCESTOR_WEIGHT = 0.5
# Classifiers are solved in groups whose dense weights take at most this many floats.
_GROUP_FLOATS = 400_000_000
_GROUP_CLASSIFIERS = 512
# Other groups' products that a group learns from, if it has fewer of its own.
_OUTSIDERS = 10_000
# Neighbours keep only their strong, uncommon n-grams, which bounds the cost of a prediction.
_MOST_NEIGHBOURS = 20_000
_MOST_NEIGHBOURS_OF_AN_NGRAM = 200
_SMALLEST_FEATURE = 0.05


def fit_lexical(products: pd.DataFrame, taxonomy: Taxonomy, seed: int, label: str) -> LexicalMember:
    """Learns from labelled products, and from the name of each category."""
    examples = pd.concat([products, category_name_examples(taxonomy)], ignore_index=True)
    vocabulary = _learn_vocabulary(examples)
    features = sparse.vstack([matrix for _, matrix, _ in vocabulary.features(examples)], "csr")
    ends = taxonomy.end_numbers(examples["path"])
    covers, mixing = _plan_classifiers(taxonomy)

    # Rare ends weigh as much as common ones. Classifiers of ancestors are left unweighted.
    sizes = covers @ np.bincount(ends, minlength=len(taxonomy.ends))
    costs = np.where(covers.sum(axis=1) == 1, len(ends) / len(taxonomy.ends) / sizes, 1)

    rng = np.random.default_rng(seed)
    progress = Progress(label, "classifiers", covers.shape[0])
    weights, biases = [], []
    for group in _groups(covers.shape[0], features):
        rows = _rows_for(features, covers[group].sum(axis=0)[ends] > 0, rng)
        positive = covers[group].T.tocsr()[ends[rows]].astype(bool).toarray()
        part = features[rows]
        duals = solve_duals(part, positive, costs[group], rng)
        weights.append(_pruned((duals.T.tocsr() @ part).T, _SMALLEST_WEIGHT))
        biases.append(duals.sum(axis=0))
        progress.advance(duals.shape[1])
    linear = sparse.hstack(weights).tocsr(), np.concatenate(biases), mixing
    return LexicalMember(taxonomy, vocabulary, *linear, *_neighbours(features, ends, rng))


def _neighbours(
    features: sparse.csr_array, ends: np.ndarray, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """Where there are too many products, those of the largest categories are left out."""
    shuffled = rng.permutation(len(ends))
    ranks = pd.Series(shuffled).groupby(ends[shuffled]).cumcount().to_numpy()
    rows = shuffled[np.argsort(ranks, kind="stable")[:_MOST_NEIGHBOURS]]
    chosen = _pruned(features[rows], _SMALLEST_FEATURE)
    chosen.data[np.bincount(chosen.indices)[chosen.indices] > _MOST_NEIGHBOURS_OF_AN_NGRAM] = 0
    chosen.eliminate_zeros()
    return chosen.T.tocsr(), ends[rows]


def _learn_vocabulary(examples: pd.DataFrame) -> Vocabulary:
    every_hash = np.concatenate([ngrams.hashes.numpy() for _, ngrams in ngram_batches(examples)])
    hashes, counts = np.unique(every_hash, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_VOCABULARY])
    idf = np.log((1 + len(examples)) / (1 + np.append(counts[kept], 0))) + 1
    return Vocabulary(hashes[kept], idf.astype(np.float32))


def _plan_classifiers(taxonomy: Taxonomy) -> tuple[sparse.csr_array, sparse.csr_array]:
    """One classifier for each distinct set of ends under a choice, relatives side by side.

    Returns:
        Two matrices, [classifiers, ends]: the ends that each classifier covers, and its share in
        their scores. An end's score is its own margin plus half the mean margin of its ancestors.
    """
    by_choice = taxonomy.routes.T.tocsr()
    # Ends are in alphabetical order, so those under one node form a range.
    ranges = sorted(
        {(ends.min(), ends.max()) for ends in np.split(by_choice.indices, by_choice.indptr[1:-1])}
    )
    ranges = [(first, last) for first, last in ranges if last - first + 1 < len(taxonomy.ends)]
    classifiers = np.repeat(np.arange(len(ranges)), [last - first + 1 for first, last in ranges])
    ends = np.concatenate([np.arange(first, last + 1) for first, last in ranges])
    is_own = np.bincount(classifiers)[classifiers] == 1
    ancestors = (np.bincount(ends) - 1)[ends]
    # With no ancestors an end stands in for them, so that all scores have one scale.
    own_share = 1 + _ANCESTOR_WEIGHT * (ancestors == 0)
    shares = np.where(is_own, own_share, _ANCESTOR_WEIGHT / np.maximum(ancestors, 1))
    covers = sparse.csr_array((np.ones(len(ends), np.int32), (classifiers, ends)))
    return covers, sparse.csr_array((shares.astype(np.float32), (classifiers, ends)))


def _groups(classifiers: int, features: sparse.csr_array) -> Iterator[slice]:
    shared_features = max(1, int(np.sum(np.bincount(features.indices) > 1)))
    count = -(-classifiers // min(_GROUP_CLASSIFIERS, _GROUP_FLOATS // shared_features))
    return (slice(classifiers * i // count, classifiers * (i + 1) // count) for i in range(count))


def _rows_for(
    features: sparse.csr_array, inside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A group's own products, the others most like them, and as many others at random."""
    own, others = np.flatnonzero(inside), np.flatnonzero(~inside)
    half = max(_OUTSIDERS, len(own)) // 2
    if len(others) <= 2 * half:
        return np.arange(len(inside))
    contrast = np.where(inside, 1 / len(own), -1 / len(others)).astype(np.float32) @ features
    ranked = others[np.argsort(-(features @ contrast)[others])]
    return np.sort(np.concatenate([own, ranked[:half], rng.choice(ranked[half:], half, False)]))


def _pruned(matrix: sparse.sparray, smallest: float) -> sparse.sparray:
    matrix.data[np.abs(matrix.data) < smallest] = 0
    matrix.eliminate_zeros()
    matrix.data[:] = matrix.data.astype(STORED_FLOAT)
    return matrix.copy()  # The copy lets go of the unpruned arrays.
