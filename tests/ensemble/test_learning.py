import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from prodcls.ensemble import correction
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.learned import Learned
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.questions import choose_questions, count_groups, cover
from prodcls.ensemble.unlabelled_classes import distrust, share_doubt, usual_lead
from prodcls.ensemble.whole_tree import WholeTree, label_shift
from prodcls.taxonomy import Taxonomy

FLAT = Taxonomy([("a",), ("b",), ("c",)])


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    features = normalize(rng.normal(size=(40, 8)))
    classes = rng.choice(3, 40, p=[0.6, 0.3, 0.1])
    weights = rng.random(40) + 0.5
    cosines = features @ features.T
    sizes = np.bincount(classes)[classes]
    theirs = KernelRidge(0.3, kernel="precomputed")
    kernel = (np.exp(1.5 * cosines) - 1) / (np.exp(1.5) - 1)
    theirs.fit(kernel, np.eye(3)[classes], weights / (sizes / sizes.mean()) ** 0.75)
    ours = correction.solve(cosines, np.eye(3)[classes], classes, weights)
    np.testing.assert_allclose(ours, theirs.dual_coef_, atol=1e-8)


def test_an_answer_moves_like_products_and_leaves_unrelated_ones():
    base = Prediction(FLAT, np.tile([0.9, 0.1, 0.0], (3, 1)), np.zeros(3, int), np.full(3, 0.8))
    learned = Learned.fit(FLAT, np.array([2]), np.array([[1.0, 0]]), np.zeros((1, 1)))
    features = np.array([[0.96, 0.28], [0, 1], [0, 1]])
    after = learned.apply(base, features, np.array([-1, -1, 1]))
    raised = 0.02 * (np.exp(10 * np.expm1(1.5 * 0.96) / np.expm1(1.5) / 1.3) - 3)
    assert after.classes.tolist() == [2, 0, 1]
    assert after.confidence == pytest.approx([raised / (1 + raised), 0.72, 1], abs=1e-4)


def test_a_published_tree_backs_off_and_takes_what_the_blend_leaves():
    tree = Taxonomy([("a",), ("a", "x"), ("a", "y"), ("a", "z"), ("b",)])
    scores = Probabilities(None, None, whole_tree=np.array([[0.0, 0.3, 0.3, 0.2, 0.2]]))
    alone = WholeTree("m", 0.9, is_published=True).merge(tree, scores, None)
    assert alone.paths == [("a",)] and alone.level_confidence()[0, 0] == pytest.approx(0.72)
    assert [alone.sure_ancestors(threshold)[0] for threshold in (0.7, 0.8)] == [0, -1]
    assert WholeTree("m", 0.9, is_published=False).merge(tree, scores, None).paths == [("a", "x")]
    blend = Prediction(Taxonomy([("b",)]), np.ones((1, 1)), np.zeros(1, int), np.array([0.5]))
    merged = WholeTree("m", 0.9, is_published=True).merge(tree, scores, blend)
    assert merged.paths == [("b",)] and merged.confidence == pytest.approx([0.5 + 0.5 * 0.9 * 0.2])


def test_an_unusual_lead_of_an_unlabelled_name_takes_the_answers_confidence():
    is_labelled, classes = np.array([True, True, False]), np.zeros(101, int)
    usual = np.column_stack([np.full(101, 2), np.zeros(101), np.linspace(0, 1, 101)])
    assert usual_lead(FLAT, is_labelled, usual, classes) == pytest.approx(0.99 - 0.5 * 2)
    assert usual_lead(FLAT, np.ones(3, bool), usual, classes) is None
    before = np.tile([0.8, 0.1, 0.05], (3, 1))
    after = distrust(FLAT, is_labelled, before, np.array([[2, 0, -2], [2, 0, 1], [2, 0, 4]]), 0)
    assert after == pytest.approx(np.array([before[0], [0.4, 0.05, 0.05], [0, 0, 0.05]]), abs=1e-4)


def test_doubt_goes_to_an_unlabelled_leaf_whose_name_fits():
    tree = Taxonomy([("a",), ("a", "x"), ("a", "y"), ("b",)])
    is_labelled = np.array([False, True, False, True])
    before = np.array([[0, 0.3, 0, 0.1], [0, 0.9, 0, 0.1], [0, 0.3, 0, 0.1], [0, 0.1, 0.7, 0]])
    name_scores = np.array([[2, 0, 1, 0], [2, 0, 1, 0], [2, 0, 9, 0], [2, 0, 1, 0]])
    after = share_doubt(tree, is_labelled, before, name_scores, np.ones(4))
    # In the first row, the branch `a` has 0.75 of the probability with half of the classes.
    odds = 0.4 / 2 * np.exp(1.5) * (0.76 / 0.51) ** 0.67
    chance = odds / (1 + odds)
    assert after[0] == pytest.approx([0, 0.3, 0.7 * chance, 0.1 * (1 - chance)], abs=1e-6)
    assert after[1, 1] == 0.9 and 0 < after[1, 2] < 0.1
    assert after[2, 2] == 0.45
    assert after[3, 2] == 0.7
    assert share_doubt(tree, is_labelled, before, name_scores, np.zeros(4)) == pytest.approx(before)


@pytest.mark.parametrize("seed", range(5))
def test_lazy_questions_are_the_plain_greedy_ones(seed):
    rng = np.random.default_rng(seed)
    features = normalize(rng.normal(size=(60, 5)))
    covers, confidence, is_open = cover(features @ features.T), rng.random(60), rng.random(60) < 0.8
    expected = []
    for _ in range(8):
        covered = covers[expected].max(axis=0, initial=0)
        gains = np.maximum(covers - covered, 0) @ np.sqrt(1 - confidence)
        expected.append(int(np.where(is_open, gains, -1).argmax()))
    assert choose_questions(covers, np.zeros(60), confidence, is_open, 8) == expected


def test_each_group_of_like_products_needs_one_answer():
    features = np.eye(3)[[0, 0, 0, 1, 1, 2]]
    assert count_groups(cover(features @ features.T), np.arange(6) < 5) == pytest.approx(2)


def test_a_class_that_is_commoner_among_the_unlabelled_gains():
    def sure_of(*counts):
        classes = np.repeat(range(3), counts)
        return Prediction(FLAT, np.eye(3)[classes], classes, np.ones(len(classes)))

    assert label_shift(sure_of(10, 10, 10), sure_of(50, 50, 50)) == pytest.approx([1, 1, 1])
    expected = np.array([7 / 3, 1 / 3, 1 / 3]) ** 0.75  # Each share gains a sixth.
    assert label_shift(sure_of(10, 10, 10), sure_of(150, 0, 0)) == pytest.approx(expected)
