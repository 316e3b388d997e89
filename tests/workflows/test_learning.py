"""`learn`, `review --output`, `predict --explain`, and the same from Python."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier, UserError
from prodcls.config import ReadOptions
from prodcls.inference.predictor import Predictor
from prodcls.runs.answers import read_answers
from prodcls.runs.layout import RunDir
from prodcls.workflows.reviewing import Review
from tests.helpers import SAMPLE, ok, read, read_csv, refusal, write_csv
from tests.serving import assert_agree, served

TRAIN = SAMPLE / "train.csv"
TEST = SAMPLE / "test.csv"
KAYAKS = [f"Inflatable kayak {name}" for name in ("Otter 300", "Heron 420", "Pike XL")]


def answers_file(folder, *rows):
    return write_csv(folder / "answers.csv", [["id", "name", "answer"], *rows])


def predicted(model, *names):
    products = pd.DataFrame({"name": names, "description": "", "extra": ""})
    return Predictor(RunDir(model)).predict(products)


def test_twenty_answers_mend_a_model_that_had_no_labels(unlabelled_shop, tmp_path):
    model = shutil.copytree(unlabelled_shop / "model", tmp_path / "model")
    products = read(TRAIN)
    labels = read_csv(TRAIN).set_index("id")["category"]

    def is_right():
        return products["path"] == pd.Series(Predictor(RunDir(model)).predict(products).paths)

    before = is_right()
    asked = []
    for round in range(2):
        file = tmp_path / f"{round}.csv"
        ok("review", model_dir=model, input=unlabelled_shop / "shop.csv", output=file, count=10)
        questions = read_csv(file)
        assert not questions["answer"].any()
        right = list(labels[questions["id"]])
        questions["answer"] = np.where(questions["candidate_1"] == right, "1", right)
        questions.to_csv(file, index=False, sep=";", encoding="utf-8-sig")
        assert "Learned from 10 answers" in ok("learn", model_dir=model, answers=file).out
        asked += list(questions["id"])
    after = is_right()
    is_asked = products["id"].isin(asked)
    assert is_asked.sum() == 20 and after[is_asked].all()
    assert after[~is_asked].mean() > before[~is_asked].mean() + 0.02

    ok("predict", model_dir=model, input=TRAIN, output=tmp_path / "p.csv", exact=True)
    ok("export", model_dir=model, output_dir=tmp_path / "served")
    inputs = read_csv(TRAIN)[["name", "description"]]
    assert_agree(served(tmp_path / "served/1", inputs), read_csv(tmp_path / "p.csv"))

    ok(
        "learn",
        model_dir=model,
        answers=answers_file(tmp_path, ["a", "Rex", "100"], ["b", "Max", "brake pads"]),
    )
    first_node = (unlabelled_shop / "tree.txt").read_text().splitlines()[0].removeprefix("100 - ")
    assert [path[-1] for path in predicted(model, "Rex", "Max").paths] == [first_node, "Brake Pads"]


def test_the_quick_overview_is_what_predict_gives(unlabelled_shop, products):
    predictor = Predictor(
        RunDir(shutil.copytree(unlabelled_shop / "model", unlabelled_shop / "copy"))
    )
    review = Review(predictor, unlabelled_shop / "shop.csv", ReadOptions(), None)
    for row in range(0, 250, 25):
        review.answer([row], products["path"][row] if row else ("A new one",))
    classes, confidence = review.scored.choices(np.arange(len(products)))
    expected = Predictor(predictor.folder).predict(products)
    assert np.mean(classes == expected.classes) > 0.99
    np.testing.assert_allclose(*(np.sort(x) for x in (confidence, expected.confidence)), atol=0.01)


def test_a_misspelt_answer_names_its_row_and_nothing_is_learned(own_model, products, tmp_path):
    label = " > ".join(products["path"][0])
    file = answers_file(tmp_path, [1, "A", label.upper()], [2, "B", ""], [3, "C", f"{label}x"])
    message = refusal("learn", model_dir=own_model, answers=file)
    assert "line 4" in message and f"nearest match is {label!r}" in message
    assert not (own_model / "answers.jsonl").exists()
    assert "is empty" in refusal(
        "learn", model_dir=own_model, answers=answers_file(tmp_path, [1, "A", ""])
    )


def test_a_new_category_is_followed_exported_and_outlives_training(own_model, tmp_path):
    before = Predictor(RunDir(own_model)).predict(read(TEST))
    file = answers_file(tmp_path, [1, KAYAKS[0], "Boats > Kayaks"], [2, KAYAKS[1], "boats>kayaks"])
    assert "--new_categories" in refusal("learn", model_dir=own_model, answers=file)
    assert ok("learn", model_dir=own_model, answers=file, new_categories=True).out.count("New") == 1
    after = Predictor(RunDir(own_model)).predict(read(TEST))
    assert (
        after.paths == before.paths and np.abs(after.confidence - before.confidence).mean() < 0.02
    )

    new = write_csv(tmp_path / "new.csv", [["name"], *([name] for name in KAYAKS)])
    ok("predict", model_dir=own_model, input=new, output=tmp_path / "p.csv", exact=True)
    ok("export", model_dir=own_model, output_dir=tmp_path / "served")
    inputs = read_csv(new).assign(description="")
    assert_agree(served(tmp_path / "served/1", inputs), read_csv(tmp_path / "p.csv"))

    (own_model / "learned.safetensors").write_bytes(b"damaged")
    for _ in range(2):
        prediction = predicted(own_model, *KAYAKS)
        assert set(prediction.paths) == {("Boats", "Kayaks")}
        assert prediction.confidence[0] == 1 > prediction.confidence[2]
        ok("train", recipe="lexical", train=TEST, model_dir=own_model, overwrite=True)


def test_an_audits_answers_correct_the_shop_and_are_not_asked_again(own_model, tmp_path):
    shop = read_csv(TRAIN)
    right = shop["category"][0]
    shop.loc[[0, 1], "category"] = shop["category"].iloc[-1]
    shop.to_csv(tmp_path / "shop.csv", index=False)
    flags = {"model_dir": own_model, "input": tmp_path / "shop.csv"}
    ok("audit", **flags, output=tmp_path / "audit.csv")
    audit = read_csv(tmp_path / "audit.csv").set_index("id")
    audit.loc[shop["id"][0], "answer"] = right
    audit.loc[shop["id"][1], "answer"] = shop["category"][1]
    audit.to_csv(tmp_path / "answered.csv")
    ok("learn", model_dir=own_model, answers=tmp_path / "answered.csv")
    assert (
        "corrected 1 category" in ok("predict", **flags, output=tmp_path / "f.csv", fill=True).out
    )
    assert read_csv(tmp_path / "f.csv")[["id", "category"]].to_numpy().tolist() == [
        [shop["id"][0], right]
    ]
    ok("audit", **flags, output=tmp_path / "audit.csv")
    assert set(read_csv(tmp_path / "audit.csv")["id"]) == set(audit.index) - set(shop["id"][:2])
    audit.drop(columns="answer").to_csv(tmp_path / "answered.csv")
    assert "no column `answer`" in refusal(
        "learn", model_dir=own_model, answers=tmp_path / "answered.csv"
    )


def test_a_labelled_catalogue_is_learned_and_a_later_answer_stands(own_model, tmp_path):
    ok("learn", model_dir=own_model, answers=TEST)
    products = read(TEST)
    assert Predictor(RunDir(own_model)).predict(products).paths == list(products["path"])
    first, other = products.iloc[0], products["path"].iloc[-1]
    file = answers_file(tmp_path, [first["id"], first["name"], " > ".join(other)])
    ok("learn", model_dir=own_model, answers=file)
    assert len(read_answers(RunDir(own_model))) == len(products)
    assert Predictor(RunDir(own_model)).predict(products).paths[0] == other != first["path"]


def test_reasons_name_the_word_that_decides(lexical_model, products, tmp_path):
    known = products.iloc[0]
    word = max(known["name"].split(), key=len)
    file = write_csv(tmp_path / "new.csv", [["name"], [f"Qzxv {word}"], [known["name"]]])
    flags = {"model_dir": lexical_model, "input": file, "explain": True, "top_k": 2}
    ok("predict", **flags, output=tmp_path / "p.csv")
    table = read_csv(tmp_path / "p.csv")
    assert table["words"][0].split(", ")[0] == word
    assert table["similar"][1].split(" | ")[0] == known["name"]
    ours = ProductClassifier.load(lexical_model).predict_table(read_csv(file), 2, explain=True)
    for column in ("words", "similar", "candidate_2_words", "candidate_2_similar"):
        assert list(ours[column]) == list(table[column])


def test_partial_fit_learns_in_its_own_copy(lexical_model, tmp_path):
    model = ProductClassifier.load(lexical_model)
    with pytest.raises(UserError, match=r"y\[0\].*new_categories"):
        model.partial_fit(KAYAKS[:2], [7, 7])
    model.partial_fit(KAYAKS[:2], [7, 7], classes=[7])
    assert not (lexical_model / "answers.jsonl").exists()
    model.save(tmp_path / "saved")
    for same in (
        model,
        pickle.loads(pickle.dumps(model)),
        ProductClassifier.load(tmp_path / "saved"),
    ):
        assert list(same.predict(KAYAKS)) == [7, 7, 7]
        assert same.classes_[same.predict_proba(KAYAKS).argmax(axis=1)].tolist() == [7, 7, 7]
