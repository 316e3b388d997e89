"""Predicts with a finished model or run."""

import gc

import pandas as pd

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average
from prodcls.evaluation.confidence import Assurance
from prodcls.members.base import Member, MemberSpec
from prodcls.members.kinds import kind_of
from prodcls.runs import versioned
from prodcls.runs.checksums import verify_checksums
from prodcls.runs.layout import FolderKind, Job, JobDir, RunDir
from prodcls.runs.model_manifest import ModelManifest

# Past this many bytes of weights, as in the paper's 85 models, one is loaded at a time.
_RESIDENT_BYTES = 2 * 10**9
_SCORES_AT_ONCE = 4_000_000
_MOST_PRODUCTS_AT_ONCE = 4096


class Predictor:
    """Loads a folder's members as it needs them, and merges their scores.

    Unless `exact`, a model takes the fast path: its members may round, and the cascade's first
    member answers alone where it is sure. A run is always exact, so it repeats its own predictions.

    Example:
        prediction = Predictor(RunDir("checkpoints/shop")).predict(products)
        prediction.paths, prediction.confidence
    """

    def __init__(self, folder: RunDir, exact: bool = False) -> None:
        self._folder = folder
        self.exact = exact
        self.manifest = ModelManifest.read(folder)
        self.taxonomy = versioned.read_taxonomy(folder.taxonomy)
        self._is_fast = not exact and self.manifest.kind == FolderKind.MODEL
        self._stays_loaded = folder.weight_bytes(self.manifest.jobs) <= _RESIDENT_BYTES
        self._loaded: dict[Job, Member] = {}

    @property
    def chunk_size(self) -> int:
        """How many products to pass to `predict` at once."""
        return max(256, min(_MOST_PRODUCTS_AT_ONCE, _SCORES_AT_ONCE // self.taxonomy.edge_count))

    @property
    def assurance(self) -> Assurance:
        """What the held-out products showed of the path that this predictor takes."""
        return self.manifest.assurance if self._is_fast else self.manifest.exact_assurance

    def load_members(self) -> None:
        """Loads now what would otherwise be loaded at the first product."""
        if self._stays_loaded:
            self._loaded = {job: self._load(job) for job in self.manifest.jobs}

    def predict(self, products: pd.DataFrame) -> Prediction:
        """Predicts for a frame of `name`, `description` and `extra`."""
        cascade = self.manifest.cascade
        if not self._is_fast or cascade is None:
            return self._merge(products, {})
        first = self._score(cascade.member, products)
        return cascade.predict(
            self.taxonomy,
            first,
            lambda rows: self._merge(products.iloc[rows], {cascade.member: first[rows]}),
        )

    def _merge(self, products: pd.DataFrame, known: dict[str, Probabilities]) -> Prediction:
        merger = self.manifest.merger
        others = {name: self._score(name, products) for name in merger.weights if name not in known}
        return merger.merge(self.taxonomy, known | others)

    def _score(self, name: str, products: pd.DataFrame) -> Probabilities:
        jobs = (job for job in self.manifest.jobs if job.member == name)
        return average(self._member(job).score(products) for job in jobs)

    def _member(self, job: Job) -> Member:
        if job not in self._loaded:
            if not self._stays_loaded:
                self._loaded.clear()
                gc.collect()  # A Keras model's references are cyclic.
            self._loaded[job] = self._load(job)
        return self._loaded[job]

    def _load(self, job: Job) -> Member:
        spec = MemberSpec(job.member, self.taxonomy, self.manifest.settings)
        return load_member(spec, self._folder.job(job), self._is_fast)


def load_member(spec: MemberSpec, folder: JobDir, fast: bool = False) -> Member:
    """Loads the member that a finished job stored."""
    verify_checksums(folder.member)
    return kind_of(spec.name).member_class.load(spec, folder.member, fast)
