"""XLM-RoBERTa's SentencePiece tokenizer, which multilingual sentence encoders share."""

import tensorflow as tf
import tensorflow_text as text
from typing_extensions import override

from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.tokenizer import FairseqFraming

_WORD_START = "▁"
_UNKNOWN = 3


class FairseqPieces(FairseqFraming):
    """Splits with SentencePiece, and numbers the pieces as fairseq does. It keeps letter case."""

    def __init__(self, pretrained: Pretrained) -> None:
        vocabulary = pretrained.vocabulary
        self.splitter = text.SentencepieceTokenizer(pretrained.vocabulary_file)
        self._cls = vocabulary.index("<s>")
        self._sep = vocabulary.index("</s>")
        self.letters = [token.removeprefix(_WORD_START) for token in vocabulary]
        self.continues = [token[0].isalnum() for token in vocabulary]

    @override
    def split(self, texts: tf.Tensor) -> tf.RaggedTensor:
        pieces = self.splitter.tokenize(texts)
        return pieces.with_values(tf.where(pieces.values == 0, _UNKNOWN, pieces.values + 1))
