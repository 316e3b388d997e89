import json

import numpy as np
import pandas as pd
from sklearn import kernel_ridge
from sklearn.preprocessing import normalize

from prodcls.members.embedding.ridge import KernelRidge
from prodcls.taxonomy import Taxonomy
from tests.helpers import SAMPLE, ok, read_csv
from tests.serving import assert_agree, served

TEST = SAMPLE / "test.csv"


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    vectors = normalize(rng.normal(size=(100, 8))).reshape(50, 2, 8).astype(np.float32)
    classes = np.r_[rng.choice(3, 37, p=[0.6, 0.3, 0.1]), 0, 1, 2]
    weights = rng.random(40, np.float32) + 0.5
    taxonomy = Taxonomy([("a",), ("b",), ("c",)])
    ours = KernelRidge.fit(taxonomy, vectors[:40], classes, weights)(vectors[40:], np.ones(10))

    centred = vectors - vectors[:37].mean(axis=0) / 2
    features = np.c_[normalize(centred[:, 0]) * 0.35**0.5, normalize(centred[:, 1]) * 0.65**0.5]
    sizes = np.bincount(classes)[classes]
    theirs = kernel_ridge.KernelRidge(0.3, kernel="rbf", gamma=0.5)
    theirs.fit(features[:40], np.eye(3)[classes], weights / (sizes / sizes.mean()) ** 0.75)
    best = np.argmax(ours.conditionals, axis=1)
    expected = theirs.predict(features[40:])[range(10), best]
    np.testing.assert_allclose(ours.evidence[:, 0], expected, atol=1e-4)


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
