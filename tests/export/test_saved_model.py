import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from prodcls.data import text
from prodcls.ensemble.decoding import prediction_table
from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.trust import TrustModel
from prodcls.export import decoding, saved_model
from prodcls.export.text import TextCleaner
from prodcls.members.tensor_ops import TENSORS
from prodcls.pretrained.backbone import Mode
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.weights import load_backbone
from prodcls.taxonomy import Taxonomy
from prodcls.workflows import exporting
from tests.helpers import (
    SAMPLE,
    ok,
    python,
    random_conditionals,
    random_taxonomy,
    read_csv,
    refusal,
    write_csv,
)
from tests.members.building import new_member
from tests.pretrained.test_bert import TOKENS
from tests.serving import as_table, assert_agree, served

TEST = SAMPLE / "test.csv"
SERVE_ALONE = """
import csv, json, sys
import tensorflow as tf, tensorflow_text
sys.modules.update(dict.fromkeys(["prodcls", "official"]))
rows = list(csv.DictReader(open(sys.argv[2], encoding="utf-8")))
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
answer = serve(**{key: tf.constant([row[key] for row in rows]) for key in ("name", "description")})
lists = {key: value.numpy().tolist() for key, value in answer.items()}
print(json.dumps(lists, default=bytes.decode))
"""


def exactly_predicted(model, source, folder):
    ok("predict", model_dir=model, input=source, output=folder / "exact.csv", exact=True)
    return read_csv(folder / "exact.csv")


def test_the_default_model_is_served_by_tensorflow_alone(blended_model, tmp_path):
    table = read_csv(TEST)
    table["description"] = "<style>p {}</style><p>" + table["description"].str.replace(" ", "&#32;")
    table.loc[0, ["name", "description"]] = ""
    table.to_csv(tmp_path / "a.csv", index=False)
    ok("export", model_dir=blended_model, output_dir=tmp_path / "served")
    result = python("-c", SERVE_ALONE, tmp_path / "served/1", tmp_path / "a.csv")
    assert result.returncode == 0, result.stderr
    expected = exactly_predicted(blended_model, tmp_path / "a.csv", tmp_path)
    assert_agree(pd.DataFrame(json.loads(result.stdout)), expected)


def test_a_lexical_model_with_extra_columns_and_the_next_version(tmp_path):
    rows = [[f"Item {n}", *[("Acme", "A"), ("Zeta", "Z > Y")][n % 2]] for n in range(70)]
    source = write_csv(tmp_path / "a.csv", [["name", "Brand Name", "category"], *rows])
    flags = {"recipe": "lexical", "extra_columns": "Brand Name", "min_held_out": 1}
    ok("train", train=source, model_dir=tmp_path / "m", **flags)
    (tmp_path / "served/7").mkdir(parents=True)
    result = ok("export", model_dir=tmp_path / "m", output_dir=tmp_path / "served")
    assert "name, description, brand_name" in result.out
    assert sorted(path.name for path in (tmp_path / "served").iterdir()) == ["7", "8"]
    inputs = pd.DataFrame(rows, columns=["name", "brand_name", "description"]).assign(
        description=""
    )
    table = served(tmp_path / "served/8", inputs)
    assert_agree(table, exactly_predicted(tmp_path / "m", source, tmp_path))
    assert served(tmp_path / "served/8", inputs[:0]).empty


def test_input_names_are_distinct_identifiers():
    names = exporting.input_names(["URL", "Марка", "Name", "u-r-l", "U R L", "3D"])
    assert names[2:] == ["url", "extra_2", "extra_3", "u_r_l", "extra_5", "extra_6"]


def test_each_kind_of_representation(toy_bert, products, tmp_path):
    products = products[::7]
    taxonomy = Taxonomy(products["path"])
    weights = dict.fromkeys(["pooler", "hidden_5", "bigru"], 1.0)
    members = {name: new_member(name, toy_bert, products)[0] for name in weights}
    # So sharp that any one member's mistake would move the confidence.
    merger = Merger("blend", weights, weights, [30.0] * len(weights), 0.0, 1.0)
    folds = {name: [member] for name, member in members.items()}
    saved_model.write_saved_model(
        tmp_path, ["name", "description"], Ensemble(taxonomy, merger), folds
    )
    prediction = merger.merge(taxonomy, {name: m.score(products) for name, m in members.items()})
    assert_agree(served(tmp_path, products[["name", "description"]]), prediction_table(prediction))


@pytest.mark.parametrize("method", ["vote", "blend"])
@pytest.mark.parametrize("seed", range(10))
def test_the_graph_merges_and_decodes_as_predict_does(method, seed):
    rng = np.random.default_rng(seed)
    taxonomy = random_taxonomy(rng)
    taxonomy = Taxonomy(taxonomy.classes, {path: "/".join(path) for path in taxonomy.classes[1:]})
    members = {
        name: Probabilities(
            random_conditionals(rng, taxonomy),
            rng.random(20, np.float32),
            rng.random((20, 2), np.float32),
        )
        for name in "abcd"
    }
    weights, sharpness = dict(zip("abcd", rng.dirichlet([1] * 4), strict=True)), rng.random(4) + 0.5
    sharpness = sharpness[: 4 if method == "blend" else 1].tolist()
    count = len(taxonomy.classes)
    moments = (rng.random((2, 8, count)) + 0.1).tolist()
    trust = TrustModel(*moments, rng.random(count).tolist(), rng.random(8).tolist(), 0.5, 2.5)
    merger = Merger(method, weights, dict.fromkeys("abcd", 0.8), sharpness, 0.01, 1.3, trust)
    tensors = {
        n: Probabilities(*map(tf.constant, [*vars(m).values()][:3])) for n, m in members.items()
    }
    merged = merger.merge(taxonomy, tensors, TENSORS)
    table = as_table(decoding.decode(taxonomy, merged.classes, decoding.route_confidences(merged)))
    assert_agree(table, prediction_table(merger.merge(taxonomy, members)))


def test_the_graph_cleans_text_as_the_reader_does():
    parts = ["<b>", "</P>", "<br/>", "<USB-C>", "<!--", "-->", "<script>", "</script >", "a", "é"]
    parts += ["&amp;", "&nbsp;", "&#146;", "&#x1F600;", "&#233;", "&#Xe9;", "&copy", "&zzz;", "&"]
    parts += [" ", "\n", "\u00a0", "\u2003", "<", ">", "&#9999999;", "&#0;"]
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(parts, rng.integers(9))) for _ in range(500)]
    cleaner = TextCleaner()
    for name in ("plain_text", "plain_description"):
        cleaned = [value.decode() for value in getattr(cleaner, name)(tf.constant(texts)).numpy()]
        assert cleaned == list(map(getattr(text, name), texts))


def test_a_checkpoint_is_in_googles_layout_and_loads_with_equal_outputs(blended_model, tmp_path):
    flags = {"model_dir": blended_model, "output_dir": tmp_path / "bert", "format": "checkpoint"}
    ok("export", **flags)
    index = dict(tf.train.list_variables(str(tmp_path / "bert/bert_model.ckpt")))
    assert index["bert/encoder/layer_1/intermediate/dense/kernel"] == [128, 512]
    assert json.loads((tmp_path / "bert/bert_config.json").read_text())["hidden_size"] == 128
    folders = (tmp_path / "bert", blended_model / "round_1/mean/all/member/encoder")
    outputs = [load_backbone(find_encoder(str(f))).encode(TOKENS, Mode()).pooled for f in folders]
    np.testing.assert_array_equal(*outputs)
    assert "not empty" in refusal("export", **flags)


def test_the_graph_composes_accents_as_the_reader_does():
    assert TextCleaner().plain_text(tf.constant(["Cafe\u0301"]))[0].numpy().decode() == "Caf\u00e9"
