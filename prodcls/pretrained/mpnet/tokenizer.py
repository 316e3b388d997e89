"""MPNet's tokenizer."""

from prodcls.pretrained.bert.tokenizer import WordPieces
from prodcls.pretrained.tokenizer import FairseqFraming


class MPNetPieces(FairseqFraming, WordPieces):
    """BERT's word pieces, between RoBERTa's special tokens."""

    _class_token = "<s>"
    _separator_token = "</s>"
