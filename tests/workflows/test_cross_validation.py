"""The paper's pipeline: `run_cv` and its steps."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from prodcls.runs.layout import Job, RunDir
from prodcls.runs.run import Run
from prodcls.workflows import exporting
from prodcls.workflows.jobs import split_products
from tests.helpers import SAMPLE, cli, ok, python, read_csv, refusal, words
from tests.serving import assert_agree, served

TRAIN, TEST = SAMPLE / "train.csv", SAMPLE / "test.csv"
LEXICAL = {"train": TRAIN, "test": TEST, "members": "lexical", "folds": 2}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = python("-m", "prodcls", "demo", f"--run_dir={folder}")
    assert result.returncode == 0, result.stderr
    return folder, result


@pytest.fixture(scope="module")
def first_round(tmp_path_factory):
    """Run step by step, with test products that are copies of labelled ones."""
    folder = tmp_path_factory.mktemp("first_round")
    copies = read_csv(TRAIN).head(40).assign(id=lambda table: "copy of " + table["id"])
    pd.concat([read_csv(TEST), copies]).to_csv(folder / "new.csv", index=False)
    listed = ok("split", **LEXICAL | {"test": folder / "new.csv"}, run_dir=folder / "run").out
    assert listed.splitlines()[1] == "--round=1 --member=lexical --fold=1"
    for fold in range(2):
        ok("train_fold", run_dir=folder / "run", member="lexical", fold=fold)
    return folder / "run"


@pytest.fixture
def run_dir(first_round, tmp_path):
    return shutil.copytree(first_round, tmp_path / "run")


def test_the_demo_plans_trains_and_scores(demo):
    folder, result = demo
    assert (
        result.stderr.index("8 jobs")
        < result.stderr.index("Disk needed")
        < result.stderr.index("training")
    )
    assert not {"tensorflow", "warning", "cuda"} & set(
        result.stderr.lower().replace(":", " ").split()
    )
    assert all(f"\n{row} " in result.stdout for row in ("hidden_2_pooler", "cnn", "vote", "test"))
    scores = ok("evaluate", gold=TEST, predictions=folder / "predictions.csv", json=True).out
    assert json.loads(scores)["path_accuracy"] > 0.5
    assert not list(folder.rglob("state"))


def test_a_finished_run_predicts_as_it_voted(demo, tmp_path):
    ok("predict", model_dir=demo[0], input=TEST, output=tmp_path / "again.csv")
    tables = (pd.read_csv(path) for path in (tmp_path / "again.csv", demo[0] / "predictions.csv"))
    pd.testing.assert_frame_equal(*tables, atol=2e-4)


def test_the_run_and_one_of_its_folds_are_exported(demo, tmp_path):
    folder, inputs = demo[0], read_csv(TEST)[["name", "description"]]
    ok("export", model_dir=folder, output_dir=tmp_path)
    assert_agree(served(tmp_path / "1", inputs), read_csv(folder / "predictions.csv"))
    ok("export", model_dir=folder, output_dir=tmp_path, member="cnn", fold=1)
    with np.load(folder / "round_2/cnn/fold_1/test.npz") as stored:
        tops = stored["conditionals"][:, : read_csv(TEST)["category"].str.split().str[0].nunique()]
    levels = served(tmp_path / "2", inputs)["level_1"]
    assert list(pd.factorize(levels, sort=True)[0]) == list(tops.argmax(axis=1))


def test_export_refusals_name_the_cure_and_write_nothing(
    demo, lexical_model, tmp_path, monkeypatch
):
    run, out = {"model_dir": demo[0], "output_dir": tmp_path / "out"}, tmp_path / "out"
    assert "--member=hidden_2_pooler --fold=0" in refusal("export", **run, format="checkpoint")
    assert "no finished weights" in refusal("export", **run, member="cnn", fold=5)
    assert "Choose from: hidden_2_pooler" in refusal("export", **run, member="bert")
    assert "no encoder" in refusal(
        "export", model_dir=lexical_model, output_dir=out, format="checkpoint"
    )
    monkeypatch.setattr(exporting, "_MOST_WEIGHT_BYTES", 1000)
    assert "Choose a --member" in refusal("export", **run)
    assert not list(tmp_path.iterdir())


def test_finished_jobs_are_skipped(demo):
    assert "8 finished" in ok("demo", run_dir=demo[0]).err


@pytest.mark.parametrize("all_pseudo_labels", [False, True])
def test_each_fold_has_its_share_of_pseudo_labels_and_holds_none_out(run_dir, all_pseudo_labels):
    flags = {"run_dir": run_dir, "member": "lexical", "fold": 0, "round": 2}
    assert "pseudo_label" in refusal("train_fold", **flags)
    manifest = json.loads((run_dir / "run.json").read_text())
    manifest["settings"]["all_pseudo_labels"] = all_pseudo_labels
    (run_dir / "run.json").write_text(json.dumps(manifest))
    assert "Pseudo-labelled 86 test products" in ok("pseudo_label", run_dir=run_dir).out
    run, new_ids, shares = Run(RunDir(run_dir)), set(read_csv(TEST)["id"]), []
    for fold in range(2):
        training, held_out = split_products(run, Job("lexical", fold, 2))
        assert held_out.equals(split_products(run, Job("lexical", fold, 1))[1])
        assert not set(training["name"]) & set(held_out["name"])
        shares.append(new_ids & set(training["id"]))
    assert shares[0] | shares[1] == new_ids
    assert shares[0] & shares[1] == (new_ids if all_pseudo_labels else set())
    assert min(map(len, shares)) > len(new_ids) / 3


def test_a_vote_needs_every_fold_of_the_same_products(run_dir):
    job = run_dir / "round_1/lexical/fold_1"
    ok("vote", run_dir=run_dir)
    shutil.copy(job / "held_out.npz", job / "test.npz")
    assert "other products" in refusal("vote", run_dir=run_dir)
    shutil.rmtree(job)
    assert "missing: round 1, lexical, fold 1" in refusal("vote", run_dir=run_dir)


def test_other_settings_or_data_are_refused_by_name(tmp_path):
    flags = LEXICAL | {"run_dir": tmp_path / "run"}
    ok("split", **flags)
    assert "--folds was 2 and is now 3" in refusal("run_cv", **flags | {"folds": 3})
    assert "labelled products were 253" in refusal("run_cv", **flags | {"train": TEST})
    job = {"run_dir": tmp_path / "run", "member": "lexical", "fold": 0}
    assert "--seed was 42 and is now 1" in refusal("train_fold", **job, seed=1)


def test_two_jobs_cannot_write_one_fold(run_dir):
    with RunDir(run_dir).job(Job("lexical", 0)).locked():
        result = python(
            "-m", "prodcls", *words("train_fold", run_dir=run_dir, member="lexical", fold=0)
        )
    assert result.returncode == 2
    assert "Another process is writing" in result.stderr


def test_a_failed_job_is_named(toy_bert, tmp_path):
    broken = shutil.copytree(toy_bert, tmp_path / "bert")
    (broken / "model.safetensors").write_text("not weights")
    result = cli(
        "run_cv", **LEXICAL | {"members": "hidden_1"}, encoder=broken, run_dir=tmp_path / "r"
    )
    assert result.status == 1
    assert "Failed: round 1, hidden_1, fold 0" in result.err


def test_an_unreachable_encoder_is_refused_before_anything_starts(tmp_path):
    command = words("run_cv", train=TRAIN, test=TEST, run_dir=tmp_path, encoder="nobody/nothing")
    result = python("-m", "prodcls", *command, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert result.returncode == 2
    assert "--encoder=FOLDER" in result.stderr
    assert not RunDir(tmp_path).contents()
