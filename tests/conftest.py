import os
from pathlib import Path

import pytest

from tests.helpers import BERT_TINY, SAMPLE, ok, read, write_toy_bert

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("PRODCLS_TEST_DATA"):
        pytest.skip("PRODCLS_TEST_DATA names no folder of real data")
    return Path(os.environ["PRODCLS_TEST_DATA"])


@pytest.fixture(scope="session")
def toy_bert(tmp_path_factory):
    return write_toy_bert(tmp_path_factory.mktemp("toy_bert"))


@pytest.fixture(scope="session")
def products():
    return read(SAMPLE / "train.csv")


@pytest.fixture(scope="session")
def lexical_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexical_model")
    ok("train", recipe="lexical", train=SAMPLE / "train.csv", model_dir=folder)
    return folder


@pytest.fixture(scope="session")
def blended_model(tmp_path_factory):
    """The default recipe, with the smallest pretrained encoder."""
    folder = tmp_path_factory.mktemp("blended_model")
    ok("train", train=SAMPLE / "train.csv", model_dir=folder, encoder=BERT_TINY, min_held_out=100)
    return folder


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """What `train` makes of a small catalogue with no flag."""
    folder = tmp_path_factory.mktemp("small_model")
    ok("train", train=SAMPLE / "train.csv", model_dir=folder)
    return folder
