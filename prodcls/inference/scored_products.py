"""Products that the members have scored once, and that each new answer only corrects."""

import shutil
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd

from prodcls.arrays import slices
from prodcls.ensemble.decoding import Prediction
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.runs.answers import Answer

# Answers push few of a product's likeliest classes down, so one of these stays the best other.
_BEST_KEPT = 8
_ROWS_AT_ONCE = 4096


class ScoredProducts:
    """Holds the members' prediction for every product, with the probabilities in a scratch file.

    Attributes:
        features: [products, width], unit vectors whose cosines tell which products are alike.
    """

    def __init__(
        self, predictor: Predictor, products: pd.DataFrame, advance: Callable[[int], object]
    ) -> None:
        self.products = products
        self._predictor = predictor
        members = predictor.members
        shape = (max(1, len(products)), len(members.taxonomy.classes))
        # Writing to a mapped file on a full disk would kill the process.
        if (needed := 2 * shape[0] * shape[1]) > shutil.disk_usage(tempfile.gettempdir()).free:
            raise UserError(
                f"The review needs {needed / 1e9:.1f} GB in {tempfile.gettempdir()}. "
                "Make room there, or name another folder in TMPDIR."
            )
        with tempfile.TemporaryFile() as scratch:
            self._probabilities = np.memmap(scratch, np.float16, "w+", shape=shape)
        self._classes = np.zeros(len(products), np.int32)
        self._trust = np.zeros(len(products), np.float32)
        self._best = np.zeros((len(products), min(_BEST_KEPT, shape[1])), np.int32)
        self.features = np.zeros((0, 0), np.float32)
        for rows in slices(len(products), members.chunk_size):
            base, features = members.predict_with_features(products.iloc[rows])
            if rows.start == 0:
                self.features = np.zeros((len(products), features.shape[1]), np.float32)
            self.features[rows] = features
            self._probabilities[rows] = base.probabilities
            self._classes[rows] = base.classes
            self._trust[rows] = base.trust
            self._best[rows] = base.candidates(_BEST_KEPT)
            advance(len(features))

    def _base(self, rows: np.ndarray) -> Prediction:
        probabilities = self._probabilities[rows].astype(np.float32)
        taxonomy = self._predictor.members.taxonomy
        return Prediction(taxonomy, probabilities, self._classes[rows], self._trust[rows])

    def predict(self, rows: np.ndarray, products: pd.DataFrame | None = None) -> Prediction:
        """Returns what the predictor would say now of these rows, given as `products` or not."""
        products = self.products.iloc[rows] if products is None else products
        return self._predictor.corrected(products, self._base(rows), self.features[rows])

    def share_with_learner(self, rows: np.ndarray) -> None:
        """Saves the members from running again for products that are about to be answered."""
        texts = [Answer.about(row, ()).text for row in self.products.iloc[rows].itertuples()]
        self._predictor.learner.remember(texts, self._base(rows), self.features[rows])

    def choices(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the classes and the confidence of `predict`, at no cost for the tree's size."""
        parts = np.array_split(rows, max(1, -(-len(rows) // _ROWS_AT_ONCE)))
        classes, confidence = map(np.concatenate, zip(*map(self._choices, parts), strict=True))
        answered = self._predictor.answered_classes(self.products.iloc[rows])
        return np.where(answered >= 0, answered, classes), np.where(answered >= 0, 1, confidence)

    def _choices(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predictor = self._predictor
        learned = predictor.learned
        trust = self._trust[rows, None]
        best = self._best[rows]  # The chosen class comes first.
        best_scores = self._probabilities[rows[:, None], best] * trust
        if learned is None or not len(rows):
            return best[:, 0], best_scores[:, 0]
        if learned.taxonomy is not predictor.members.taxonomy:
            best = learned.taxonomy.class_numbers(predictor.members.taxonomy.classes)[best]
        columns = predictor.learner.base_columns(learned.taxonomy, learned.columns)
        before = self._probabilities[rows[:, None], columns] * trust * (columns >= 0)
        after = learned.rescore(before, self.features[rows])
        classes = np.hstack([np.broadcast_to(learned.columns, after.shape), best])
        scores = np.hstack([after, np.where(learned.is_column[best], 0, best_scores)])
        each = np.arange(len(rows))
        new_best = classes[each, scores.argmax(axis=1)]
        chosen = learned.choose(new_best, best[each, best_scores.argmax(axis=1)], best[:, 0])
        score = np.where(classes == chosen[:, None], scores, 0).max(axis=1)
        return chosen, score / (1 + np.sum(after - before, axis=1))
