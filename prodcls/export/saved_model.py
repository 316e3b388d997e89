"""A whole model as one SavedModel, from raw text to categories."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from prodcls.ensemble.merger import Merger
from prodcls.export import decoding
from prodcls.export.members import EncoderGraph, LexicalGraph
from prodcls.export.text import TextCleaner
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.lexical_member import LexicalMember
from prodcls.taxonomy import Taxonomy

# A request is worked through in slices, so that its size does not decide the memory needed.
_PRODUCTS_AT_ONCE = 32


class _Servable(tf.Module):
    def __init__(
        self,
        taxonomy: Taxonomy,
        merger: Merger,
        members: Mapping[str, Sequence[EncoderMember | LexicalMember]],
    ) -> None:
        super().__init__()
        self._cleaner = TextCleaner()
        self._members = {
            name: [
                LexicalGraph(f) if isinstance(f, LexicalMember) else EncoderGraph(f) for f in folds
            ]
            for name, folds in members.items()
        }
        self._taxonomy = taxonomy
        self._merger = merger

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
            functools.partial(self._judge_slice, texts),
            (0, tf.zeros([0], tf.int32), tf.zeros([0, self._taxonomy.depth])),
            shape_invariants=tuple(map(tf.TensorShape, ([], [None], [None, self._taxonomy.depth]))),
            parallel_iterations=1,
        )
        return decoding.decode(self._taxonomy, classes, confidences)

    def _judge_slice(
        self,
        texts: Sequence[tf.Tensor],
        start: tf.Tensor,
        classes: tf.Tensor,
        confidences: tf.Tensor,
    ) -> tuple[tf.Tensor, ...]:
        stop = start + _PRODUCTS_AT_ONCE
        part = [column[start:stop] for column in texts]
        opinions = {
            name: decoding.average([fold(*part) for fold in folds])
            for name, folds in self._members.items()
        }
        chosen, along_routes = decoding.merge(self._merger, self._taxonomy, opinions)
        return stop, tf.concat([classes, chosen], 0), tf.concat([confidences, along_routes], 0)


def write_saved_model(
    folder: Path,
    inputs: Sequence[str],
    taxonomy: Taxonomy,
    merger: Merger,
    members: Mapping[str, Sequence[EncoderMember | LexicalMember]],
) -> None:
    """`inputs` names the signature's name, description and extra columns."""
    servable = _Servable(taxonomy, merger, members)
    specs = [tf.TensorSpec([None], tf.string, name) for name in inputs]
    signature = tf.function(servable.serve, autograph=False).get_concrete_function(*specs)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(servable, folder, {"serving_default": signature}, options)
