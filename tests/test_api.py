import os
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from prodcls import ProductClassifier, UserError
from tests.helpers import SAMPLE, ok, python, read_csv

TRAIN, TEST = pd.read_csv(SAMPLE / "train.csv"), pd.read_csv(SAMPLE / "test.csv")
TEXT = ["name", "description"]
NO_TRACE = """
import logging, random, sys
import numpy as np, pandas as pd, tf_keras
from absl import flags

flags.DEFINE_string("encoder", "mine", "The caller's own flag.")
tf_keras.mixed_precision.set_global_policy("mixed_float16")

def state():
    root, policy = logging.getLogger(), tf_keras.mixed_precision.global_policy()
    seeds = random.getstate(), np.random.get_state()[1].tolist()
    return flags.FLAGS.flag_values_dict(), list(root.handlers), root.level, policy.name, seeds

before = state()
from prodcls import ProductClassifier
table = pd.read_csv(sys.argv[1])
settings = {"encoder": sys.argv[2], "members": ["mean"], "epochs": 1, "min_held_out": 1}
ProductClassifier(settings=settings).fit(table).predict(table)
for old, new in zip(before, state()):
    assert old == new, (old, new)
"""


def quick(**parameters):
    return ProductClassifier("lexical", settings={"min_held_out": 1}, **parameters)


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(TRAIN[TEXT], TRAIN["category"].str.replace(" > ", ">>"))


def test_predictions_are_the_callers_labels(fitted):
    gold = TEST["category"].str.replace(" > ", ">>")
    predicted, probabilities = fitted.predict(TEST[TEXT]), fitted.predict_proba(TEST[TEXT])
    assert list(fitted.classes_) == sorted(set(gold))
    assert (fitted.classes_[probabilities.argmax(axis=1)] == predicted).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert fitted.score(TEST[TEXT], gold) == (predicted == gold).mean() > 0.45  # Chance is 1 in 23.
    assert fitted.predict_proba([""]).max() == pytest.approx(1 / 23, abs=1e-5)


def test_the_table_keeps_the_callers_index(fitted):
    table = fitted.predict_table(TEST[::-1], top_k=2)
    assert list(table.index) == list(TEST.index[::-1])
    assert list(table["category"].str.replace(" > ", ">>")[::-1]) == list(fitted.predict(TEST))


def test_numbers_as_labels_sort_as_numbers():
    codes = pd.factorize(TRAIN["category"])[0]
    model = quick().fit(list(TRAIN["name"]), codes)
    assert model.classes_.tolist() == list(range(23))
    assert (model.predict(TRAIN["name"]) == codes).mean() > 0.95


def test_a_column_for_each_level_and_rows_with_no_label():
    levels = TRAIN["category"].str.split(" > ", expand=True)
    levels.iloc[:5] = None
    model = quick().fit(TRAIN[TEXT], levels)
    assert set(model.classes_) == set(TRAIN["category"])
    assert model.score(TRAIN[TEXT], levels) > 0.99


def test_clone_and_cross_validation(fitted):
    copy = clone(fitted)
    assert is_classifier(copy)
    assert copy.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(TEST)
    scores = cross_val_score(copy, TRAIN[TEXT], TRAIN["category"], cv=2, scoring="neg_log_loss")
    assert -np.log(23) < scores.min() <= scores.max() < 0


def test_save_load_and_pickle(fitted, tmp_path):
    fitted.save(tmp_path / "m")
    with pytest.raises(UserError, match="overwrite=True"):
        fitted.save(tmp_path / "m")
    loaded = ProductClassifier.load(tmp_path / "m")
    loaded.save(tmp_path / "m", overwrite=True)
    for copy in (loaded, pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(copy.predict_proba(TEST), fitted.predict_proba(TEST))
        np.testing.assert_array_equal(copy.predict(TEST), fitted.predict(TEST))
    ok("predict", model_dir=tmp_path / "m", input=SAMPLE / "test.csv", output=tmp_path / "a.csv")
    assert list(read_csv(tmp_path / "a.csv")["category"]) == list(
        loaded.predict_table(TEST)["category"]
    )


def test_mistakes_are_value_errors():
    with pytest.raises(ValueError, match="253 rows, but y has 3"):
        quick().fit(TRAIN, ["a", "b", "c"])
    with pytest.raises(ValueError, match="no products"):
        quick().fit(TRAIN[:0])
    with pytest.raises(ValueError, match="Unknown setting 'epoch'"):
        ProductClassifier(settings={"epoch": 1}).fit(TRAIN)


def test_the_callers_process_is_left_as_it_was(toy_bert):
    result = python("-c", NO_TRACE, SAMPLE / "train.csv", toy_bert)
    assert result.returncode == 0, result.stderr[-3000:]


def test_python_shows_no_start_up_noise(small_model):
    code = f"import prodcls; prodcls.ProductClassifier.load({str(small_model)!r}).predict(['Mug'])"
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    result = python("-c", code, env=environment)
    assert (result.returncode, result.stderr) == (0, "")


def test_numbers_among_strings_come_back_as_they_went_in(tmp_path):
    codes = {"Electronics": 10, "Home": 2, "Pets": "7"}
    labels = [codes.get(top, top) for top in TRAIN["category"].str.split(" > ").str[0]]
    quick().fit(TRAIN[TEXT], labels).save(tmp_path)
    model = ProductClassifier.load(tmp_path)
    assert model.classes_.tolist()[:3] == [2, 10, "7"]
    assert np.mean(model.predict(TRAIN) == np.array(labels, object)) > 0.99
    assert (list(model.feature_names_in_), model.n_features_in_) == (TEXT, 2)
    assert not hasattr(
        model.set_params(settings={"members": "lexical"}).fit(list(TRAIN["name"]), labels),
        "feature_names_in_",
    )


def test_predict_agrees_with_predict_proba_on_unfamiliar_text(fitted):
    texts = ["", "xkqzv wjfpt", "?!", "茶杯", "Product"]
    most_probable = fitted.classes_[fitted.predict_proba(texts).argmax(axis=1)]
    assert list(most_probable) == list(fitted.predict(texts))


def test_labels_may_be_a_taxonomys_ids(tmp_path):
    ids = {path: 100 + n for n, path in enumerate(sorted(set(TRAIN["category"])))}
    (tmp_path / "tree.txt").write_text("".join(f"{id} - {path}\n" for path, id in ids.items()))
    labels = TRAIN["category"].map(ids)
    model = quick(taxonomy=tmp_path / "tree.txt").fit(TRAIN[TEXT], labels)
    assert model.score(TRAIN[TEXT], labels) == (model.predict(TRAIN[TEXT]) == labels).mean() > 0.99
    assert (model.predict_table(TRAIN[TEXT])["category"] == TRAIN["category"]).mean() > 0.99


@pytest.mark.parametrize("member", ["lexical", "embedding", "mean"])
def test_the_heavier_of_two_conflicting_labels_wins(member, toy_bert):
    names = ["wireless headphones", "hiking boots", "dog", "cat food", "coffee", "desk lamp"]
    texts = [f"{name} {word}" for name in names for word in ("for", "with")] * 2 + ["gone"]
    settings = {"members": member, "encoder": str(toy_bert), "min_held_out": 1, "folds": 12}
    settings |= {"learning_rate": 1e-2, "epochs": 20}
    for weights, winner in (([9, 1], "A"), ([1, 9], "B")):
        model = ProductClassifier("lexical", settings=settings, exact=True)
        model.fit(texts, [*"A" * 12, *"B" * 12, "C"], sample_weight=[*np.repeat(weights, 12), 0])
        assert (set(model.predict(texts[:12])), list(model.classes_)) == ({winner}, ["A", "B"])


def test_a_pickle_answers_as_the_original_after_its_folder_has_changed(fitted, tmp_path):
    fitted.save(tmp_path)
    loaded = ProductClassifier.load(tmp_path)
    quick().fit(TRAIN[TEXT], TRAIN["category"].str[0]).save(tmp_path, overwrite=True)
    copy = pickle.loads(pickle.dumps(loaded))
    np.testing.assert_array_equal(copy.predict_proba(TEST), fitted.predict_proba(TEST))
    assert list(copy.feature_names_in_) == TEXT
