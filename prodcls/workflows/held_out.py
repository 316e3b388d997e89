"""The members' scores for the products that they did not learn from."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.probabilities import Probabilities
from prodcls.runs.layout import Job
from prodcls.runs.probability_files import read_probabilities
from prodcls.runs.run import Run


@dataclasses.dataclass(frozen=True)
class HeldOutScores:
    """Reads these members' probability files for these folds of a round.

    Attributes:
        every_variant: Keep all rows. Otherwise a product's first row stands for its variants.
    """

    run: Run
    round: int
    names: Sequence[str]
    folds: Sequence[int]
    every_variant: bool = False

    @functools.cached_property
    def products(self) -> pd.DataFrame:
        """The products, in the order of every array here."""
        products = self.run.labelled[self.run.labelled["fold"].isin(self.folds)]
        chosen = products if self.every_variant else products.drop_duplicates("group")
        return chosen.reset_index(drop=True)

    @functools.cached_property
    def labels(self) -> HeldOutLabels:
        """What the products' right answers are."""
        classes = self.products["label"].to_numpy()
        is_seen = np.zeros(len(classes), bool)
        for fold in self.folds:
            rows = self._rows(fold)
            is_seen[rows] = self._seen_classes(fold)[classes[rows]]
        sizes = np.bincount(self.run.labelled["label"], minlength=len(self.run.taxonomy.classes))
        return HeldOutLabels(classes, list(self.products["other_labels"]), is_seen, sizes)

    @functools.cached_property
    def members(self) -> dict[str, Probabilities]:
        """Each member's scores."""
        return {
            name: Probabilities.assemble(
                len(self.products), ((self._rows(f), self._read(name, f)) for f in self.folds)
            )
            for name in self.names
        }

    def _rows(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.products["fold"] == fold)

    def _seen_classes(self, fold: int) -> np.ndarray:
        learned = self.run.labelled["label"][self.run.labelled["fold"] != fold]
        return np.isin(range(len(self.run.taxonomy.classes)), learned)

    def _read(self, name: str, fold: int) -> Probabilities:
        """Reads a job's scores, with the classes that only its fold has ruled out.

        Their products stand for new ones whose category is missing from the labels. A member that
        learned the category's name would place some rightly, which no model can do for those.
        """
        run = self.run
        ids = pd.Index(run.labelled["id"][run.labelled["fold"] == fold])
        path = run.folder.job(Job(name, fold, self.round)).held_out
        wanted = ids.get_indexer(self.products["id"].iloc[self._rows(fold)])
        stored = read_probabilities(path, ids, run.taxonomy)[wanted]
        is_seen = self._seen_classes(fold)
        if is_seen.all() or run.settings.merge == "vote":  # The paper's scores stay raw.
            return stored
        scores = np.where(
            is_seen, run.taxonomy.class_log_probabilities(stored.conditionals), -np.inf
        )
        conditionals = run.taxonomy.conditionals(special.softmax(scores, axis=1))
        return dataclasses.replace(stored, conditionals=conditionals)
