"""Loads a finished folder's members, and merges their scores."""

import gc

import numpy as np
import pandas as pd

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average
from prodcls.members.base import Member, MemberSpec
from prodcls.members.kinds import kind_of, tree_member
from prodcls.runs.checksums import verify_checksums
from prodcls.runs.layout import Job, JobDir, RunDir
from prodcls.runs.model_manifest import ModelManifest

# Past this many bytes of weights, as in the paper's 85 models, one is loaded at a time.
_RESIDENT_BYTES = 2 * 10**9
_SCORES_AT_ONCE = 4_000_000
_MOST_PRODUCTS_AT_ONCE = 8192


class Members:
    """Predicts as the model did when it was trained, before any answer.

    Args:
        is_fast: The members may round, and the cascade's first answers alone where it is sure.
        for_fills: The cascade asks the other members about more products.
    """

    def __init__(
        self, folder: RunDir, manifest: ModelManifest, is_fast: bool, for_fills: bool
    ) -> None:
        self._for_fills = for_fills
        self._folder = folder
        self._manifest = manifest
        self._is_fast = is_fast
        self.ensemble = manifest.ensemble(folder)
        self.taxonomy = self.ensemble.taxonomy
        is_light = folder.weight_bytes(manifest.jobs) <= _RESIDENT_BYTES
        self._stays_loaded = is_light or all(job.fold is None for job in manifest.jobs)
        self._loaded: dict[Job, Member] = {}

    @property
    def chunk_size(self) -> int:
        """How many products to predict at once."""
        return max(256, min(_MOST_PRODUCTS_AT_ONCE, _SCORES_AT_ONCE // self.taxonomy.edge_count))

    def load(self) -> None:
        """Loads now what would otherwise be loaded at the first product."""
        for job in self._manifest.jobs if self._stays_loaded else ():
            self._member(job)

    def predict(self, products: pd.DataFrame) -> Prediction:
        """Predicts for a frame of `name`, `description` and `extra`."""
        return self._predict(products, {})

    def predict_with_features(self, products: pd.DataFrame) -> tuple[Prediction, np.ndarray]:
        """Also returns unit vectors that tell which products are alike."""
        if name := tree_member(self.ensemble.members):
            scores = self._score(name, products)
            return self._predict(products, {name: scores}), np.asarray(scores.features)
        from prodcls.members.sketch import sketch_products  # It loads TensorFlow.

        return self.predict(products), sketch_products(products)

    def _predict(self, products: pd.DataFrame, known: dict[str, Probabilities]) -> Prediction:
        cascade = self._manifest.cascade
        if not self._is_fast or cascade is None:
            return self._merge(products, known)
        known = known | {cascade.member: self._score(cascade.member, products)}
        return cascade.predict(
            self.taxonomy,
            known[cascade.member],
            lambda rows: self._merge(products.iloc[rows], {k: v[rows] for k, v in known.items()}),
            self._for_fills,
        )

    def _merge(self, products: pd.DataFrame, known: dict[str, Probabilities]) -> Prediction:
        names = (name for name in self.ensemble.members if name not in known)
        return self.ensemble.merge(known | {name: self._score(name, products) for name in names})

    def _score(self, name: str, products: pd.DataFrame) -> Probabilities:
        jobs = (job for job in self._manifest.jobs if job.member == name)
        return average(self._member(job).score(products) for job in jobs)

    def _member(self, job: Job) -> Member:
        if job not in self._loaded:
            if not self._stays_loaded:
                self._loaded.clear()
                gc.collect()  # A Keras model's references are cyclic.
            ensemble = self.ensemble
            spec = MemberSpec(job.member, ensemble.labelled, self._manifest.settings, ensemble.tree)
            self._loaded[job] = load_member(spec, self._folder.job(job), self._is_fast)
        return self._loaded[job]


def load_member(spec: MemberSpec, folder: JobDir, fast: bool = False) -> Member:
    """Loads the member that a finished job stored."""
    verify_checksums(folder.member)
    return kind_of(spec.name).member_class.load(spec, folder.member, fast)
