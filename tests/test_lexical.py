import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from prodcls.modeling.lexical_features import BLOCKS, count_ngrams
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy
from prodcls.training import lexical
from prodcls.training.svm import solve


def test_the_solver_reaches_liblinears_solution(products):
    features = TfidfVectorizer(dtype=np.float32).fit_transform(products["name"])
    is_home = np.array([path[0] == "Home" for path in products["path"]])
    theirs = LinearSVC(class_weight={True: 3, False: 1}, tol=1e-6).fit(features, is_home)
    rng, matrix = np.random.default_rng(0), lexical.sparse.csr_array(features)
    weights, biases = solve(matrix, is_home[:, None], np.array([3.0]), rng, 1e-4, passes=60)
    np.testing.assert_allclose(weights.toarray(), theirs.coef_.T, atol=2e-3)
    np.testing.assert_allclose(biases, theirs.intercept_, atol=2e-3)


def test_ngrams_by_hand():
    ngrams = count_ngrams(["Red, red MUG", "x"], ["", ""], ["", ""])

    def counts(block):
        return sorted(ngrams.counts[(ngrams.rows == 0) & (ngrams.blocks == block)].numpy())

    assert counts(0) == [1, 1, 1, 2]  # mug, red red, red mug, and red twice.
    assert sum(counts(1)) == 11 + 10 + 9  # " red red mug " has 13 characters.


def test_word_features_are_scikit_learns_tfidf():
    names = ["red mug red cup", "blue mug", "tea cup for red tea"]
    examples = pd.DataFrame({"name": "", "description": "", "extra": names})
    ours, _ = lexical._learn_vocabulary(examples).features(examples)
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(names)
    for row in range(3):
        expected = BLOCKS[5].weight * theirs[row].data
        assert np.abs(ours[[row]].data[:, None] - expected).min(axis=0).max() < 1e-6


def test_scores_are_margins_plus_the_likeness_to_each_ends_nearest_product(products):
    member = lexical.fit_lexical(products[::2], Taxonomy(products["path"]), 0, "test")
    features, _ = member.vocabulary.features(products[1:40:2])
    margins = (features @ member.weights).toarray() + member.biases
    expected, likeness = margins @ member.mixing, (features @ member.neighbours).toarray()
    for end in range(expected.shape[1]):
        expected[:, end] += 0.8 * likeness[:, member.neighbour_classes == end].max(axis=1)
    np.testing.assert_allclose(member._scores(features), expected, atol=1e-5)


def test_it_reloads_and_learns_as_well_in_groups(products, tmp_path, monkeypatch):
    taxonomy = Taxonomy(products["path"])
    monkeypatch.setattr(lexical, "_MOST_DUALS", 1)
    monkeypatch.setattr(lexical, "_GROUP_CLASSIFIERS", 8)
    monkeypatch.setattr(lexical, "_OUTSIDERS", 100)
    member = lexical.fit_lexical(products, taxonomy, 0, "test")
    member.save(MemberDir(tmp_path))
    conditionals = member.load(MemberDir(tmp_path), taxonomy).predict(products).conditionals
    np.testing.assert_array_equal(conditionals, member.predict(products).conditionals)
    predicted = taxonomy.class_log_probabilities(conditionals).argmax(axis=1)
    assert (predicted == taxonomy.class_numbers(products["path"])).mean() > 0.99
