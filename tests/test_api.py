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
    assert fitted.predict_proba([""]).max() == pytest.approx(1 / 23)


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
