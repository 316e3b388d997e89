import numpy as np
import pytest
from scipy import special

from prodcls.ensemble.trust import TrustModel
from prodcls.evaluation.confidence import Assurance, Offer, offers, operating_point


def test_the_formula_by_hand():
    model = TrustModel([[1.0, 0.5]], [[0.2, 0.1]], [1, 0.5], [2.0], -1.0, 2.5)
    trust = model([np.array([0.5, 0.5])], np.array([0, 1]))
    # The first lies 2.5 deviations low, and the second at its class's mean.
    np.testing.assert_allclose(trust, [0.5 * 0.5, 0.5 * 0.5 * special.expit(7.5)], rtol=1e-5)


def test_a_signal_is_compared_with_those_of_its_own_class():
    rng, classes = np.random.default_rng(0), np.arange(400) % 2
    signal = np.where(classes, rng.normal(0.5, 0.3, 400), rng.normal(1, 0.05, 400))
    model = TrustModel.fit(
        [signal], classes, np.full(400, 0.99), np.ones(400, bool), np.r_[9, 9, 1]
    )
    tight, loose, lone = model([np.array([0.5, 0.5, 2])], np.arange(3))
    assert (tight < 0.01, loose > 0.95, lone) == (True, True, pytest.approx(2 / 3, abs=0.01))


@pytest.mark.parametrize(
    ("right", "wrong", "is_vouched"), [(19, 0, False), (22, 0, True), (36, 1, False), (42, 1, True)]
)
def test_a_threshold_needs_about_twenty_right_for_each_wrong_and_one_more(right, wrong, is_vouched):
    is_right = np.arange(right + wrong) < right
    assert bool(operating_point(np.full(len(is_right), 0.98), is_right)) == is_vouched


@pytest.mark.parametrize("labels", [60, 150, 500])
def test_thresholds_from_a_sample_hold_on_new_products(labels):
    rng, filled, right = np.random.default_rng(0), 0, 0
    for _ in range(150):
        confidence = rng.beta(3, 0.5, labels + 500)
        is_right = rng.random(len(confidence)) < confidence**1.5  # It is overconfident.
        if point := operating_point(confidence[:labels], is_right[:labels]):
            is_filled = confidence[labels:] >= point.threshold
            filled, right = filled + is_filled.sum(), right + is_right[labels:][is_filled].sum()
    # Knowing the truth, one could fill 57%.
    assert filled > 150 * 500 * {60: 0.1, 150: 0.35, 500: 0.5}[labels]
    # Sixty labels vouch only where they happened to look good, which costs a tenth of a point.
    assert right / filled > (0.945 if labels == 60 else 0.95)


def test_an_offer_takes_the_gloomier_estimate():
    assurance = Assurance.fit(np.array([0.95] * 8 + [0.6] * 30), np.ones(38, bool))
    assert offers(assurance, {0.99: 10, 0.6: 5, 0.2: 1}) == [
        Offer(0.9, 10, pytest.approx(10 / (8 + 2))),
        Offer(0.5, 15, pytest.approx(0.1 + 5 * 0.4)),
    ]
