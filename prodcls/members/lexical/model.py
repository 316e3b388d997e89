"""The lexical member's weights, and the arithmetic that scores products with them."""

import dataclasses
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy import sparse

from prodcls.arrays import NUMPY, Array, ArrayOps
from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.lexical.vocabulary import Vocabulary
from prodcls.runs import atomic, versioned
from prodcls.taxonomy import Taxonomy

# The weights and neighbours hold values of this type, to keep the file small.
STORED_FLOAT = np.float16
# Turns SVM margins into fair probabilities, for a vote. A blend fits its own scale.
_MARGIN_SCALE = 6.0
_SPREAD_POWER = 0.7
_SIMILARITY_WEIGHT = 0.8


@dataclasses.dataclass(frozen=True)
class LinearModel:
    """Linear classifiers for the classes and their ancestors, and known products as neighbours.

    Attributes:
        weights: [n-grams, classifiers]
        biases: [classifiers]
        mixing: [classifiers, classes], which adds up the margins that make each class's score.
        neighbours: [n-grams, known products], their informative features, scaled.
        neighbour_classes: [known products]
    """

    taxonomy: Taxonomy
    vocabulary: Vocabulary
    weights: sparse.csr_array
    biases: np.ndarray
    mixing: sparse.csr_array
    neighbours: sparse.csr_array
    neighbour_classes: np.ndarray

    def dense_weights(self, advantage: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the weights of the n-grams that many classifiers use, and each n-gram's row.

        Args:
            advantage: A term of a sparse row costs as much as this many of a dense one.

        The other n-grams' row is one past the end.
        """
        common = np.flatnonzero(np.diff(self.weights.indptr) * advantage > self.weights.shape[1])
        rows = np.full(self.weights.shape[0], len(common), np.int32)
        rows[common] = np.arange(len(common))
        return self.weights[common].toarray().astype(np.float32, copy=False), rows

    def class_scores(self, margins: Array, nearest: Array) -> Array:
        """Adds up each class's score, [products, classes].

        Args:
            margins: [products, classes], the features times `weights` and `mixing`.
            nearest: [products, classes], the similarity to each class's nearest neighbour.
        """
        return margins + self.biases @ self.mixing + _SIMILARITY_WEIGHT * nearest

    def probabilities(
        self, parts: list[Array], nearest: Array, familiarity: Array, ops: ArrayOps = NUMPY
    ) -> Probabilities:
        """Scores products, from the `weighted` features of each of their three parts."""
        words, characters, rest = (ops.times_sparse(part, self.mixing) for part in parts)
        scores = self.class_scores(words + characters + rest, nearest)
        # Text with few known n-grams has all its scores close together, so small gaps mean more.
        lead = ops.max(scores) - ops.median(scores)
        scale = _MARGIN_SCALE / (lead + 1 / _MARGIN_SCALE) ** _SPREAD_POWER
        conditionals = self.taxonomy.conditionals(ops.softmax(scores * scale[:, None]), ops)
        # The margin without its bias, and the name's share, which no sales text can supply.
        # Its words alone tell earrings from rings.
        best = ops.argmax(scores)
        words, characters, rest = (ops.pick(x, best) for x in (words, characters, rest))
        evidence = ops.stack([words + characters + rest, words + characters, words])
        return Probabilities(conditionals, familiarity, evidence)

    def write(self, path: Path) -> None:
        """Stores the model as safetensors."""
        tensors = {"biases": self.biases, "neighbour_ends": self.neighbour_classes}
        tensors |= {k: np.atleast_1d(v) for k, v in dataclasses.asdict(self.vocabulary).items()}
        for name in ("weights", "mixing", "neighbours"):
            matrix = getattr(self, name)
            value_type = np.float32 if name == "mixing" else STORED_FLOAT
            tensors[f"{name}.data"] = matrix.data.astype(value_type)
            tensors[f"{name}.indices"] = matrix.indices.astype(np.min_scalar_type(matrix.shape[1]))
            tensors[f"{name}.indptr"] = matrix.indptr
        atomic.write_bytes(path, safetensors.numpy.save(tensors))

    @classmethod
    def read(cls, path: Path, taxonomy: Taxonomy) -> "LinearModel":
        """Reads what `write` stored."""

        def matrix(name: str, rows: int, columns: int) -> sparse.csr_array:
            data, indices, starts = (tensors[f"{name}.{p}"] for p in ("data", "indices", "indptr"))
            # SciPy's own check lets these through, and its loops then read outside the arrays.
            if starts[-1] != len(data) or np.any(starts[1:] < starts[:-1]):
                raise ValueError(f"the rows of {name} are out of order")
            parts = data.astype(np.float32), indices.astype(np.int32), starts
            loaded = sparse.csr_array(parts, shape=(rows, columns))
            loaded.check_format()
            return loaded

        with versioned.reading(path):
            tensors = safetensors.numpy.load_file(path)
            splits_unspaced = bool(np.any(tensors.get("splits_unspaced")))
            vocabulary = Vocabulary(tensors["hashes"], tensors["idf"], splits_unspaced)
            biases = tensors["biases"]
            weights = matrix("weights", len(vocabulary.hashes), len(biases))
            mixing = matrix("mixing", len(biases), len(taxonomy.classes))
            neighbour_classes = tensors["neighbour_ends"]
            neighbours = matrix("neighbours", len(vocabulary.hashes), len(neighbour_classes))
            if len(vocabulary.idf) != len(vocabulary.hashes) + 1:
                raise ValueError("its n-grams and their weights do not match")
            if not np.isin(neighbour_classes, range(len(taxonomy.classes))).all():
                raise ValueError("it belongs to another taxonomy")
        return cls(taxonomy, vocabulary, weights, biases, mixing, neighbours, neighbour_classes)
