"""The kinds of tokenizer, as far as they can be told and read without TensorFlow."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import sentencepiece

from prodcls.errors import UserError


class VocabularyFormat(NamedTuple):
    """One kind of tokenizer. Several families may share it.

    Attributes:
        file: The name of its vocabulary.
        hub_classes: The values of `tokenizer_class` on the hub that mean it.
        special_tokens: Tokens that the vocabulary must have.
        read: Returns the file's tokens, in the order of their ids.
        subwords: A `Subwords` class. It is imported on first use.
    """

    file: str
    hub_classes: tuple[str, ...]
    special_tokens: tuple[str, ...]
    read: Callable[[Path], tuple[str, ...]]
    subwords: str


def _read_lines(path: Path) -> tuple[str, ...]:
    # Not splitlines(): some tokens are characters that it takes for line ends.
    return tuple(path.read_text(encoding="utf-8").removesuffix("\n").split("\n"))


def _read_pieces(path: Path) -> tuple[str, ...]:
    try:
        model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
    except RuntimeError as error:
        raise UserError(f"{path} is not a SentencePiece model.") from error
    return tuple(model.id_to_piece(list(range(len(model)))))


def _read_fairseq_pieces(path: Path) -> tuple[str, ...]:
    """fairseq puts four special tokens in place of SentencePiece's three."""
    return ("<s>", "<pad>", "</s>", "<unk>", *_read_pieces(path)[3:])


BERT = VocabularyFormat(
    "vocab.txt",
    tuple(f"{name}Tokenizer" for name in ("Bert", "DistilBert", "Electra", "MobileBert")),
    ("[UNK]", "[CLS]", "[SEP]"),
    _read_lines,
    "prodcls.pretrained.bert.tokenizer:WordPieces",
)
MPNET = VocabularyFormat(
    "vocab.txt",
    ("MPNetTokenizer",),
    ("[UNK]", "<s>", "</s>"),
    _read_lines,
    "prodcls.pretrained.mpnet.tokenizer:MPNetPieces",
)
XLM_ROBERTA = VocabularyFormat(
    "sentencepiece.bpe.model",
    ("XLMRobertaTokenizer",),
    (),
    _read_fairseq_pieces,
    "prodcls.pretrained.xlm_roberta.tokenizer:FairseqPieces",
)
XLNET = VocabularyFormat(
    "spiece.model",
    ("XLNetTokenizer",),
    ("<cls>", "<sep>"),
    _read_pieces,
    "prodcls.pretrained.xlnet.tokenizer:SentencePieces",
)
