"""Each encoder family's own way from text to pieces, in tensorflow-text's ops."""

import functools
import sys
import unicodedata

import tensorflow as tf
import tensorflow_text as text

from prodcls.modeling.pretrained import Pretrained

_LONGEST_WORD_BYTES = 200
_WORD_START = "▁"
_XLNET_CLASS_SEGMENT = 2


class WordPieces:
    """BERT's: `[CLS] A [SEP] B [SEP]`, padded on the right.

    Attributes:
        letters: For each piece, its text without the mark of its place in a word.
        continues: For each piece, whether it goes on with the word before it.
    """

    pads_left = False

    def __init__(self, pretrained: Pretrained) -> None:
        vocabulary = pretrained.vocabulary
        self._lower_case = pretrained.lower_case
        self.splitter = text.FastWordpieceTokenizer(
            list(vocabulary), max_bytes_per_word=_LONGEST_WORD_BYTES, token_out_type=tf.int32
        )
        self._cls = vocabulary.index("[CLS]")
        self._sep = vocabulary.index("[SEP]")
        self.letters = [token.removeprefix("##") for token in vocabulary]
        self.continues = [token.startswith("##") for token in vocabulary]

    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Cleans as Google's tokenizer does. `FastBertTokenizer` keeps U+FFFD and folds ™ to tm."""
        texts = tf.strings.regex_replace(texts, r"[\t\n\r]", " ")
        texts = tf.strings.regex_replace(texts, r"[\p{Cc}\p{Cf}\x{FFFD}]", "")
        if self._lower_case:
            texts = text.normalize_utf8(tf.strings.lower(texts, "utf-8"), "NFD")
            texts = tf.strings.regex_replace(texts, r"\p{Mn}", "")
        return self.splitter.tokenize(texts)

    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Adds the special tokens, and returns word ids and type ids."""
        return text.combine_segments(segments, self._cls, self._sep)


@functools.cache
def _accents() -> str:
    """What XLNet drops. Unlike `\\p{Mn}`, it leaves out most vowel signs of Indic scripts."""
    marks = filter(unicodedata.combining, map(chr, range(sys.maxunicode)))
    return f"[{''.join(marks)}]"


class SentencePieces:
    """XLNet's: `A <sep> B <sep> <cls>`, padded on the left. The attributes are as above."""

    pads_left = True

    def __init__(self, pretrained: Pretrained) -> None:
        vocabulary = pretrained.vocabulary
        self._lower_case = pretrained.lower_case
        self.splitter = text.SentencepieceTokenizer(pretrained.vocabulary_file)
        self._cls = vocabulary.index("<cls>")
        self._sep = vocabulary.index("<sep>")
        self.letters = [token.removeprefix(_WORD_START) for token in vocabulary]
        self.continues = [token[0].isalnum() for token in vocabulary]
        self._stand_ins = self._without_trailing_commas(vocabulary)

    def _without_trailing_commas(self, vocabulary: tuple[str, ...]) -> tf.RaggedTensor:
        """[pieces, (pieces)]: XLNet splits a piece such as `2019,` again, without its comma."""
        numbers = {token: number for number, token in enumerate(vocabulary)}
        stand_ins = [[number] for number in range(len(vocabulary))]
        for token in (t for t in vocabulary if t.endswith(",") and t[-2:-1].isdigit()):
            ids = self.splitter.tokenize(token[:-1].replace(_WORD_START, "")).numpy()
            first, *rest = (vocabulary[number] for number in ids)
            first = first if token.startswith(_WORD_START) else first.removeprefix(_WORD_START)
            stand_ins[numbers[token]] = [numbers.get(p, 0) for p in (first, *rest, ",") if p]
        ids = [number for row in stand_ins for number in row]
        return tf.RaggedTensor.from_row_lengths(ids, list(map(len, stand_ins)))

    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        texts = tf.strings.regex_replace(texts, r"[\s\pZ]+", " ")
        texts = tf.strings.regex_replace(tf.strings.strip(texts), "``|''", '"')
        texts = tf.strings.regex_replace(text.normalize_utf8(texts, "NFKD"), _accents(), "")
        if self._lower_case:
            texts = tf.strings.lower(texts, "utf-8")
        return tf.gather(self._stand_ins, self.splitter.tokenize(texts)).merge_dims(1, 2)

    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        words, types = text.combine_segments(segments, self._cls, self._sep)
        return (
            tf.concat([words[:, 1:], words[:, :1]], axis=1),
            tf.concat([types[:, 1:], types[:, :1] + _XLNET_CLASS_SEGMENT], axis=1),
        )
