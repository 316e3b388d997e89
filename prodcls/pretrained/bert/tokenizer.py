"""BERT's WordPiece tokenizer."""

import tensorflow as tf
import tensorflow_text as text
from typing_extensions import override

from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.tokenizer import Subwords

_LONGEST_WORD_BYTES = 200


class WordPieces(Subwords):
    """Frames a pair as `[CLS] A [SEP] B [SEP]`, padded on the right."""

    pads_left = False
    _class_token = "[CLS]"
    _separator_token = "[SEP]"

    def __init__(self, pretrained: Pretrained) -> None:
        vocabulary = pretrained.vocabulary
        self._lower_case = pretrained.lower_case
        self.splitter = text.FastWordpieceTokenizer(
            list(vocabulary), max_bytes_per_word=_LONGEST_WORD_BYTES, token_out_type=tf.int32
        )
        self._cls = vocabulary.index(self._class_token)
        self._sep = vocabulary.index(self._separator_token)
        self.letters = [token.removeprefix("##") for token in vocabulary]
        self.continues = [token.startswith("##") for token in vocabulary]

    @override
    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        # Cleaned as Google's tokenizer does. `FastBertTokenizer` keeps U+FFFD and folds ™ to tm.
        texts = tf.strings.regex_replace(texts, r"[\t\n\r]", " ")
        texts = tf.strings.regex_replace(texts, r"[\p{Cc}\p{Cf}\x{FFFD}]", "")
        if self._lower_case:
            texts = text.normalize_utf8(tf.strings.lower(texts, "utf-8"), "NFD")
            texts = tf.strings.regex_replace(texts, r"\p{Mn}", "")
        return self.splitter.tokenize(texts)

    @override
    def frame(self, segments: list[tf.RaggedTensor]) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        return text.combine_segments(segments, self._cls, self._sep)
