"""A whole model as one SavedModel, from raw text to categories."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.voting import average
from prodcls.export import decoding
from prodcls.export.answers import AnswersGraph
from prodcls.export.text import TextCleaner
from prodcls.members.base import Member
from prodcls.members.kinds import tree_member
from prodcls.members.sketch import sketch
from prodcls.members.tensor_ops import TENSORS

# A request is worked through in slices, so that its size does not decide the memory needed.
_PRODUCTS_AT_ONCE = 32


class _Servable(tf.Module):
    def __init__(
        self,
        ensemble: Ensemble,
        members: Mapping[str, Sequence[Member]],
        answers: AnswersGraph | None,
    ) -> None:
        super().__init__()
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
        stop = start + _PRODUCTS_AT_ONCE
        part = [column[start:stop] for column in texts]
        scores = {
            name: average(fold(*part) for fold in folds) for name, folds in self._members.items()
        }
        prediction = self._ensemble.merge(scores, TENSORS)
        if self._answers:
            name = tree_member(self._ensemble.members)
            features = scores[name].features if name else sketch(*part)
            prediction = self._answers(part, prediction, features)
        classes = tf.concat([classes, prediction.classes], 0)
        confidences = tf.concat([confidences, decoding.route_confidences(prediction)], 0)
        return stop, classes, confidences


def write_saved_model(
    folder: Path,
    inputs: Sequence[str],
    ensemble: Ensemble,
    members: Mapping[str, Sequence[Member]],
    answers: AnswersGraph | None = None,
) -> None:
    """Writes one graph that cleans text, scores it, merges the members and decodes.

    Args:
        inputs: The signature's names for the name, the description and each extra column.
        members: For each name in the ensemble, the folds that are averaged.
    """
    servable = _Servable(ensemble, members, answers)
    specs = [tf.TensorSpec([None], tf.string, name) for name in inputs]
    signature = tf.function(servable.serve, autograph=False).get_concrete_function(*specs)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(servable, folder, {"serving_default": signature}, options)
