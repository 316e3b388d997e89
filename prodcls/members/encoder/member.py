"""The member that is a fine-tuned encoder under masked-softmax heads."""

import dataclasses
from typing import Self

import pandas as pd
import tensorflow as tf
from typing_extensions import override

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import Member, MemberSpec, TrainingRecord, TrainingTask
from prodcls.members.encoder.heads_file import load_heads, save_heads
from prodcls.members.encoder.int8 import Int8Network
from prodcls.modeling.network import Network
from prodcls.pretrained.folder import Pretrained, open_encoder
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.int8 import load_int8, save_int8
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.weights import load_backbone, save_backbone
from prodcls.runs.layout import MemberDir


def _tokenizer(pretrained: Pretrained, spec: MemberSpec) -> Tokenizer:
    return Tokenizer(pretrained, spec.settings.input_mode, spec.settings.max_length)


@dataclasses.dataclass(frozen=True)
class EncoderMember(Member):
    """A tokenizer and a `Network`. `pretrained` describes the encoder, for saving it."""

    pretrained: Pretrained
    tokenizer: Tokenizer
    network: Network

    @classmethod
    @override
    def fit(cls, task: TrainingTask) -> tuple[Self, TrainingRecord]:
        from prodcls.members.encoder.fit import fine_tune  # Prediction needs none of it.

        if task.first_fold:  # A warm start costs a fraction of starting again.
            pretrained = open_encoder(task.first_fold.member.encoder)
        else:
            pretrained = find_encoder(task.spec.settings.encoder)
        tokenizer = _tokenizer(pretrained, task.spec)
        network, record = fine_tune(task, pretrained, tokenizer)
        return cls(pretrained, tokenizer, network), record

    @override
    def score(self, products: pd.DataFrame) -> Probabilities:
        tokens = self.tokenizer(products)
        return Probabilities(self.network.predict(tokens), tokens.familiarity)

    @override
    def save(self, folder: MemberDir, fast: bool = False) -> None:
        save_backbone(self.network.backbone, self.pretrained, folder.encoder)
        save_heads(self.network, folder)
        if fast:
            save_int8(self.network.backbone, self.pretrained, folder.path)

    @classmethod
    @override
    def load(cls, spec: MemberSpec, folder: MemberDir, fast: bool = False) -> Self:
        pretrained = open_encoder(folder.encoder)
        if fast and (int8 := load_int8(pretrained, folder.path)):
            network: Network = Int8Network(spec, int8)
        else:
            network = Network(spec.name, load_backbone(pretrained), spec.taxonomy, spec.settings)
        load_heads(network, folder)
        return cls(pretrained, _tokenizer(pretrained, spec), network)

    @override
    def graph(self) -> tf.Module:
        return _EncoderGraph(self)


class _EncoderGraph(tf.Module):
    def __init__(self, member: EncoderMember) -> None:
        super().__init__()
        network = member.network
        # Only these are saved, not the Keras layers, so the model loads without Keras.
        self._weights = [*network.backbone.variables.values(), *network.head_variables]
        self._splitter = member.tokenizer.pieces.splitter
        self._member = member

    def __call__(self, *texts: tf.Tensor) -> Probabilities:
        tokens, familiarity = self._member.tokenizer.batch(*texts)
        return Probabilities(self._member.network(tokens), familiarity)
