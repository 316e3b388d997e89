"""Turns products into BERT's tokens with tensorflow-text."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
import tensorflow as tf
import tensorflow_text as text

from prodcls.modeling.bert import Tokens
from prodcls.modeling.pretrained import Pretrained

_PRODUCTS_AT_ONCE = 2048
# Text this far past the token limit is never read, so it need not be tokenized.
_CHARACTERS_PER_TOKEN = 50
_SHORTEST_WORD = 3
_LONGEST_WORD_BYTES = 200


@dataclasses.dataclass(frozen=True)
class TokenRows:
    """The tokens of many products, end to end."""

    word_ids: np.ndarray
    type_ids: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray
    familiarity: np.ndarray

    def pad(self, rows: np.ndarray) -> Tokens:
        lengths = self.lengths[rows]
        positions = np.arange(lengths.max())
        mask = (positions < lengths[:, None]).astype(np.int32)
        places = (self.starts[rows, None] + positions) * mask
        return Tokens(self.word_ids[places] * mask, self.type_ids[places] * mask, mask)


class Tokenizer:
    """WordPiece, then the special tokens and truncation of one input mode."""

    def __init__(self, pretrained: Pretrained, input_mode: str, max_length: int) -> None:
        vocabulary = pretrained.vocabulary
        self._wordpiece = text.FastWordpieceTokenizer(
            list(vocabulary), max_bytes_per_word=_LONGEST_WORD_BYTES, token_out_type=tf.int32
        )
        self._lower_case, self._input_mode = pretrained.lower_case, input_mode
        self._max_length = min(max_length, pretrained.shape.max_position_embeddings)
        self._cls, self._sep = vocabulary.index("[CLS]"), vocabulary.index("[SEP]")
        self._is_letters = np.array([t.removeprefix("##").isalpha() for t in vocabulary])
        self._is_word = np.array([t.isalpha() and len(t) >= _SHORTEST_WORD for t in vocabulary])
        self._continues = np.array([token.startswith("##") for token in vocabulary])

    def word_pieces(self, texts: Sequence[str] | tf.Tensor) -> tf.RaggedTensor:
        """Cleans as Google's tokenizer does. `FastBertTokenizer` keeps U+FFFD and folds ™ to tm."""
        texts = tf.strings.regex_replace(tf.convert_to_tensor(texts, tf.string), r"[\t\n\r]", " ")
        texts = tf.strings.regex_replace(texts, r"[\p{Cc}\p{Cf}\x{FFFD}]", "")
        if self._lower_case:
            texts = text.normalize_utf8(tf.strings.lower(texts, "utf-8"), "NFD")
            texts = tf.strings.regex_replace(texts, r"\p{Mn}", "")
        return self._wordpiece.tokenize(texts)

    def combine(
        self, names: tf.Tensor, descriptions: tf.Tensor, extras: tf.Tensor
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns word ids and type ids, each [products, (tokens)]."""
        name = self.word_pieces(names)
        description = self.word_pieces(tf.where(descriptions == "", names, descriptions))
        # Extra columns come before the description, which is cut first, but cannot crowd it out.
        extra = self.word_pieces(extras)[:, : self._max_length // 3]
        parts = {
            "pair": [[name], [extra, description]],
            "sentence": [[name, extra, description]],
            "name": [[name, extra]],
            "description": [[extra, description]],
        }[self._input_mode]
        segments = [tf.concat(part, axis=1) for part in parts]
        trimmed = text.WaterfallTrimmer(self._max_length - len(segments) - 1).trim(segments)
        return text.combine_segments(trimmed, self._cls, self._sep)

    def __call__(self, products: pd.DataFrame) -> TokenRows:
        word_ids, type_ids, lengths = [], [], []
        limit = self._max_length * _CHARACTERS_PER_TOKEN
        for start in range(0, len(products), _PRODUCTS_AT_ONCE):
            part = products.iloc[start : start + _PRODUCTS_AT_ONCE]
            columns = (part[c].str[:limit].tolist() for c in ("name", "description", "extra"))
            words, types = self.combine(*map(tf.constant, columns))
            word_ids.append(words.values.numpy())
            type_ids.append(types.values.numpy())
            lengths.append(words.row_lengths().numpy())
        ids, sizes = np.concatenate(word_ids), np.concatenate(lengths)
        starts = np.cumsum(sizes) - sizes
        return TokenRows(ids, np.concatenate(type_ids), sizes, starts, self._known(ids, starts))

    def _known(self, ids: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The share of each product's letter tokens that are whole words; gibberish has few."""
        whole = self._is_word[ids] & ~np.roll(self._continues[ids], -1)
        letters = np.add.reduceat(self._is_letters[ids], starts)
        return (np.add.reduceat(whole, starts) / np.maximum(letters, 1)).astype(np.float32)
