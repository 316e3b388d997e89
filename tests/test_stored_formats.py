"""What earlier releases stored must open, whole.

`stored/format_1.zip` was written by prodcls 0.1.0 and must never be made again. It holds a model,
a run with its probability files, and what that release predicted with each, all from a random BERT.
"""

import zipfile

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier
from prodcls.ensemble.probabilities import read_probabilities
from prodcls.runs.layout import Job, RunDir
from prodcls.workflows.run import Run
from tests.helpers import STORED, ok


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(STORED / "format_1.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def assert_same_table(path, expected, tolerance=2e-4):
    pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(expected), atol=tolerance)


@pytest.mark.parametrize("kind", ["model", "run"])
def test_it_predicts_as_it_did_and_is_reported_on(stored, kind):
    files = {"model_dir": stored / kind, "input": stored / "new.csv", "output": stored / "now.csv"}
    for exact, tolerance in ((True, 2e-4), (False, 0.02)):
        ok("predict", **files, exact=exact)
        assert_same_table(stored / "now.csv", stored / f"{kind}_predictions.csv", tolerance)
    ok("report", model_dir=stored / kind)
    assert "Tools" in (stored / kind / "report.html").read_text()
    assert len(ProductClassifier.load(stored / kind).classes_) == 4


def test_its_probability_files_vote_as_they_did(stored):
    run = Run(RunDir(stored / "run"))
    opinion = read_probabilities(run.folder.job(Job("cnn", 0)).test, run.test["id"], run.taxonomy)
    np.testing.assert_allclose(opinion.conditionals[:, :2].sum(axis=1), 1, atol=1e-5)
    run.folder.predictions.unlink()
    ok("vote", run_dir=stored / "run")
    assert_same_table(run.folder.predictions, stored / "run_predictions.csv")
