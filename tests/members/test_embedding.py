import json
import shutil

import numpy as np
import pandas as pd
import pytest

from prodcls.config import Settings
from prodcls.members.embedding.fit import training_embedder
from prodcls.pretrained.backbone import Mode
from prodcls.pretrained.sentence import SentenceSettings
from prodcls.pretrained.tokenizer import Tokenizer, text_tensors
from tests.helpers import SAMPLE, ok, read_csv
from tests.serving import assert_agree, served

TEST = SAMPLE / "test.csv"


@pytest.mark.parametrize(
    ("pooling", "pool"), [("mean", np.mean), ("max", np.max), ("cls", lambda x, axis: x[0])]
)
def test_an_encoders_own_pooling_and_prefix_are_used(toy_bert, tmp_path, pooling, pool):
    folder = shutil.copytree(toy_bert, tmp_path / "encoder")
    SentenceSettings(pooling, "for ").write(folder)
    embedder = training_embedder(Settings(encoder=str(folder), precision="float32"))
    products = pd.DataFrame({"name": ["bread", "a steel pan"], "description": "with", "extra": ""})
    tokens = Tokenizer(embedder.pretrained, "name", 64)(products.assign(name="for bread"))
    sequence = embedder.backbone.encode(tokens.pad(np.arange(1)), Mode()).sequence[0].numpy()
    expected = pool(sequence, axis=0)
    for embedded in (embedder(products), embedder.in_graph(*text_tensors(products))):
        name, _, extra = embedded.views[0].numpy()
        np.testing.assert_allclose(name, expected / np.linalg.norm(expected), atol=1e-5)
        assert not extra.any()


def test_a_small_catalogue_gets_it_by_default_on_every_path(small_model, tmp_path):
    jobs = json.loads((small_model / "model.json").read_text())["jobs"]
    assert [job["member"] for job in jobs] == ["lexical", "embedding"]
    tables = {}
    for exact in (True, False):
        ok("predict", model_dir=small_model, input=TEST, output=tmp_path / "p.csv", exact=exact)
        tables[exact] = read_csv(tmp_path / "p.csv")
        assert (tables[exact]["category"] == read_csv(TEST)["category"]).mean() > 0.9
    gaps = pd.to_numeric(tables[True]["confidence"]) - pd.to_numeric(tables[False]["confidence"])
    assert 0 < gaps.abs().mean() < 0.01
    ok("export", model_dir=small_model, output_dir=tmp_path / "served")
    assert_agree(
        served(tmp_path / "served/1", read_csv(TEST)[["name", "description"]]), tables[True]
    )
