"""Fits the lexical member."""

import numpy as np
import pandas as pd
from scipy import sparse

from prodcls.config import Settings
from prodcls.data.folds import even_sample
from prodcls.members.lexical.model import STORED_FLOAT, LinearModel
from prodcls.members.lexical.svm import solve
from prodcls.members.lexical.vocabulary import Vocabulary
from prodcls.progress import Progress
from prodcls.taxonomy import Taxonomy
from prodcls.threads import map_on_cores
from prodcls.training.examples import category_name_examples, example_weights

_SMALLEST_WEIGHT = 0.02
_ANCESTOR_WEIGHT = 0.5
# Past this many products times classifiers, or dense weights, classifiers are solved in groups.
_MOST_DUALS = 10_000_000
_MOST_WEIGHTS = 400_000_000
_GROUP_CLASSIFIERS = 128
_PASSES = 4
_PASSES_IN_GROUPS = 3
_MOST_THREADS = 4  # Each holds one group's weights.
# Other groups' products that a group learns from, if it has fewer of its own.
_NEGATIVES = 5000
_SMALLEST_INFORMATIVE = 0.08  # Weaker features are not worth the time when choosing negatives.
# Neighbours keep only their strong, uncommon n-grams, which bounds the cost of a prediction.
_MOST_NEIGHBOURS = 20_000
_MOST_NEIGHBOURS_OF_AN_NGRAM = 200
_SMALLEST_FEATURE = 0.05
# These predict faster and no worse. The audit finds more wrong labels without them.
_MOST_LEAN_NEIGHBOURS_OF_AN_NGRAM = 32
_LEAN_SCALE = 0.5


def fit_linear_model(
    products: pd.DataFrame, taxonomy: Taxonomy, settings: Settings, label: str
) -> LinearModel:
    """Learns from labelled products, and from the name of each category."""
    examples = pd.concat([products, category_name_examples(taxonomy)], ignore_index=True)
    vocabulary = Vocabulary.learn(examples)
    features = vocabulary.features(examples)
    row_weights = example_weights(examples)
    classes = taxonomy.class_numbers(examples["path"])
    covers, mixing = _plan_classifiers(taxonomy)

    rng = np.random.default_rng(settings.seed)
    groups = _groups(covers.shape[0], features)
    # Rare classes weigh as much as common ones. Classifiers of ancestors are left unweighted, and
    # so are groups, whose sample of negatives already favours their own classes.
    sizes = covers @ np.bincount(classes, minlength=len(taxonomy.classes))
    is_balanced = (covers.sum(axis=1) == 1) & (len(groups) == 1)
    costs = np.where(is_balanced, len(classes) / len(taxonomy.classes) / sizes, 1)
    # A lone group covers every product, and so has no negatives to choose.
    informative = _pruned(features.copy(), _SMALLEST_INFORMATIVE) if len(groups) > 1 else features

    rngs = rng.spawn(len(groups)) if len(groups) > 1 else [rng]

    def solve_group(number: int) -> tuple[sparse.csc_array, np.ndarray]:
        group = groups[number]
        rows = _rows_for(covers[group], classes, informative, rngs[number])
        positive = covers[group].T.tocsr()[classes[rows]].astype(bool).toarray()
        problem = features[rows], positive, costs[group], row_weights[rows]
        passes = _PASSES if len(groups) == 1 else _PASSES_IN_GROUPS
        weights, biases = solve(*problem, rngs[number], _SMALLEST_WEIGHT, passes)
        return _as_stored(weights).tocsc(), biases

    progress = Progress(label, "classifiers", covers.shape[0])
    weights = []
    biases = []
    for own_weights, own_biases in map_on_cores(solve_group, range(len(groups)), _MOST_THREADS):
        weights.append(own_weights)
        biases.append(own_biases)
        progress.advance(len(own_biases))
    linear = sparse.hstack(weights).tocsr(), np.concatenate(biases), mixing
    neighbours = _neighbours(features, classes, settings.lean_neighbours, rng)
    return LinearModel(taxonomy, vocabulary, *linear, *neighbours)


def _neighbours(
    features: sparse.csr_array, classes: np.ndarray, is_lean: bool, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    rows = even_sample(classes, _MOST_NEIGHBOURS, rng)
    chosen = _pruned(features[rows], _SMALLEST_FEATURE)
    most = _MOST_LEAN_NEIGHBOURS_OF_AN_NGRAM if is_lean else _MOST_NEIGHBOURS_OF_AN_NGRAM
    chosen.data[np.bincount(chosen.indices)[chosen.indices] > most] = 0
    chosen.eliminate_zeros()
    return (chosen * _LEAN_SCALE if is_lean else chosen).T.tocsr(), classes[rows]


def _plan_classifiers(taxonomy: Taxonomy) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Plans one classifier for each distinct set of classes under an edge, relatives side by side.

    Returns:
        Two matrices, [classifiers, classes]: the classes that each classifier covers, and its share
        in their scores. A class's score is its own margin plus half its ancestors' mean margin.
    """
    by_edge = taxonomy.routes.T.tocsr()
    # Classes are in alphabetical order, so those under one node form a range.
    ranges = sorted(
        {
            (classes.min(), classes.max())
            for classes in np.split(by_edge.indices, by_edge.indptr[1:-1])
        }
    )
    # Nothing can be learned about a range of all classes, but a lone class still needs its score.
    ranges = [(a, b) for a, b in ranges if b - a + 1 < len(taxonomy.classes)] or ranges
    classifiers = np.repeat(np.arange(len(ranges)), [last - first + 1 for first, last in ranges])
    classes = np.concatenate([np.arange(first, last + 1) for first, last in ranges])
    is_own = np.bincount(classifiers)[classifiers] == 1
    ancestors = (np.bincount(classes) - 1)[classes]
    # With no ancestors a class stands in for them, so that all scores have one scale.
    own_share = 1 + _ANCESTOR_WEIGHT * (ancestors == 0)
    shares = np.where(is_own, own_share, _ANCESTOR_WEIGHT / np.maximum(ancestors, 1))
    covers = sparse.csr_array((np.ones(len(classes), np.int32), (classifiers, classes)))
    return covers, sparse.csr_array((shares.astype(np.float32), (classifiers, classes)))


def _groups(classifiers: int, features: sparse.csr_array) -> list[slice]:
    shared_features = int(np.sum(np.bincount(features.indices) > 1))
    is_small = classifiers <= min(
        _MOST_DUALS / features.shape[0], _MOST_WEIGHTS / (shared_features + 1)
    )
    count = 1 if is_small else -(-classifiers // _GROUP_CLASSIFIERS)
    return [slice(classifiers * i // count, classifiers * (i + 1) // count) for i in range(count)]


def _rows_for(
    covers: sparse.csr_array,
    classes: np.ndarray,
    informative: sparse.csr_array,
    rng: np.random.Generator,
) -> np.ndarray:
    """Chooses the products that a group of classifiers learns from.

    They are those of its own classes, a sample of the rest under its ancestors, the other products
    that are most like its own, and as many others at random.
    """
    is_own = covers[covers.sum(axis=1) == 1].sum(axis=0)[classes] > 0
    is_covered = covers.sum(axis=0)[classes] > 0
    own = np.flatnonzero(is_own)
    others = np.flatnonzero(~is_covered)
    half = max(_NEGATIVES, len(own)) // 2
    relatives = rng.permutation(np.flatnonzero(is_covered & ~is_own))[:half]
    if len(others) > 2 * half:
        contrast = np.where(is_covered, 1 / is_covered.sum(), -1 / len(others)).astype(np.float32)
        ranked = others[np.argsort(-(informative @ (contrast @ informative))[others])]
        others = np.concatenate([ranked[:half], rng.choice(ranked[half:], half, False)])
    return np.sort(np.concatenate([own, relatives, others]))


def _pruned(matrix: sparse.sparray, smallest: float) -> sparse.sparray:
    matrix.data[np.abs(matrix.data) < smallest] = 0
    matrix.eliminate_zeros()
    return _as_stored(matrix).copy()  # The copy lets go of the unpruned arrays.


def _as_stored(matrix: sparse.sparray) -> sparse.sparray:
    """Rounds in place, so that a model scores the same before it is saved and after."""
    matrix.data[:] = matrix.data.astype(STORED_FLOAT)
    return matrix
