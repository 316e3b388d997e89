import pandas as pd
import pytest
from official.nlp.tools.tokenization import FullTokenizer

from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from tests.helpers import BERT_TINY, read


def tokenized(mode, name, description, max_length=32):
    pretrained = find_encoder(BERT_TINY)
    product = pd.DataFrame({"name": [name], "description": [description], "extra": [""]})
    tokens = Tokenizer(pretrained, mode, max_length)(product)
    text = " ".join(pretrained.vocabulary[number] for number in tokens.word_ids)
    return text, "".join(map(str, tokens.type_ids))


@pytest.mark.parametrize(
    ("mode", "text", "types"),
    [
        ("pair", "[CLS] red mug [SEP] for tea [SEP]", "0000111"),
        ("sentence", "[CLS] red mug for tea [SEP]", "000000"),
        ("name", "[CLS] red mug [SEP]", "0000"),
        ("description", "[CLS] for tea [SEP]", "0000"),
    ],
)
def test_input_modes(mode, text, types):
    assert tokenized(mode, "Red MUG", "for téa") == (text, types)


def test_an_empty_description_repeats_the_name():
    assert tokenized("pair", "mug", "")[0] == "[CLS] mug [SEP] mug [SEP]"


def test_the_description_is_cut_first():
    assert tokenized("pair", "a b c d", "e f g", 8)[0] == "[CLS] a b c d [SEP] e [SEP]"
    assert tokenized("pair", "a b c d e f", "g", 8)[0] == "[CLS] a b c d e [SEP] [SEP]"


def test_odd_characters_are_cleaned_as_googles_tokenizer_cleans_them():
    pretrained = find_encoder(BERT_TINY)
    google = FullTokenizer(str(pretrained.folder / "vocab.txt"))
    texts = [
        "You\ufffdre",
        "Acme™ ½ Straße…",
        "soft\u00adly\ttyped\x07",
        "ＵＳＢ 茶杯 İÉ",
        "a\u00a0b",
    ]
    expected = [google.convert_tokens_to_ids(google.tokenize(text)) for text in texts]
    assert Tokenizer(pretrained, "pair", 200).pieces.split(texts).to_list() == expected


def test_ids_are_those_of_googles_tokenizer(real_data):
    pretrained, products = find_encoder(BERT_TINY), read(real_data / "mwpd/validation.json")
    google = FullTokenizer(str(pretrained.folder / "vocab.txt"))
    texts = [*products["name"], *products["description"]]
    pairs = zip(
        texts, Tokenizer(pretrained, "pair", 200).pieces.split(texts).to_list(), strict=True
    )
    same = sum(google.convert_tokens_to_ids(google.tokenize(text)) == ids for text, ids in pairs)
    assert same >= 0.999 * len(texts)
