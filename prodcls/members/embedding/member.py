"""The member that scores every node from a frozen sentence encoder."""

import dataclasses
from typing import Self

import pandas as pd
import tensorflow as tf
from typing_extensions import override

from prodcls.arrays import slices
from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import Member, MemberSpec, TrainingRecord, TrainingTask
from prodcls.members.embedding.embedder import Embedded, Embedder
from prodcls.members.embedding.scorer import Scorer
from prodcls.pretrained.folder import open_encoder
from prodcls.pretrained.int8 import load_int8, save_int8
from prodcls.pretrained.precision import full_float32
from prodcls.pretrained.sentence import SentenceSettings
from prodcls.pretrained.weights import load_backbone, save_pretrained_backbone
from prodcls.runs.layout import MemberDir
from prodcls.threads import map_on_cores

_FILE = "scorer.safetensors"
_EMBEDDED_AT_ONCE = 2048
_SCORED_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class EmbeddingMember(Member):
    """Fits in seconds, since the encoder only runs forward, and once for each text."""

    embedder: Embedder
    scorer: Scorer

    @classmethod
    @override
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        # Prediction needs none of it.
        from prodcls.members.embedding.fit import fit_scorer, training_embedder

        embedder = training_embedder(task.spec.settings)
        return cls(embedder, fit_scorer(task, embedder)), TrainingRecord()

    @override
    def score(self, products: pd.DataFrame) -> Probabilities:
        batches = slices(len(products), _EMBEDDED_AT_ONCE)
        with full_float32():
            parts = ((rows, self._score_batch(products.iloc[rows])) for rows in batches)
            return Probabilities.assemble(len(products), parts)

    def _score_batch(self, products: pd.DataFrame) -> Probabilities:
        embedded = self.embedder(products)

        def score(rows: slice) -> Probabilities:
            scores = self.scorer(Embedded(*(field[rows] for field in embedded)))
            return Probabilities(*(x if x is None else x.numpy() for x in vars(scores).values()))

        batches = slices(len(products), _SCORED_AT_ONCE)
        parts = zip(batches, map_on_cores(score, batches), strict=True)
        return Probabilities.assemble(len(products), parts)

    @override
    def save(self, folder: MemberDir, fast: bool = False) -> None:
        embedder = self.embedder
        save_pretrained_backbone(embedder.backbone, embedder.pretrained, folder.encoder)
        embedder.sentence.write(folder.encoder)
        self.scorer.write(folder.path / _FILE)
        if fast:
            save_int8(embedder.backbone, embedder.pretrained, folder.path, is_pretrained=True)

    @classmethod
    @override
    def load(cls, spec: MemberSpec, folder: MemberDir, fast: bool = False) -> Self:
        pretrained = open_encoder(folder.encoder)
        sentence = SentenceSettings.read(folder.encoder)
        if fast and (int8 := load_int8(pretrained, folder.path)):
            embedder = Embedder(pretrained, sentence, int8, spec.settings, dtype=None)
        else:
            embedder = Embedder(pretrained, sentence, load_backbone(pretrained), spec.settings)
        return cls(embedder, Scorer.read(folder.path / _FILE, spec))

    @override
    def graph(self) -> tf.Module:
        return _EmbeddingGraph(self)


class _EmbeddingGraph(tf.Module):
    def __init__(self, member: EmbeddingMember) -> None:
        super().__init__()
        self._weights = list(member.embedder.backbone.variables.values())
        self._splitter = member.embedder.tokenizer.pieces.splitter
        self._scorer = member.scorer
        self._embedder = member.embedder

    def __call__(self, *texts: tf.Tensor) -> Probabilities:
        return self._scorer(self._embedder.in_graph(*texts))
