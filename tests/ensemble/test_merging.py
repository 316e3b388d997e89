import numpy as np
import pytest
from scipy import special

from prodcls.ensemble.blending import Blend, fit_blend
from prodcls.ensemble.decoding import Prediction, prediction_table
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average, descend
from prodcls.errors import UserError
from prodcls.runs.probability_files import read_probabilities, write_probabilities
from prodcls.taxonomy import Taxonomy, format_path
from tests.helpers import random_conditionals, random_taxonomy

# Edges: A, B, A > x, A > y, B > z.
TREE = Taxonomy([("A", "x"), ("A", "y"), ("B", "z")])


def scores_of(*rows):
    return Probabilities(np.array(rows, np.float32), np.ones(len(rows), np.float32))


def voted(*members):
    return TREE.classes[descend(TREE, [np.array([member]) for member in members])[0]]


def test_the_majority_beats_one_sure_member():
    mild, sure = [0.51, 0.49, 0.4, 0.6, 1], [0, 1, 0.4, 0.6, 1]
    assert voted(mild, mild, sure) == ("A", "y")


def test_a_tie_goes_to_the_higher_mean():
    assert voted([0.6, 0.4, 0.5, 0.5, 1], [0.1, 0.9, 0.5, 0.5, 1]) == ("B", "z")
    assert voted([1, 0, 0.6, 0.4, 1], [1, 0, 0.1, 0.9, 1]) == ("A", "y")


def test_an_outvoted_member_still_votes_among_the_winners_children():
    assert voted([1, 0, 1, 0, 1], [1, 0, 0.45, 0.55, 1], [0, 1, 0.45, 0.55, 1]) == ("A", "y")


def test_a_blend_takes_the_most_probable_whole_path_and_a_vote_the_best_first_step():
    members = {"m": scores_of([0.6, 0.4, 0.55, 0.45, 1])}
    blend, vote = (
        Merger(m, {"m": 1}, {"m": 1}, [1], 0, 1).merge(TREE, members) for m in ("blend", "vote")
    )
    assert (blend.paths, blend.confidence[0]) == ([("B", "z")], 0.4)
    assert (vote.paths, vote.confidence[0]) == ([("A", "x")], 0.33)


def test_folds_are_averaged():
    mean = average([scores_of([1, 0, 1, 0, 1]), scores_of([0.5, 0.5, 0, 1, 1])])
    np.testing.assert_allclose(mean.conditionals, [[0.75, 0.25, 0.5, 0.5, 1]])


@pytest.mark.parametrize(
    ("threshold", "category", "confidence"), [(0.5, "A > x", 0.5), (0.6, "A", 0.8), (0.9, "", 0.8)]
)
def test_backing_off(threshold, category, confidence):
    prediction = Prediction(TREE, np.array([[0.5, 0.3, 0.2]]), np.array([0]), np.ones(1))
    row = prediction_table(prediction, 3, threshold).iloc[0]
    assert (row["category"], row["confidence"]) == (category, confidence)
    assert (row["candidate_2"], row["candidate_2_confidence"]) == ("A > y", 0.3)


@pytest.mark.parametrize("method", ["vote", "blend"])
@pytest.mark.parametrize("seed", range(15))
def test_every_answer_is_in_the_tree_and_confidence_falls_along_it(method, seed):
    rng = np.random.default_rng(seed)
    taxonomy = random_taxonomy(rng)
    members = {name: scores_of(*random_conditionals(rng, taxonomy)) for name in "abc"}
    weights = dict.fromkeys(members, 0.6)
    sharpness = [0.5, 1, 2] if method == "blend" else [2]
    prediction = Merger(method, weights, weights, sharpness, 0.001, 1.3).merge(taxonomy, members)
    table = prediction_table(prediction)
    assert set(table["category"]) <= set(map(format_path, taxonomy.classes))
    assert not (np.diff(prediction.level_confidence(), axis=1) > 1e-4).any()
    assert (np.nanmin(prediction.level_confidence(), axis=1) >= table["confidence"] - 1e-4).all()
    sure = prediction_table(prediction, min_confidence=0.5)
    assert (sure["confidence"][sure["category"] != ""] >= 0.5).all()
    assert all(map(str.startswith, table["category"], sure["category"]))


def test_a_blend_by_hand():
    blend = Blend(np.array([0.75, 0.25]), np.array([1, 2]), 0.1, 2)
    first, second = 0.1 + 0.75 * 0.2 + 0.25 * 0.9, 0.1 + 0.75 * 0.8 + 0.25 * 0.1
    np.testing.assert_allclose(
        blend.probabilities(np.log([[[0.2, 0.8]], [[0.75, 0.25]]])),
        np.array([[first**2, second**2]]) / (first**2 + second**2),
    )


def test_fitting_finds_the_blend_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = special.log_softmax(rng.normal(0, 2, (3, 20_000, 6)), axis=2)
    true = Blend(np.array([0.65, 0.35]), np.array([1.5, 0.7]), 0.003, 1.4).probabilities(scores[:2])
    kept, blend = fit_blend(scores, np.argmax(np.log(true) + rng.gumbel(size=true.shape), axis=1))
    assert kept == [0, 1]
    np.testing.assert_allclose(blend.weights, [0.65, 0.35], atol=0.03)
    assert np.abs(blend.probabilities(scores[:2]) - true).max() < 0.04


def test_probability_files_join_by_id_and_refuse_strangers(tmp_path):
    path, rows = tmp_path / "p.npz", [[1, 0, 1, 0, 1], [0, 1, 0, 1, 1]]
    write_probabilities(path, ["007", "NA"], scores_of(*rows), TREE)
    assert read_probabilities(path, ["NA", "007"], TREE).conditionals.tolist() == rows[::-1]
    with pytest.raises(UserError, match="other products"):
        read_probabilities(path, ["7", "NA"], TREE)
    with pytest.raises(UserError, match="another taxonomy"):
        read_probabilities(path, ["007", "NA"], Taxonomy([("A", "x"), ("A", "y"), ("B", "w")]))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match="damaged"):
        read_probabilities(path, ["007", "NA"], TREE)
