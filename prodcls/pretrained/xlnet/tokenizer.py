"""XLNet's SentencePiece tokenizer, with the preparation of its own release."""

import functools
import sys
import unicodedata

import tensorflow as tf
import tensorflow_text as text
from typing_extensions import override

from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.tokenizer import Subwords

_WORD_START = "▁"
_CLASS_SEGMENT = 2


@functools.cache
def _accents() -> str:
    """What XLNet drops. Unlike `\\p{Mn}`, it leaves out most vowel signs of Indic scripts."""
    marks = filter(unicodedata.combining, map(chr, range(sys.maxunicode)))
    return f"[{''.join(marks)}]"


class SentencePieces(Subwords):
    """Frames a pair as `A <sep> B <sep> <cls>`, padded on the left."""

    pads_left = True

    def __init__(self, pretrained: Pretrained) -> None:
        vocabulary = pretrained.vocabulary
        self._lower_case = pretrained.lower_case
        self.splitter = text.SentencepieceTokenizer(pretrained.vocabulary_file)
        self._cls = vocabulary.index("<cls>")
        self._sep = vocabulary.index("<sep>")
        self.letters = [token.removeprefix(_WORD_START) for token in vocabulary]
        self.continues = [token[0].isalnum() for token in vocabulary]
        self._replacements = self._without_trailing_commas(vocabulary)

    def _without_trailing_commas(self, vocabulary: tuple[str, ...]) -> tf.RaggedTensor:
        """[pieces, (pieces)]: XLNet splits a piece such as `2019,` again, without its comma."""
        numbers = {token: number for number, token in enumerate(vocabulary)}
        replacements = [[number] for number in range(len(vocabulary))]
        for token in (t for t in vocabulary if t.endswith(",") and t[-2:-1].isdigit()):
            ids = self.splitter.tokenize(token[:-1].replace(_WORD_START, "")).numpy()
            first, *rest = (vocabulary[number] for number in ids)
            first = first if token.startswith(_WORD_START) else first.removeprefix(_WORD_START)
            replacements[numbers[token]] = [numbers.get(p, 0) for p in (first, *rest, ",") if p]
        ids = [number for row in replacements for number in row]
        return tf.RaggedTensor.from_row_lengths(ids, list(map(len, replacements)))

    @override
    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        texts = tf.strings.regex_replace(texts, r"[\s\pZ]+", " ")
        texts = tf.strings.regex_replace(tf.strings.strip(texts), "``|''", '"')
        texts = tf.strings.regex_replace(text.normalize_utf8(texts, "NFKD"), _accents(), "")
        if self._lower_case:
            texts = tf.strings.lower(texts, "utf-8")
        return tf.gather(self._replacements, self.splitter.tokenize(texts)).merge_dims(1, 2)

    @override
    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        words, types = text.combine_segments(segments, self._cls, self._sep)
        return (
            tf.concat([words[:, 1:], words[:, :1]], axis=1),
            tf.concat([types[:, 1:], types[:, :1] + _CLASS_SEGMENT], axis=1),
        )
