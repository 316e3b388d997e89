import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

from prodcls.evaluation.confidence import calibration_error, operating_point
from prodcls.evaluation.metrics import Comparison, interval, score_paths
from tests.helpers import ok, refusal, write_csv


@pytest.mark.parametrize("seed", range(5))
def test_f1_is_scikit_learns_over_label_names(seed):
    rng = np.random.default_rng(seed)
    gold = rng.choice(list("abcdefg"), (60, 3))
    predicted = np.where(rng.random((60, 3)) < 0.6, gold, rng.choice(list("abcxy"), (60, 3)))
    scores = score_paths(map(tuple, gold), map(tuple, predicted))
    for average, ours in (("weighted", scores.mean_weighted_f1), ("macro", scores.mean_macro_f1)):
        theirs = [f1_score(gold[:, n], predicted[:, n], average=average) for n in range(3)]
        assert ours == pytest.approx(np.mean(theirs))
    assert scores.path_accuracy == (gold == predicted).all(axis=1).mean()


def test_ragged_paths_by_hand():
    scores = score_paths([("A", "x"), ("A",), ("B", "y")], [("A",), ("A", "x"), ("B", "y")])
    assert scores.hierarchical_precision == scores.hierarchical_recall == pytest.approx(4 / 5)
    assert [level.weighted_f1 for level in scores.levels] == [1, 0.5]
    assert scores.path_accuracy == pytest.approx(1 / 3)


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    comparison = Comparison([("A",)] * 400, [("A",)] * 320 + [("B",)] * 80)
    low, high = interval(scores.path_accuracy for scores in comparison.resampled_scores())
    assert (low, high) == pytest.approx((0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02), abs=0.006)


def test_calibration_error_and_the_operating_point_by_hand():
    confidence = np.repeat([0.95, 0.65], [60, 40])
    right = np.repeat([True, False, True, False], [59, 1, 20, 20])
    assert calibration_error(confidence, right) == pytest.approx(
        0.6 * (59 / 60 - 0.95) + 0.4 * 0.15
    )
    point = operating_point(confidence, right)
    assert (point.threshold, point.coverage, point.accuracy) == pytest.approx(
        (0.8, 0.6, 59 / 60), abs=0.01
    )
    assert operating_point(confidence, ~right) is None


def test_evaluate_joins_by_id(tmp_path):
    head = ["id", "category"]
    gold = write_csv(tmp_path / "gold.csv", [head, ["007", "A > x"], ["7", "B > y"]])
    ours = write_csv(tmp_path / "ours.csv", [head, ["7", "B > z"], ["007", "a>X"]])
    scores = json.loads(ok("evaluate", gold=gold, predictions=ours, json=True).out)
    assert (scores["path_accuracy"], scores["mean_weighted_f1"]) == (0.5, 0.75)
    write_csv(ours, [head, ["7", "B > z"]])
    assert "'007'" in refusal("evaluate", gold=gold, predictions=ours)


def test_the_paired_interval_comes_from_the_products_on_which_two_files_differ(tmp_path):
    def labels(name, wrong):
        rows = [[n, "AB"[(n + (n < wrong)) % 2]] for n in range(1000)]
        return write_csv(tmp_path / name, [["id", "category"], *rows[:: 1 - 2 * (wrong == 220)]])

    files = {"gold": labels("g.csv", 0), "predictions": labels("a.csv", 200)}
    files["baseline"] = labels("b.csv", 220)
    result = json.loads(ok("evaluate", **files, json=True).out)
    assert result["baseline"]["mean_weighted_f1"] == pytest.approx(0.78)
    assert result["difference"] == pytest.approx(0.02)
    margin = 1.96 * np.sqrt(0.02 * 0.98 / 1000)  # Each score alone has a margin of 0.025.
    assert result["difference_interval"] == pytest.approx([0.02 - margin, 0.02 + margin], abs=0.002)
    assert "+2.00, with a paired 95% interval of +1." in ok("evaluate", **files).out


def test_a_large_sample_may_vouch_for_a_lower_threshold():
    confidence, right = (
        np.repeat([0.95, 0.65], [600, 400]),
        np.arange(1000) % 2 + (np.arange(1000) < 600) > 0,
    )
    assert operating_point(confidence, right).threshold == 0.66
