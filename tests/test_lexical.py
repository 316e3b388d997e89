import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from prodcls.modeling.lexical_features import BLOCKS, count_ngrams, weigh_ngrams
from prodcls.run_dir import MemberDir
from prodcls.taxonomy import Taxonomy
from prodcls.training import lexical
from prodcls.training.svm import solve_duals


def test_the_solver_reaches_liblinears_solution(products):
    features = TfidfVectorizer(dtype=np.float32).fit_transform(products["name"])
    is_home = np.array([path[0] == "Home" for path in products["path"]])
    theirs = LinearSVC(class_weight={True: 3, False: 1}, tol=1e-6).fit(features, is_home)
    rng, matrix = np.random.default_rng(0), lexical.sparse.csr_array(features)
    duals = solve_duals(matrix, is_home[:, None], np.array([3.0]), rng, passes=60).toarray()
    np.testing.assert_allclose(features.T @ duals, theirs.coef_.T, atol=2e-3)
    np.testing.assert_allclose(duals.sum(), theirs.intercept_, atol=2e-3)


def test_ngrams_by_hand():
    ngrams = count_ngrams(["Red, red MUG", "x"], ["", ""], ["", ""])

    def counts(block):
        return sorted(ngrams.counts[(ngrams.rows == 0) & (ngrams.blocks == block)].numpy())

    assert counts(0) == [1, 1, 1, 2]  # mug, red red, red mug, and red twice.
    assert sum(counts(1)) == 11 + 10 + 9  # " red red mug " has 13 characters.


def test_word_features_are_scikit_learns_tfidf():
    names = ["red mug red cup", "blue mug", "tea cup for red tea"]
    examples = pd.DataFrame({"name": "", "description": "", "extra": names})
    ((_, ours, _),) = lexical._learn_vocabulary(examples).features(examples)
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(names)
    for row in range(3):
        expected = BLOCKS[5].weight * theirs[row].data
        assert np.abs(ours[[row]].data[:, None] - expected).min(axis=0).max() < 1e-6


def test_a_saved_model_computes_the_same_features(products, tmp_path):
    vocabulary = lexical._learn_vocabulary(products)
    module = tf.Module()
    module.features = tf.function(
        lambda name, description, extra: (
            weigh_ngrams(
                count_ngrams(name, description, extra),
                tf.size(name),
                vocabulary.hashes,
                vocabulary.idf,
            ).values
        ),
        input_signature=[tf.TensorSpec([None], tf.string)] * 3,
    )
    tf.saved_model.save(module, tmp_path)
    texts = [products[column].tolist() for column in ("name", "description", "extra")]
    ((_, expected, _),) = vocabulary.features(products)
    values = tf.saved_model.load(tmp_path).features(*texts)
    np.testing.assert_allclose(np.sort(values), np.sort(expected.data), rtol=1e-5)


def test_it_reloads_and_learns_as_well_in_groups(products, tmp_path, monkeypatch):
    taxonomy = Taxonomy(products["path"])
    monkeypatch.setattr(lexical, "_GROUP_CLASSIFIERS", 8)
    monkeypatch.setattr(lexical, "_OUTSIDERS", 100)
    member = lexical.fit_lexical(products, taxonomy, 0, "test")
    member.save(MemberDir(tmp_path))
    conditionals = member.load(MemberDir(tmp_path), taxonomy).predict(products).conditionals
    np.testing.assert_array_equal(conditionals, member.predict(products).conditionals)
    predicted = taxonomy.end_log_probabilities(conditionals).argmax(axis=1)
    assert (predicted == taxonomy.end_numbers(products["path"])).mean() > 0.99
