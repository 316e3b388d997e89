"""The fast path, shards, and stopping."""

import io
import sys

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier
from prodcls.ensemble.cascade import fit_cascade
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.probabilities import Probabilities
from prodcls.inference.members import Members
from prodcls.inference.predictor import Predictor
from prodcls.members.encoder.member import EncoderMember
from prodcls.progress import progress_bar
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import Taxonomy
from tests.helpers import SAMPLE, cli, ok, python, read, read_csv, refusal, words, write_csv
from tests.serving import assert_agree, served

TEST = SAMPLE / "test.csv"
WITHOUT_TRAINING = """
import sys
sys.modules.update(dict.fromkeys(["official", "prodcls.training"]))
from prodcls.cli.main import main
main()
"""


def predicted(model, source, output, **flags):
    ok("predict", model_dir=model, input=source, output=output, **flags)
    return pd.read_csv(output, index_col="id")


@pytest.fixture(scope="module")
def with_cascade(toy_bert, tmp_path_factory):
    """A model that earned its cascade, and new products for it.

    Most names hold a code that n-grams read. The others tell their category by the order of two
    distant words, which only the encoder can see.
    """
    folder, rng = tmp_path_factory.mktemp("cascade"), np.random.default_rng(0)
    vocabulary = (toy_bert / "vocab.txt").read_text().split()[4:]

    def product(number):
        label = number % 2
        filler = " ".join(rng.choice(vocabulary, 4))
        if number % 5:
            return [number, f"{['qqzx', 'vvkj'][label]} {filler}", "AB"[label]]
        first, second = ["dog", "cat"][:: 1 - 2 * label]
        return [number, f"the the {first} the the {second} the the {filler}", "AB"[label]]

    for name, count in (("train.csv", 1200), ("new.csv", 40)):
        write_csv(folder / name, [["id", "name", "category"], *map(product, range(count))])
    flags = {"members": "lexical,cnn", "folds": 2, "frozen_layers": 0, "learning_rate": 5e-3}
    ok("train", train=folder / "train.csv", model_dir=folder / "m", encoder=toy_bert, **flags)
    return folder / "m", folder / "new.csv"


def test_the_fast_path_is_the_default_is_quiet_and_loads_no_training(blended_model, tmp_path):
    flags = {"model_dir": blended_model, "input": TEST, "output": tmp_path / "fast.csv"}
    result = python("-c", WITHOUT_TRAINING, *words("predict", **flags))
    assert result.stderr.splitlines()[1:] == ["predict: 46 of 46 products"]
    fast = pd.read_csv(tmp_path / "fast.csv", index_col="id")
    exact = predicted(blended_model, TEST, tmp_path / "exact.csv", exact=True)
    assert (fast["category"] == exact["category"]).mean() > 0.95
    assert 0 < (fast["confidence"] - exact["confidence"]).abs().max() < 0.03
    model = ProductClassifier.load(blended_model)
    for table in (fast, exact):
        confidence = model.set_params(exact=table is exact).predict_table(read_csv(TEST))
        np.testing.assert_allclose(confidence["confidence"], table["confidence"], atol=1e-4)


def test_the_encoder_sees_only_what_the_lexical_member_is_unsure_of(with_cascade, monkeypatch):
    folder, products = RunDir(with_cascade[0]), read(with_cascade[1])
    seen, score = [], EncoderMember.score
    monkeypatch.setattr(EncoderMember, "score", lambda m, p: seen.extend(p.index) or score(m, p))
    prediction = Predictor(folder).predict(products)
    assert set(range(0, 40, 5)) <= set(seen) and len(seen) < 12
    assert prediction.paths == list(products["path"])
    monkeypatch.undo()
    exact = Predictor(folder, exact=True).predict(products)
    np.testing.assert_allclose(prediction.confidence[seen], exact.confidence[seen], atol=0.03)


@pytest.mark.parametrize("exact", [False, True])
def test_an_export_has_the_cascade_unless_it_is_exact(with_cascade, tmp_path, monkeypatch, exact):
    model, source = with_cascade
    monkeypatch.setattr("prodcls.members.encoder.member.load_int8", lambda *_: None)
    ok("export", model_dir=model, output_dir=tmp_path, exact=exact)
    expected = predicted(model, source, tmp_path / "a.csv", exact=exact)
    other = predicted(model, source, tmp_path / "b.csv", exact=not exact)
    assert (expected["confidence"] - other["confidence"]).abs().max() > 1e-3
    products = read_csv(source)[["name"]].assign(description="")
    assert_agree(served(tmp_path / "1", products), expected)
    assert_agree(served(tmp_path / "1", products[1:3]), expected[1:3])  # None needs the encoder.


@pytest.mark.parametrize(
    ("products", "overruled", "threshold"), [(400, 0, 0.9), (400, 4, None), (100, 0, None)]
)
def test_a_cascade_needs_many_products_on_which_the_blend_agrees(products, overruled, threshold):
    taxonomy, classes = Taxonomy([("a",), ("b",)]), np.arange(products) % 2
    sure = (np.eye(2)[classes] * 0.98 + 0.01).astype(np.float32)
    held_out = {"lexical": Probabilities(sure, np.ones(products))}
    labels = HeldOutLabels(classes, [[]] * products, np.ones(products, bool), np.bincount(classes))
    answers = np.where(np.arange(products) < overruled, 1 - classes, classes)
    cascade = fit_cascade(
        "lexical", held_out, labels, Prediction(taxonomy, sure, answers, np.ones(products))
    )
    assert (cascade and cascade.threshold) == threshold


def test_a_cascade_must_not_cost_fills():
    """The first member is sure of some wrong answers, which the blend shares but doubts."""
    taxonomy, classes = Taxonomy([("a",), ("b",)]), np.arange(1000) % 2
    answers = np.where(np.arange(1000) < 60, 1 - classes, classes)
    sure = (np.eye(2)[answers] * 0.98 + 0.01).astype(np.float32)
    held_out = {"lexical": Probabilities(sure, np.ones(1000))}
    labels = HeldOutLabels(classes, [[]] * 1000, np.ones(1000, bool), np.bincount(classes))
    doubting = Prediction(taxonomy, sure, answers, np.where(answers == classes, 1, 0.3))
    cascade = fit_cascade("lexical", held_out, labels, doubting)
    assert (cascade.threshold, cascade.quick_threshold) == (None, 0.6)
    careful = cascade.predict(taxonomy, held_out["lexical"], lambda _: doubting, True)
    np.testing.assert_allclose(careful.confidence, doubting.confidence, atol=1e-4)
    assert cascade.predict(taxonomy, held_out["lexical"], None, False).confidence.min() > 0.9
    trusting = Prediction(taxonomy, sure, answers, np.ones(1000))
    assert fit_cascade("lexical", held_out, labels, trusting).threshold == 0.9


def test_an_answer_does_not_depend_on_its_neighbours(with_cascade, tmp_path, monkeypatch):
    model, source = with_cascade
    together = predicted(model, source, tmp_path / "a.csv")
    read_csv(source)[::-1].to_csv(tmp_path / "reversed.csv", index=False)
    monkeypatch.setattr(Members, "chunk_size", 1)
    alone = predicted(model, tmp_path / "reversed.csv", tmp_path / "b.csv")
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
    predict, calls = Predictor.predict, []

    def stop_at_the_third(predictor, products):
        calls.append([path.name for path in tmp_path.iterdir()])
        if len(calls) == 3:
            raise KeyboardInterrupt
        return predict(predictor, products)

    monkeypatch.setattr(Members, "chunk_size", 10)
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


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar("predict", "products", 10) as advance:
        advance(10)
    assert "100%|" in terminal.getvalue()
