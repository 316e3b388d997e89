"""A whole model as one SavedModel, from raw text to categories."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from prodcls.ensemble.cascade import Cascade
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average
from prodcls.export import decoding
from prodcls.export.answers import AnswersGraph
from prodcls.export.text import TextCleaner
from prodcls.members.base import Member
from prodcls.members.kinds import kind_of, tree_member
from prodcls.members.sketch import sketch
from prodcls.members.tensor_ops import TENSORS

# A request is worked through in slices, so that its size does not decide the memory needed.
_PRODUCTS_AT_ONCE = 128
_ENCODED_AT_ONCE = 32


class _Servable(tf.Module):
    def __init__(
        self,
        ensemble: Ensemble,
        members: Mapping[str, Sequence[Member]],
        answers: AnswersGraph | None,
        cascade: Cascade | None,
    ) -> None:
        super().__init__()
        self._cascade = cascade
        is_heavy = not cascade and any(kind_of(name).uses_encoder for name in members)
        self._at_once = _ENCODED_AT_ONCE if is_heavy else _PRODUCTS_AT_ONCE
        self._cleaner = TextCleaner()
        self._members = {name: [m.graph() for m in folds] for name, folds in members.items()}
        self._taxonomy = answers.taxonomy if answers else ensemble.taxonomy
        self._ensemble = ensemble
        self._answers = answers

    def serve(self, name: tf.Tensor, description: tf.Tensor, *extras: tf.Tensor) -> dict:
        for other in (description, *extras):
            message = "Every input needs one text for each product."
            tf.debugging.assert_equal(tf.size(other), tf.size(name), message)
        extra = tf.strings.join(extras, " ") if extras else tf.zeros_like(name)
        texts = (
            self._cleaner.plain_text(name),
            self._cleaner.plain_description(description),
            self._cleaner.plain_text(extra),
        )
        _, classes, confidences = tf.while_loop(
            lambda start, *_: start < tf.size(name),
            functools.partial(self._predict_slice, texts),
            (0, tf.zeros([0], tf.int32), tf.zeros([0, self._taxonomy.depth])),
            shape_invariants=tuple(map(tf.TensorShape, ([], [None], [None, self._taxonomy.depth]))),
            parallel_iterations=1,
        )
        return decoding.decode(self._taxonomy, classes, confidences)

    def _predict_slice(
        self,
        texts: Sequence[tf.Tensor],
        start: tf.Tensor,
        classes: tf.Tensor,
        confidences: tf.Tensor,
    ) -> tuple[tf.Tensor, ...]:
        stop = start + self._at_once
        part = [column[start:stop] for column in texts]
        if not self._answers:
            prediction = self._predict(part, {})
        elif name := tree_member(self._ensemble.members):
            scores = self._score(name, part)
            prediction = self._answers(part, self._predict(part, {name: scores}), scores.features)
        else:
            prediction = self._answers(part, self._predict(part, {}), sketch(*part))
        classes = tf.concat([classes, prediction.classes], 0)
        confidences = tf.concat([confidences, decoding.route_confidences(prediction)], 0)
        return stop, classes, confidences

    def _score(self, name: str, texts: Sequence[tf.Tensor]) -> Probabilities:
        return average(fold(*texts) for fold in self._members[name])

    def _merge(self, texts: Sequence[tf.Tensor], known: dict[str, Probabilities]) -> Prediction:
        others = {name: self._score(name, texts) for name in self._members if name not in known}
        return self._ensemble.merge(known | others, TENSORS)

    def _predict(self, texts: Sequence[tf.Tensor], known: dict[str, Probabilities]) -> Prediction:
        cascade = self._cascade
        if cascade is None:
            return self._merge(texts, known)
        known = known | {cascade.member: self._score(cascade.member, texts)}
        alone = cascade.merger.merge(self._ensemble.taxonomy, known, TENSORS)
        confidence = TENSORS.pick(alone.probabilities, alone.classes) * alone.trust
        unsure = tf.where(cascade.is_unsure(confidence, for_fills=False))  # [rows, 1]

        def of_unsure(x: tf.Tensor | None) -> tf.Tensor | None:
            return None if x is None else tf.gather_nd(x, unsure)

        def fields(prediction: Prediction) -> list[tf.Tensor]:
            return [prediction.probabilities, prediction.classes, prediction.trust]

        def with_blend() -> list[tf.Tensor]:
            own = {k: Probabilities(*map(of_unsure, vars(v).values())) for k, v in known.items()}
            blend = self._merge(list(map(of_unsure, texts)), own)
            pairs = zip(fields(alone), fields(blend), strict=True)
            return [tf.tensor_scatter_nd_update(old, unsure, new) for old, new in pairs]

        chosen = tf.cond(tf.size(unsure) > 0, with_blend, lambda: fields(alone))
        return Prediction(alone.taxonomy, *chosen)


def write_saved_model(
    folder: Path,
    inputs: Sequence[str],
    ensemble: Ensemble,
    members: Mapping[str, Sequence[Member]],
    answers: AnswersGraph | None = None,
    cascade: Cascade | None = None,
) -> None:
    """Writes one graph that cleans text, scores it, merges the members and decodes.

    Args:
        inputs: The signature's names for the name, the description and each extra column.
        members: For each name in the ensemble, the folds that are averaged.
    """
    servable = _Servable(ensemble, members, answers, cascade)
    specs = [tf.TensorSpec([None], tf.string, name) for name in inputs]
    signature = tf.function(servable.serve, autograph=False).get_concrete_function(*specs)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(servable, folder, {"serving_default": signature}, options)
