"""The member that is kernel ridge regression over a frozen sentence encoder."""

import dataclasses
from typing import Self

import pandas as pd
import tensorflow as tf
from typing_extensions import override

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import Member, MemberSpec, TrainingRecord, TrainingTask
from prodcls.members.embedding.embedder import Embedder, training_embedder, views_of
from prodcls.members.embedding.ridge import KernelRidge
from prodcls.pretrained.folder import open_encoder
from prodcls.pretrained.int8 import load_int8, save_int8
from prodcls.pretrained.precision import full_float32
from prodcls.pretrained.weights import load_backbone, save_backbone
from prodcls.runs.layout import MemberDir

_FILE = "ridge.safetensors"
_PRODUCTS_AT_ONCE = 2048


@dataclasses.dataclass(frozen=True)
class EmbeddingMember(Member):
    """Fits in seconds, since the encoder only runs forward, and once for each text."""

    embedder: Embedder
    ridge: KernelRidge

    @classmethod
    @override
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        from prodcls.members.embedding.fit import fit_ridge  # Prediction needs none of it.

        embedder = training_embedder(task.spec.settings)
        return cls(embedder, fit_ridge(task, embedder)), TrainingRecord()

    @override
    def score(self, products: pd.DataFrame) -> Probabilities:
        starts = range(0, len(products), _PRODUCTS_AT_ONCE)
        batches = (slice(start, start + _PRODUCTS_AT_ONCE) for start in starts)
        parts = ((rows, self._score_batch(products.iloc[rows])) for rows in batches)
        return Probabilities.assemble(len(products), parts)

    def _score_batch(self, products: pd.DataFrame) -> Probabilities:
        with full_float32():
            scores = self.ridge(*map(tf.constant, self.embedder(products)))
        return Probabilities(*(tensor.numpy() for tensor in vars(scores).values()))

    @override
    def save(self, folder: MemberDir, fast: bool = False) -> None:
        save_backbone(self.embedder.backbone, self.embedder.pretrained, folder.encoder)
        self.ridge.write(folder.path / _FILE)
        if fast:
            save_int8(self.embedder.backbone, self.embedder.pretrained, folder.path)

    @classmethod
    @override
    def load(cls, spec: MemberSpec, folder: MemberDir, fast: bool = False) -> Self:
        pretrained = open_encoder(folder.encoder)
        int8 = load_int8(pretrained, folder.path) if fast else None
        backbone = int8 or load_backbone(pretrained)
        views = views_of(spec.settings)
        embedder = Embedder(pretrained, backbone, views, spec.settings.max_length, bool(int8))
        return cls(embedder, KernelRidge.read(folder.path / _FILE, spec.taxonomy))

    @override
    def graph(self) -> tf.Module:
        return _EmbeddingGraph(self)


class _EmbeddingGraph(tf.Module):
    def __init__(self, member: EmbeddingMember) -> None:
        super().__init__()
        self._weights = list(member.embedder.backbone.variables.values())
        self._splitters = [tokenizer.pieces.splitter for tokenizer in member.embedder.tokenizers]
        self._ridge = member.ridge
        self._embedder = member.embedder

    def __call__(self, *texts: tf.Tensor) -> Probabilities:
        views = [tokenizer.batch(*texts) for tokenizer in self._embedder.tokenizers]
        vectors = tf.stack([self._embedder.pool(tokens) for tokens, _ in views], axis=1)
        _, familiarity = views[-1]
        return self._ridge(vectors, familiarity)
