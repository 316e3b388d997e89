"""Turns products into an encoder's tokens, in TensorFlow ops that a SavedModel can hold."""

import abc
import dataclasses
import os
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
import tensorflow_text as text
from typing_extensions import override

from prodcls.arrays import slices
from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.pretrained.backbone import Tokens
from prodcls.pretrained.folder import Pretrained
from prodcls.threads import MOST_THREADS, map_on_cores

TEXTS_SPEC = [tf.TensorSpec([None], tf.string)] * len(TEXT_COLUMNS)

_PREDICTION_BATCH = 32
_PRODUCTS_AT_ONCE = 256
# Text this far past the token limit is never read, so it need not be tokenized.
_CHARACTERS_PER_TOKEN = 50
_SHORTEST_WORD = 3


def text_tensors(products: pd.DataFrame) -> list[tf.Tensor]:
    """Returns the names, descriptions and extra texts, as `TEXTS_SPEC` describes them."""
    return [tf.constant(products[column].tolist(), tf.string) for column in TEXT_COLUMNS]


def _graphs_at_once() -> int:
    """Two fill each other's pauses, and more would only take memory, unless each has one core."""
    if tf.config.get_visible_devices("GPU"):
        return 1
    return MOST_THREADS if os.environ.get("TF_NUM_INTRAOP_THREADS") == "1" else 2


class Subwords(abc.ABC):
    """The base of each family's way from text to token ids. It is made from a `Pretrained`.

    Attributes:
        pads_left: Whether a batch has its padding before the tokens.
        splitter: The tensorflow-text tokenizer, which a SavedModel must keep.
        letters: For each token, its text without the mark of its place in a word.
        continues: For each token, whether it continues the word before it.
    """

    pads_left: bool
    splitter: Any
    letters: list[str]
    continues: list[bool]

    @abc.abstractmethod
    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Returns the token ids of each text, without special tokens."""

    @abc.abstractmethod
    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Joins segments with the special tokens, and returns word ids and type ids."""

    def special_token_count(self, segments: int) -> int:
        """Returns how many tokens `frame` adds to that many segments."""
        return segments + 1


class FairseqFraming(Subwords):
    """Frames a pair as `<s> A </s> </s> B </s>`, with one token type, padded on the right."""

    pads_left = False
    _cls: int
    _sep: int

    @override
    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        first, *second = segments
        parts = [first, first[:, :0], *second] if second else segments
        words, _ = text.combine_segments(parts, self._cls, self._sep)
        return words, tf.zeros_like(words)

    @override
    def special_token_count(self, segments: int) -> int:
        return 2 * segments


@dataclasses.dataclass(frozen=True)
class TokenRows:
    """The tokens of many products, one after another with no padding."""

    word_ids: np.ndarray
    type_ids: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray
    familiarity: np.ndarray
    pads_left: bool

    def pad(self, rows: np.ndarray) -> Tokens:
        """Returns these products as one batch."""
        lengths = self.lengths[rows, None]
        positions = np.arange(lengths.max()) - (lengths.max() - lengths) * self.pads_left
        mask = ((positions >= 0) & (positions < lengths)).astype(np.int32)
        places = (self.starts[rows, None] + positions) * mask
        return Tokens(self.word_ids[places] * mask, self.type_ids[places] * mask, mask)

    def map_batches(
        self,
        compute: Callable[[Tokens], tf.Tensor],
        rows: np.ndarray | None = None,
        is_single_threaded: bool = False,
    ) -> np.ndarray:
        """Computes a vector for each of `rows`, or for all, in batches of like length.

        Args:
            is_single_threaded: `compute` uses one core, however TensorFlow is set up.
        """
        threads = MOST_THREADS if is_single_threaded else _graphs_at_once()
        rows = np.arange(len(self.lengths)) if rows is None else rows
        order = np.argsort(self.lengths[rows], kind="stable")
        batches = np.split(order, range(_PREDICTION_BATCH, len(order), _PREDICTION_BATCH))
        computed = map_on_cores(lambda own: compute(self.pad(rows[own])).numpy(), batches, threads)
        results = np.empty((0, 0), np.float32)
        for batch, values in zip(batches, computed, strict=True):
            if len(results) == 0:
                results = np.empty((len(rows), values.shape[1]), np.float32)
            results[batch] = values
        return results


class Tokenizer:
    """Tokenizes products for one encoder, with the truncation of one --input_mode.

    Example:
        tokenizer = Tokenizer(find_encoder("google-bert/bert-base-uncased"), "pair", 200)
        batch = tokenizer(products).pad(np.arange(32))
    """

    def __init__(self, pretrained: Pretrained, input_mode: str, max_length: int) -> None:
        self.pieces: Subwords = pkgutil.resolve_name(pretrained.format.subwords)(pretrained)
        max_length = min(max_length, pretrained.config.max_tokens or max_length)
        self._input_mode = input_mode
        self._max_length = max_length
        letters = self.pieces.letters
        continues = np.array(self.pieces.continues)
        is_letters = np.array([piece.isalpha() for piece in letters])
        is_long = np.array([len(piece) >= _SHORTEST_WORD for piece in letters])
        # [pieces, 3]: is it letters, could it be a whole word, and does it continue one?
        kinds = np.stack([is_letters, is_letters & is_long & ~continues, continues], axis=1)
        self._kinds = tf.constant(kinds)
        self._tokenize = tf.function(self._combine, input_signature=TEXTS_SPEC, autograph=False)

    def _split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        limit = self._max_length * _CHARACTERS_PER_TOKEN
        return self.pieces.split(tf.strings.substr(texts, 0, limit, unit="UTF8_CHAR"))

    def _combine(
        self, names: tf.Tensor, descriptions: tf.Tensor, extras: tf.Tensor
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor, tf.Tensor]:
        """Returns word ids and type ids, each [products, (tokens)], and the familiarity."""
        name = self._split(names)
        description = self._split(tf.where(descriptions == "", names, descriptions))
        # Extra columns come before the description, which is cut first, but cannot crowd it out.
        extra = self._split(extras)[:, : self._max_length // 3]
        parts = {
            "pair": [[name], [extra, description]],
            "sentence": [[name, extra, description]],
            "name": [[name, extra]],
            "description": [[extra, description]],
        }[self._input_mode]
        segments = [tf.concat(part, axis=1) for part in parts]
        room = self._max_length - self.pieces.special_token_count(len(segments))
        trimmed = text.WaterfallTrimmer(room).trim(segments)
        words, types = self.pieces.frame(trimmed)
        return words, types, self._familiarity(words)

    def _familiarity(self, words: tf.RaggedTensor) -> tf.Tensor:
        """The share of each product's letter tokens that are whole words; gibberish has few."""
        is_letters, is_word, continues = tf.unstack(tf.gather(self._kinds, words.values), axis=1)

        def count(flags: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(words.with_values(tf.cast(flags, tf.float32)), axis=1)

        return count(is_word & ~tf.roll(continues, -1, 0)) / tf.maximum(count(is_letters), 1)

    def batch(self, *texts: tf.Tensor) -> tuple[Tokens, tf.Tensor]:
        """Returns one padded batch and its familiarity, inside a graph."""
        words, types, familiarity = self._tokenize(*texts)
        parts = (words, types, tf.ones_like(words))
        if self.pieces.pads_left:
            return Tokens(*(p[:, ::-1].to_tensor()[:, ::-1] for p in parts)), familiarity
        return Tokens(*(part.to_tensor() for part in parts)), familiarity

    def __call__(self, products: pd.DataFrame) -> TokenRows:
        """Tokenizes a frame of `name`, `description` and `extra`."""

        def tokenize(rows: slice) -> tuple[tf.Tensor, ...]:
            words, types, familiarity = self._tokenize(*text_tensors(products.iloc[rows]))
            return words.values, types.values, np.diff(words.row_splits), familiarity

        parts = map_on_cores(tokenize, slices(len(products), _PRODUCTS_AT_ONCE))
        word_ids, type_ids, lengths, known = map(np.concatenate, zip(*parts, strict=True))
        starts = np.cumsum(lengths) - lengths
        return TokenRows(word_ids, type_ids, lengths, starts, known, self.pieces.pads_left)
