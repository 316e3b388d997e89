import numpy as np
import pandas as pd
import pytest

from prodcls.data.folds import assign_folds


def frame(names):
    return pd.DataFrame({"name": list(map(str, names)), "description": ""})


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified_and_even_with_classes_of_one(seed):
    classes = np.append(np.random.default_rng(seed).integers(0, 6, 200), np.arange(6, 30))
    folds = assign_folds(frame(range(len(classes))), classes, 5, seed)
    counts = pd.crosstab(classes, folds).to_numpy()
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@pytest.mark.parametrize("seed", range(10))
def test_copies_stay_together_whatever_their_case_or_label(seed):
    rng = np.random.default_rng(seed)
    texts = rng.integers(0, 60, 200)
    names = [f"{rng.choice(['mug', 'MUG'])} {text}" for text in texts]
    folds = assign_folds(frame(names), rng.integers(0, 4, 200), 5, seed)
    assert pd.Series(folds).groupby(texts).nunique().max() == 1
    assert set(folds) == set(range(5))
