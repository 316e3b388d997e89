import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from prodcls.taxonomy import Taxonomy, format_path
from prodcls.workflows import recipe_choice
from tests.helpers import BERT_TINY, SAMPLE, ok, read, read_csv, write_toy_bert

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(scope="session", autouse=True)
def small_encoders_and_a_scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRODCLS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(recipe_choice, "_MOST_PRODUCTS_FOR_A_LARGE_ENCODER", 0)
        yield


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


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


@pytest.fixture(scope="session")
def unlabelled_shop(tmp_path_factory, products):
    """A folder with `shop.csv`, which has no labels, a `tree.txt` with ids, and their `model`."""
    folder = tmp_path_factory.mktemp("unlabelled_shop")
    nodes = Taxonomy([*products["path"], ("Vehicles", "Car Parts", "Brake Pads")]).nodes
    lines = (f"{number} - {format_path(node)}\n" for number, node in enumerate(nodes, 100))
    (folder / "tree.txt").write_text("".join(lines))
    shop = read_csv(SAMPLE / "train.csv").drop(columns="category")
    shop.to_csv(folder / "shop.csv", index=False)
    ok("train", train=folder / "shop.csv", taxonomy=folder / "tree.txt", model_dir=folder / "model")
    return folder


@pytest.fixture
def own_model(lexical_model, tmp_path):
    """A copy of the lexical model, for a test that gives it answers."""
    return shutil.copytree(lexical_model, tmp_path / "model")
