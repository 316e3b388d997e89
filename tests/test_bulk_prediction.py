"""The fast path, shards, and stopping."""

import dataclasses
import io
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier
from prodcls.config import Settings
from prodcls.data.first_places import FirstPlaces
from prodcls.ensemble.cascade import Cascade, fit_cascade
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.inference.predictor import Predictor
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.int8_member import Int8Member, accelerated
from prodcls.modeling.pretrained import find_encoder
from prodcls.progress import progress_bar
from prodcls.runs.layout import RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.taxonomy import Taxonomy
from tests.helpers import SAMPLE, cli, ok, python, read_csv, refusal, words, write_csv

TEST = SAMPLE / "test.csv"


def predicted(model, source, output, **flags):
    ok("predict", model_dir=model, input=source, output=output, **flags)
    return pd.read_csv(output, index_col="id")


@pytest.fixture(scope="module")
def with_cascade(blended_model, tmp_path_factory):
    """The sample is too small to earn a cascade, so it is given one."""
    folder = RunDir(shutil.copytree(blended_model, tmp_path_factory.mktemp("shortcut") / "m"))
    manifest = ModelManifest.read(folder)
    assert manifest.cascade is None
    alone = dataclasses.replace(
        manifest.merger, weights={"lexical": 1.0}, familiar={"lexical": 0.1}, sharpness=[1.0]
    )
    dataclasses.replace(manifest, cascade=Cascade(alone, 0.8)).write(folder)
    return folder.path


@pytest.mark.parametrize(
    ("name", "activation"), [("hidden_2_pooler", "gelu"), ("cnn", "gelu_new"), ("mean", "relu")]
)
def test_int8_is_close_to_float32(name, activation, toy_bert, products):
    pretrained = find_encoder(str(toy_bert))
    shape = dataclasses.replace(pretrained.shape, hidden_act=activation)
    pretrained = dataclasses.replace(pretrained, shape=shape)
    member = EncoderMember(name, pretrained, Taxonomy(products["path"]), Settings())
    exact, fast = (m.predict(products[:70]).conditionals for m in (member, accelerated(member)))
    assert 0 < np.abs(fast - exact).max() < 0.05 * np.ptp(exact, axis=0).max()


def test_the_fast_path_is_the_default_and_is_quiet(blended_model, tmp_path):
    flags = {"model_dir": blended_model, "input": TEST, "output": tmp_path / "fast.csv"}
    result = python("-m", "prodcls", *words("predict", **flags))
    assert result.stderr.splitlines()[1:] == ["predict: 46 of 46 products"]
    fast = pd.read_csv(tmp_path / "fast.csv", index_col="id")
    exact = predicted(blended_model, TEST, tmp_path / "exact.csv", exact=True)
    assert (fast["category"] == exact["category"]).mean() > 0.95
    assert 0 < (fast["confidence"] - exact["confidence"]).abs().max() < 0.03
    model = ProductClassifier.load(blended_model)
    for table in (fast, exact):
        confidence = model.set_params(exact=table is exact).predict_table(read_csv(TEST))
        np.testing.assert_allclose(confidence["confidence"], table["confidence"], atol=1e-4)


def test_the_encoder_sees_only_what_the_lexical_member_is_unsure_of(
    with_cascade, products, monkeypatch
):
    seen, predict = [], Int8Member.predict
    monkeypatch.setattr(Int8Member, "predict", lambda m, p: seen.extend(p.index) or predict(m, p))
    mixed = pd.concat([products[:20], read_csv(TEST).assign(extra="")], ignore_index=True)
    prediction = Predictor(RunDir(with_cascade)).predict(mixed)
    assert 5 < len(seen) < len(mixed) - 5
    assert np.delete(prediction.confidence, seen).min() >= 0.8
    exact = Predictor(RunDir(with_cascade), exact=True).predict(mixed)
    np.testing.assert_allclose(prediction.confidence[seen], exact.confidence[seen], atol=0.03)


@pytest.mark.parametrize(
    ("products", "overruled", "threshold"), [(400, 0, 0.9), (400, 4, None), (100, 0, None)]
)
def test_a_cascade_needs_many_products_on_which_the_blend_agrees(products, overruled, threshold):
    taxonomy, classes = Taxonomy([("a",), ("b",)]), np.arange(products) % 2
    sure = (np.eye(2)[classes] * 0.98 + 0.01).astype(np.float32)
    held_out = {"lexical": Probabilities(sure, np.ones(products))}
    answers = np.where(np.arange(products) < overruled, 1 - classes, classes)
    cascade = fit_cascade(held_out, classes, Prediction(taxonomy, sure, answers, np.ones(products)))
    assert (cascade and cascade.threshold) == threshold


def test_an_answer_does_not_depend_on_its_neighbours(with_cascade, tmp_path, monkeypatch):
    together = predicted(with_cascade, TEST, tmp_path / "a.csv")
    read_csv(TEST)[::-1].to_csv(tmp_path / "reversed.csv", index=False)
    monkeypatch.setattr(Predictor, "chunk_size", 1)
    alone = predicted(with_cascade, tmp_path / "reversed.csv", tmp_path / "b.csv")
    pd.testing.assert_frame_equal(alone[::-1], together, atol=1.1e-4)


@pytest.mark.parametrize("shards", [3, 9])
def test_shards_end_to_end_are_the_whole(lexical_model, tmp_path, shards):
    read_csv(TEST)[:7].drop(columns="id").to_csv(tmp_path / "in.csv", index=False)
    flags = {"model": lexical_model, "source": tmp_path / "in.csv", "top_k": 2}
    whole = predicted(**flags, output=tmp_path / "whole.csv")
    parts = [
        predicted(**flags, output=tmp_path / "a.csv", shards=shards, shard=n) for n in range(shards)
    ]
    assert max(map(len, parts)) - min(map(len, parts)) == 1
    pd.testing.assert_frame_equal(
        pd.concat(parts), whole, check_dtype=False, check_index_type=False
    )


@pytest.mark.parametrize(
    "flags", [{"shards": 2}, {"shard": 1}, {"shards": 2, "shard": 0, "fill": 1}]
)
def test_a_shard_that_makes_no_sense(lexical_model, tmp_path, flags):
    files = {"model_dir": lexical_model, "input": TEST, "output": tmp_path / "a.csv"}
    assert "--shards" in refusal("predict", **files, **flags)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl"])
def test_an_interrupted_job_leaves_no_file(lexical_model, tmp_path, monkeypatch, name):
    judge, calls = Predictor.predict, []

    def stop_at_the_third(predictor, products):
        calls.append([path.name for path in tmp_path.iterdir()])
        if len(calls) == 3:
            raise KeyboardInterrupt
        return judge(predictor, products)

    monkeypatch.setattr(Predictor, "chunk_size", 10)
    monkeypatch.setattr(Predictor, "predict", stop_at_the_third)
    assert cli("predict", model_dir=lexical_model, input=TEST, output=tmp_path / name).status == 130
    assert name not in calls[-1]  # Which is all that kill -9 would leave.
    assert not list(tmp_path.iterdir())


def test_a_repeated_id_at_the_end_is_found_before_any_prediction(
    lexical_model, tmp_path, monkeypatch
):
    monkeypatch.delattr(Predictor, "predict")
    source = write_csv(
        tmp_path / "a.csv", [["id", "name"], *([n % 5000, "Mug"] for n in range(5001))]
    )
    message = refusal("predict", model_dir=lexical_model, input=source, output=tmp_path / "b.csv")
    assert "line 5002: the id '0' is also on line 2" in message


def test_ids_are_compared_as_text():
    places = FirstPlaces()
    ids = ["7", "07", "7.0", "a", "A", "a\0b", "a\0c", "7"]
    assert [places.note(text, place) for place, text in enumerate(ids)] == [*range(7), 0]


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar("predict", "products", 10) as advance:
        advance(10)
    assert "100%|" in terminal.getvalue()
