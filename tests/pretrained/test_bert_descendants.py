"""MPNet, XLM-RoBERTa, and BERT with XLM-RoBERTa's tokenizer. Expected values are transformers'."""

import json

import numpy as np
import pandas as pd
import pytest

from prodcls.errors import UserError
from prodcls.pretrained.backbone import Mode, Tokens
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.int8 import load_int8
from prodcls.pretrained.sentence import SentenceSettings
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.weights import load_backbone
from tests.helpers import SAMPLE, ok, read_csv
from tests.pretrained.toy_encoders import write_toy
from tests.serving import assert_agree, served

# The first three values at tokens 0, 60 and 119, which span every bucket of MPNet's distances.
EXPECTED = {
    "mpnet": [
        [-0.14359, 1.58082, 0.65457],
        [0.48618, 1.73249, -0.9664],
        [0.54966, 0.22935, -0.88305],
    ],
    "xlm-roberta": [
        [-1.55235, 2.1571, -0.18421],
        [-0.88585, 0.78627, -0.29149],
        [0.61322, -0.0036, -1.27744],
    ],
    "bert": [
        [-1.0652, 1.34708, -0.18028],
        [-1.3392, 0.66557, 0.11255],
        [0.97543, -0.75938, -0.97716],
    ],
}


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    return {family: write_toy(tmp_path_factory.mktemp("toy"), family) for family in EXPECTED}


@pytest.mark.parametrize("family", EXPECTED)
def test_outputs_are_transformers_with_padding_and_in_int8(toys, family):
    pretrained = find_encoder(str(toys[family]))
    words = np.pad([[0, *range(5, 123), 2]], [(0, 0), (0, 5)]).astype(np.int32)
    tokens = Tokens(words, 0 * words, (np.arange(125) < 120).astype(np.int32)[None])
    backbones = {1e-4: load_backbone(pretrained)}
    if family != "bert":
        backbones[0.05] = load_int8(pretrained, toys[family])
    for tolerance, backbone in backbones.items():
        sequence = backbone.encode(tokens, Mode()).sequence.numpy()
        np.testing.assert_allclose(sequence[0, [0, 60, 119], :3], EXPECTED[family], atol=tolerance)
    first_only = backbones[1e-4].encode(tokens, Mode(), every_token=False).class_tokens[-1]
    np.testing.assert_allclose(first_only[0, :3], EXPECTED[family][0], atol=1e-4)


@pytest.mark.parametrize(
    ("family", "mode", "texts", "expected"),
    [
        (
            "bert",
            "name",
            ("Чашка für Café 咖啡杯 \U0001faa9", ""),
            [0, 16726, 8851, 643, 61427, 6, 22018, 23301, 6, 3, 2],
        ),
        ("xlm-roberta", "pair", ("Red Mug", "ספל"), [0, 6096, 100403, 2, 2, 3373, 21066, 2]),
        ("mpnet", "pair", ("Steel KNIFE zzz", "for bread"), [0, 1245, 3, 3, 2, 2, 514, 140, 2]),
    ],
)
def test_tokens_are_transformers(toys, family, mode, texts, expected):
    products = pd.DataFrame([[*texts, ""]], columns=["name", "description", "extra"])
    pretrained = find_encoder(str(toys[family]))
    tokens = Tokenizer(pretrained, mode, 64)(products)
    assert tokens.word_ids.tolist() == expected and not tokens.type_ids.any()
    assert Tokenizer(pretrained, mode, 6)(products).lengths.tolist() == [6]


@pytest.mark.parametrize("family", ["mpnet", "xlm-roberta"])
def test_it_is_fine_tuned_stored_and_exported(toys, family, tmp_path):
    flags = {"members": "mean", "epochs": 1, "min_held_out": 1, "encoder": toys[family]}
    ok("train", train=SAMPLE / "train.csv", model_dir=tmp_path / "m", **flags)
    test = SAMPLE / "test.csv"
    ok("predict", model_dir=tmp_path / "m", input=test, output=tmp_path / "p.csv", exact=True)
    ok("export", model_dir=tmp_path / "m", output_dir=tmp_path / "served")
    inputs = read_csv(test)[["name", "description"]]
    assert_agree(served(tmp_path / "served/1", inputs), read_csv(tmp_path / "p.csv"))


def test_sentence_settings_are_read_as_sentence_transformers_writes_them(tmp_path):
    assert SentenceSettings.read(tmp_path) == ("mean", "")
    assert SentenceSettings.read(tmp_path, "intfloat/e5-small-v2") == ("mean", "query: ")
    (tmp_path / "1_Pooling").mkdir()
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
    prompts = {"prompts": {"query": "Q: ", "passage": "P: "}, "default_prompt_name": None}
    (tmp_path / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    assert SentenceSettings.read(tmp_path) == ("cls", "Q: ")
    SentenceSettings("max", "x").write(tmp_path)
    assert SentenceSettings.read(tmp_path) == ("max", "x")
    (tmp_path / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(UserError, match="has a Dense module"):
        SentenceSettings.read(tmp_path)
