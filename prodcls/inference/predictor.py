"""Predicts with a finished model or run."""

import gc

import pandas as pd

from prodcls import storage
from prodcls.config import LEXICAL
from prodcls.ensemble.decoding import Verdict
from prodcls.ensemble.voting import average
from prodcls.inference.model_card import ModelCard
from prodcls.probabilities import Member, Probabilities
from prodcls.run_dir import Job, RunDir
from prodcls.taxonomy import Taxonomy

# Past this many bytes of weights, as in the paper's 85 models, one is loaded at a time.
_RESIDENT_BYTES = 2 * 10**9
_SCORES_AT_ONCE = 4_000_000


class Predictor:
    def __init__(self, folder: RunDir) -> None:
        self._folder = folder
        self.card = ModelCard.read(folder)
        self.taxonomy = Taxonomy.from_json(storage.read_json(folder.taxonomy))
        files = (file for job in self.card.jobs for file in folder.job(job).member.path.rglob("*"))
        self._stays_loaded = sum(file.stat().st_size for file in files) <= _RESIDENT_BYTES
        self._loaded: dict[Job, Member] = {}

    @property
    def chunk_size(self) -> int:
        """How many products to pass to `judge` at once."""
        return max(256, min(10_000, _SCORES_AT_ONCE // self.taxonomy.choice_count))

    def load_members(self) -> None:
        """Loads now what would otherwise be loaded at the first product."""
        if self._stays_loaded:
            self._loaded = {job: self._load(job) for job in self.card.jobs}

    def judge(self, products: pd.DataFrame) -> Verdict:
        members = {
            name: average(self._predict(j, products) for j in self.card.jobs if j.member == name)
            for name in self.card.merger.weights
        }
        return self.card.merger.merge(self.taxonomy, members)

    def _predict(self, job: Job, products: pd.DataFrame) -> Probabilities:
        if job not in self._loaded:
            if not self._stays_loaded:
                self._loaded.clear()
                gc.collect()  # A Keras model's references are cyclic.
            self._loaded[job] = self._load(job)
        return self._loaded[job].predict(products)

    def _load(self, job: Job) -> Member:
        # Imported late, so that a mistake in the input is reported before TensorFlow loads.
        folder = self._folder.job(job).member
        if job.member == LEXICAL:
            from prodcls.modeling.lexical_member import LexicalMember

            return LexicalMember.load(folder, self.taxonomy)
        from prodcls.modeling.encoder_member import EncoderMember

        return EncoderMember.load(job.member, folder, self.taxonomy, self.card.settings)
