"""Turns a folder's answers into a `Learned`, and keeps the result for the next process."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy
from scipy import sparse

from prodcls.arrays import slices
from prodcls.data.folds import even_sample
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.learned import Learned
from prodcls.inference.members import Members
from prodcls.runs import atomic
from prodcls.runs.answers import Answer
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import Taxonomy

# The regression's time grows with the cube of this. Further answers hold for their own products.
_MOST_EXAMPLES = 8000
_LEAST_CONFIDENCE = 1e-4


class _Example(NamedTuple):
    features: np.ndarray
    confidences: sparse.csr_array  # [1, the members' classes]


class Learner:
    """Fits to answers, and runs the members once for each answered product."""

    def __init__(self, folder: RunDir, members: Members) -> None:
        self._folder = folder
        self._members = members
        self._model_digest = hashlib.sha256(folder.model.read_bytes()).hexdigest()
        self._examples: dict[str, _Example] = {}
        self._taxonomy = members.taxonomy

    def taxonomy_of(self, answers: Sequence[Answer]) -> Taxonomy:
        """Returns the members' taxonomy, with the categories that the answers add."""
        base = self._members.taxonomy
        new = {answer.path for answer in answers}.difference(base.classes)
        if not new:
            return base
        if set(self._taxonomy.classes) != new.union(base.classes):
            self._taxonomy = Taxonomy([*base.classes, *new], base.official_ids)
        return self._taxonomy

    def remember(self, texts: Sequence[str], base: Prediction, features: np.ndarray) -> None:
        """Takes what the members said of products that are being answered, by `Answer.text`."""
        confidences = base.probabilities * base.trust[:, None]
        kept = sparse.csr_array(np.where(confidences >= _LEAST_CONFIDENCE, confidences, 0))
        for row, text in enumerate(texts):
            self._examples[text] = _Example(features[row], kept[row : row + 1])

    def fit(self, answers: Sequence[Answer]) -> Learned:
        """Learns from one answer or more."""
        taxonomy = self.taxonomy_of(answers)
        examples = [answer for answer in answers if answer.is_example] or list(answers)
        classes = taxonomy.class_numbers(answer.path for answer in examples)
        rows = np.sort(even_sample(classes, _MOST_EXAMPLES, np.random.default_rng(0)))
        examples = [examples[row] for row in rows]
        new = [answer for answer in examples if answer.text not in self._examples]
        for part in slices(len(new), self._members.chunk_size):
            chunk = new[part]
            predicted = self._members.predict_with_features(pd.DataFrame(chunk))
            self.remember([answer.text for answer in chunk], *predicted)
        features, confidences = zip(*(self._examples[a.text] for a in examples), strict=True)
        columns = self.base_columns(taxonomy, np.unique(classes[rows]))
        before = sparse.vstack(confidences, "csr")[:, columns].toarray() * (columns >= 0)
        return Learned.fit(taxonomy, classes[rows], np.stack(features), before.astype(np.float32))

    def base_columns(self, taxonomy: Taxonomy, classes: np.ndarray) -> np.ndarray:
        """Returns the members' number for each of these classes, or -1 for a new one."""
        known = self._members.taxonomy.known_class_numbers
        return np.array([(known([path]) or [-1])[0] for path in taxonomy.paths(classes)])

    def store(self, answers: Sequence[Answer], learned: Learned) -> None:
        """Saves the next process the work of `fit`."""
        arrays = {name: getattr(learned, name) for name in ("columns", "examples", "coefficients")}
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        arrays["digest"] = self._digest(answers, safetensors.numpy.save(arrays))
        atomic.write_bytes(self._folder.learned, safetensors.numpy.save(arrays))

    def load_or_fit(self, answers: Sequence[Answer]) -> Learned:
        """Reads what was stored for these very answers and this very model, or else fits."""
        with contextlib.suppress(OSError, KeyError, safetensors.SafetensorError):
            arrays = safetensors.numpy.load(self._folder.learned.read_bytes())
            digest = arrays.pop("digest")
            if np.array_equal(digest, self._digest(answers, safetensors.numpy.save(arrays))):
                return Learned(self.taxonomy_of(answers), **arrays)
        return self.fit(answers)

    def _digest(self, answers: Sequence[Answer], content: bytes) -> np.ndarray:
        described = json.dumps([self._model_digest, answers]).encode()
        return np.frombuffer(hashlib.sha256(described + content).digest(), np.uint8)
