"""What earlier releases stored must open, whole.

The archives in `stored/` were written by those releases, from a random BERT, and must never be
made again. `format_N.zip` holds a model, a run with its probability files, and what that release
predicted with each; from version 2, also a model of a whole tree that has an answer.
`format_1_unfinished.zip` holds a study, and a run that was stopped in its
second round, with what it predicted when it was resumed.
"""

import zipfile

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier
from prodcls.runs.layout import Job, RunDir
from prodcls.runs.migrations import FORMAT_VERSION
from prodcls.runs.probability_files import read_probabilities
from prodcls.runs.run import Run
from tests.helpers import STORED, ok, read_csv
from tests.serving import assert_agree, served


def unpack(name, folder):
    with zipfile.ZipFile(STORED / f"{name}.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(params=[f"format_{n}" for n in range(1, FORMAT_VERSION + 1)])
def stored(request, tmp_path):
    return unpack(request.param, tmp_path)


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


@pytest.mark.parametrize("kind", ["model", "run"])
def test_it_is_audited_and_exported_and_stays_as_it_was(stored, kind):
    before = RunDir(stored / kind).read_files()
    assert "labels" in ok("audit", model_dir=stored / kind).out
    ok("export", model_dir=stored / kind, output_dir=stored / "served")
    inputs = read_csv(stored / "new.csv").reindex(columns=["name", "description"], fill_value="")
    assert_agree(served(stored / "served/1", inputs), read_csv(stored / f"{kind}_predictions.csv"))
    assert RunDir(stored / kind).read_files() == before


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_whole_tree_with_answers_predicts_as_it_did(version, tmp_path):
    stored = unpack(f"format_{version}", tmp_path)
    flags = {"model_dir": stored / "tree", "input": stored / "new.csv", "exact": True}
    ok("predict", **flags, output=stored / "now.csv")
    assert_same_table(stored / "now.csv", stored / "tree_predictions.csv")
    assert read_csv(stored / "now.csv")["category"][0] == "Boats"


def test_it_learns_from_answers(stored):
    read_csv(stored / "new.csv")[:1].assign(answer="Boats").to_csv(stored / "a.csv", index=False)
    ok("learn", model_dir=stored / "run", answers=stored / "a.csv", new_categories=True)
    assert (
        ProductClassifier.load(stored / "run").predict(read_csv(stored / "new.csv"))[0] == "Boats"
    )


def test_a_stopped_run_resumes_as_it_would_have(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("format_1_unfinished", tmp_path))
    log = ok("train_fold", run_dir="run", member="hidden_1_pooler", fold=0, round=2).err
    assert "resuming at step" in log
    ok("vote", run_dir="run")
    assert_same_table("run/predictions.csv", "run_predictions.csv", 2e-3)


def test_a_study_is_summed_up_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("format_1_unfinished", tmp_path))
    before = read_csv("study/results.csv")
    flags = {"encoders": "lexical", "max_classes": 2, "per_class": 8}
    assert "2 finished" in ok("study", input="train.csv", output_dir="study", **flags).err
    assert read_csv("study/results.csv").equals(before)


def test_its_probability_files_vote_as_they_did(stored):
    run = Run(RunDir(stored / "run"))
    scores_of = read_probabilities(run.folder.job(Job("cnn", 0)).test, run.test["id"], run.taxonomy)
    np.testing.assert_allclose(scores_of.conditionals[:, :2].sum(axis=1), 1, atol=1e-5)
    run.folder.predictions.unlink()
    ok("vote", run_dir=stored / "run")
    assert_same_table(run.folder.predictions, stored / "run_predictions.csv")
