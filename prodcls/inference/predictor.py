"""Predicts with a finished model or run."""

import gc

import numpy as np
import pandas as pd

from prodcls.config import LEXICAL
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.probabilities import Member, Probabilities
from prodcls.ensemble.voting import average
from prodcls.runs import versioned
from prodcls.runs.layout import Job, RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.taxonomy import Taxonomy

# Past this many bytes of weights, as in the paper's 85 models, one is loaded at a time.
_RESIDENT_BYTES = 2 * 10**9
_SCORES_AT_ONCE = 4_000_000
_MOST_PRODUCTS_AT_ONCE = 4096


class Predictor:
    """Unless `exact`, a model's encoder runs in int8, and only where the lexical member is unsure.

    A run of the paper's pipeline is always exact, so that it repeats its own predictions.
    """

    def __init__(self, folder: RunDir, exact: bool = False) -> None:
        self._folder = folder
        self.exact = exact
        self.manifest = ModelManifest.read(folder)
        self.taxonomy = Taxonomy.from_json(versioned.read_json(folder.taxonomy))
        self._is_fast = not exact and all(job.fold is None for job in self.manifest.jobs)
        self._stays_loaded = folder.weight_bytes(self.manifest.jobs) <= _RESIDENT_BYTES
        self._loaded: dict[Job, Member] = {}

    @property
    def chunk_size(self) -> int:
        """How many products to pass to `predict` at once."""
        return max(256, min(_MOST_PRODUCTS_AT_ONCE, _SCORES_AT_ONCE // self.taxonomy.edge_count))

    def load_members(self) -> None:
        """Loads now what would otherwise be loaded at the first product."""
        if self._stays_loaded:
            self._loaded = {job: self._load(job) for job in self.manifest.jobs}

    def predict(self, products: pd.DataFrame) -> Prediction:
        if not self._is_fast or self.manifest.cascade is None:
            return self._merge(products, {})
        lexical = self._opinion(LEXICAL, products)
        alone = self.manifest.cascade.merger.merge(self.taxonomy, {LEXICAL: lexical})
        unsure = np.flatnonzero(alone.confidence < self.manifest.cascade.threshold)
        if len(unsure) == 0:
            return alone
        return alone.with_rows(
            unsure, self._merge(products.iloc[unsure], {LEXICAL: lexical[unsure]})
        )

    def _merge(self, products: pd.DataFrame, known: dict[str, Probabilities]) -> Prediction:
        others = {
            n: self._opinion(n, products) for n in self.manifest.merger.weights if n not in known
        }
        return self.manifest.merger.merge(self.taxonomy, known | others)

    def _opinion(self, name: str, products: pd.DataFrame) -> Probabilities:
        return average(
            self._predict(job, products) for job in self.manifest.jobs if job.member == name
        )

    def _predict(self, job: Job, products: pd.DataFrame) -> Probabilities:
        if job not in self._loaded:
            if not self._stays_loaded:
                self._loaded.clear()
                gc.collect()  # A Keras model's references are cyclic.
            self._loaded[job] = self._load(job)
        return self._loaded[job].predict(products)

    def _load(self, job: Job) -> Member:
        # Imported late, so that a mistake in the input is reported before TensorFlow loads.
        from prodcls.inference.members import load_member
        from prodcls.modeling.int8_member import accelerated

        member = load_member(self._folder, job, self.taxonomy, self.manifest.settings)
        return accelerated(member) if self._is_fast else member
