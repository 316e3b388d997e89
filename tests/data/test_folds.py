import numpy as np
import pandas as pd
import pytest

from prodcls.data.folds import assign_folds
from prodcls.data.variants import variant_groups
from tests.helpers import CONFIDENCE_CASES, read


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified_and_even_with_classes_of_one(seed):
    classes = np.append(np.random.default_rng(seed).integers(0, 6, 200), np.arange(6, 30))
    folds = assign_folds(np.arange(len(classes)), classes, 5, seed)
    counts = pd.crosstab(classes, folds).to_numpy()
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@pytest.mark.parametrize("seed", range(10))
def test_copies_stay_together_whatever_their_case_or_label(seed):
    rng = np.random.default_rng(seed)
    texts, classes = rng.integers(0, 60, 200), rng.integers(0, 4, 200)
    names = [f"{rng.choice(['mug', 'MUG'])} {text}" for text in texts]
    groups = variant_groups(pd.DataFrame({"name": names, "description": "", "path": classes}))
    assert list(groups) == list(pd.factorize(texts)[0])
    folds = assign_folds(groups, classes, 5, seed)
    assert pd.Series(folds).groupby(texts).nunique().max() == 1
    assert set(folds) == set(range(5))


@pytest.mark.parametrize(
    ("file", "size"), [("variants_train.csv", 3), ("merchant_item_groups.tsv", 4)]
)
def test_sizes_and_colours_of_one_product_are_one_group(file, size):
    products = read(CONFIDENCE_CASES / file).assign(group="")
    assert list(variant_groups(products)) == list(np.arange(len(products)) // size)
    assert len(set(variant_groups(products, near_copies=False))) == len(products)


def test_a_files_own_groups_hold_however_unlike_their_names():
    products = read(CONFIDENCE_CASES / "merchant_item_groups.tsv")
    products = products.assign(name=[f"Item {n}" for n in products.index], description="")
    assert list(variant_groups(products, near_copies=False)) == list(np.arange(60) // 4)


def test_shared_sales_text_does_not_join_products():
    products = read(CONFIDENCE_CASES / "shopify_small_overconfident.csv")
    products = products[products["path"].map(bool)]
    first_words = products["name"].str.split().str[0]
    assert list(variant_groups(products)) == list(pd.factorize(first_words)[0])


def test_variants_are_found_in_a_script_without_spaces():
    goods = ["陶瓷马克杯", "不锈钢水壶", "纯棉毛巾", "竹制菜板", "玻璃花瓶", "羊绒围脖"]
    names = [f"{good}{colour}色" for good in goods for colour in "红蓝"]
    groups = variant_groups(pd.DataFrame({"name": names, "description": "", "path": "A"}))
    assert list(groups) == list(np.arange(12) // 2)
