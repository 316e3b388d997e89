"""Predicts with a finished model or run, and with the answers that it has been given."""

import numpy as np
import pandas as pd

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.learned import Learned
from prodcls.evaluation.confidence import Assurance
from prodcls.inference.learner import Learner
from prodcls.inference.members import Members
from prodcls.runs.answers import Answer, AnswerIndex, answers_stamp, read_answers
from prodcls.runs.layout import FolderKind, RunDir
from prodcls.runs.model_manifest import ModelManifest


class Predictor:
    """Loads a folder's members as it needs them, merges their scores and applies the answers.

    Unless `exact`, a model takes the fast path: its members may round, and the cascade's first
    member answers alone where it is sure. A run is always exact, so it repeats its own predictions.

    Args:
        for_fills: Spend more time on the confidence of fairly sure answers. `assurance` needs it.

    Attributes:
        taxonomy: What it predicts: the members' classes, and any that answers have added.

    Example:
        prediction = Predictor(RunDir("checkpoints/shop")).predict(products)
        prediction.paths, prediction.confidence
    """

    def __init__(self, folder: RunDir, exact: bool = False, for_fills: bool = False) -> None:
        self.folder = folder
        self.exact = exact
        self.manifest = ModelManifest.read(folder)
        self._is_fast = not exact and self.manifest.kind == FolderKind.MODEL
        self.members = Members(folder, self.manifest, self._is_fast, for_fills)
        self.learner = Learner(folder, self.members)
        self.chunk_size = self.members.chunk_size
        self._stamp: tuple[int, ...] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Reads the folder's answers again if they have changed, and returns whether they have."""
        stamp = answers_stamp(self.folder)
        if stamp == self._stamp:
            return False
        self.answers: list[Answer] = read_answers(self.folder)
        self.index = AnswerIndex(self.answers)
        self.taxonomy = self.learner.taxonomy_of(self.answers)
        self._learned: Learned | None = None
        # The last entry serves the products that have no answer, whose number is -1.
        classes = self.taxonomy.class_numbers(answer.path for answer in self.answers)
        self._answered_classes = np.append(classes, -1).astype(np.int32)
        self._stamp = stamp
        return True

    @property
    def learned(self) -> Learned | None:
        """What the answers change, if there are any."""
        if self.answers and self._learned is None:
            self._learned = self.learner.load_or_fit(self.answers)
        return self._learned

    def store_learned(self) -> None:
        """Saves the next process the work of learning from the answers."""
        if self.learned:
            self.learner.store(self.answers, self.learned)

    @property
    def assurance(self) -> Assurance:
        """What the held-out products showed of this predictor, if it is `for_fills`."""
        return self.manifest.assurance if self._is_fast else self.manifest.exact_assurance

    def answered_classes(self, products: pd.DataFrame) -> np.ndarray:
        """Returns the class that the user gave each product, or -1."""
        return self._answered_classes[self.index.find(products)]

    def predict(self, products: pd.DataFrame, by_likeness: bool = False) -> Prediction:
        """Predicts for a frame of `name`, `description`, `extra` and perhaps `id`.

        Args:
            by_likeness: Take an answered product for any other.
        """
        if not self.answers:
            return self.members.predict(products)
        base, features = self.members.predict_with_features(products)
        return self.corrected(None if by_likeness else products, base, features)

    def corrected(
        self, products: pd.DataFrame | None, base: Prediction, features: np.ndarray
    ) -> Prediction:
        """Applies the answers to what the members said, and gives `products` their own."""
        if self.learned is None:
            return base
        own = np.full(len(features), -1) if products is None else self.answered_classes(products)
        return self.learned.apply(base, features, own)
