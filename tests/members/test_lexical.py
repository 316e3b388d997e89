import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from prodcls.config import Settings
from prodcls.members.base import MemberSpec
from prodcls.members.lexical import fit as lexical
from prodcls.members.lexical.features import BLOCKS, ngram_counter
from prodcls.members.lexical.member import LexicalMember
from prodcls.members.lexical.sparse_products import SparseProducts
from prodcls.members.lexical.svm import solve
from prodcls.members.lexical.vocabulary import Vocabulary
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy
from tests.helpers import ok, read_csv, write_csv


def test_the_solver_reaches_liblinears_solution(products):
    features = TfidfVectorizer(dtype=np.float32).fit_transform(products["name"])
    is_home = np.array([path[0] == "Home" for path in products["path"]])
    row_weights = np.arange(len(products), dtype=np.float32) % 3 + 0.5
    theirs = LinearSVC(class_weight={True: 3, False: 1}, tol=1e-6)
    theirs.fit(features, is_home, sample_weight=row_weights)
    rng, matrix = np.random.default_rng(0), lexical.sparse.csr_array(features)
    weights, biases = solve(
        matrix, is_home[:, None], np.array([3.0]), row_weights, rng, 1e-4, passes=150
    )
    np.testing.assert_allclose(weights.toarray(), theirs.coef_.T, atol=2e-3)
    np.testing.assert_allclose(biases, theirs.intercept_, atol=2e-3)


def test_ngrams_by_hand():
    ngrams = ngram_counter(True)(["Red, red MUG", "x"], ["", ""], ["", ""])

    def counts(block):
        return sorted(ngrams.counts[ngrams.segments == block].numpy())

    assert counts(0) == [1, 1, 1, 2]  # mug, red red, red mug, and red twice.
    assert sum(counts(1)) == 11 + 10 + 9  # " red red mug " has 13 characters.


def test_word_features_are_scikit_learns_tfidf():
    names = ["red mug red cup", "blue mug", "tea cup for red tea"]
    examples = pd.DataFrame({"name": "", "description": "", "extra": names})
    ours = Vocabulary.learn(examples).features(examples)
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(names)
    for row in range(3):
        expected = BLOCKS[5].weight * theirs[row].data
        assert np.abs(ours[[row]].data[:, None] - expected).min(axis=0).max() < 1e-6


def test_scores_are_margins_plus_the_similarity_to_the_nearest_product(products):
    model = lexical.fit_linear_model(products[::2], Taxonomy(products["path"]), Settings(), "test")
    features = model.vocabulary.features(products[1:40:2])
    margins = (features @ model.weights).toarray() + model.biases
    expected, similarity = margins @ model.mixing, (features @ model.neighbours).toarray()
    for label in range(expected.shape[1]):
        expected[:, label] += 0.8 * similarity[:, model.neighbour_classes == label].max(axis=1)
    found, multiply = model.vocabulary.weigh(products[1:40:2]), SparseProducts(model)
    scores = model.class_scores(
        sum(multiply.weighted(found)) @ model.mixing, multiply.nearest(found)
    )
    np.testing.assert_allclose(scores, expected, atol=1e-5)

    evidence = LexicalMember(model).score(products[1:40:2]).evidence
    unbiased = (margins - model.biases) @ model.mixing
    np.testing.assert_allclose(
        evidence[:, 0], unbiased[range(20), scores.argmax(axis=1)], atol=1e-5
    )


def test_lean_neighbours_are_the_rare_ngrams_at_half_weight(products, monkeypatch):
    monkeypatch.setattr(lexical, "_MOST_LEAN_NEIGHBOURS_OF_AN_NGRAM", 3)
    full, lean = (
        lexical.fit_linear_model(
            products, Taxonomy(products["path"]), Settings(lean_neighbours=is_lean), "test"
        ).neighbours.toarray()
        for is_lean in (False, True)
    )
    is_rare = np.count_nonzero(full, axis=1) <= 3
    assert not is_rare.all()
    np.testing.assert_array_equal(lean, full * is_rare[:, None] / 2)


def test_it_reloads_and_learns_as_well_in_groups(products, tmp_path, monkeypatch):
    taxonomy = Taxonomy(products["path"])
    monkeypatch.setattr(lexical, "_MOST_DUALS", 1)
    monkeypatch.setattr(lexical, "_GROUP_CLASSIFIERS", 8)
    monkeypatch.setattr(lexical, "_NEGATIVES", 100)
    member = LexicalMember(lexical.fit_linear_model(products, taxonomy, Settings(), "test"))
    member.save(MemberDir(tmp_path))
    conditionals = (
        member.load(MemberSpec("lexical", taxonomy, Settings()), MemberDir(tmp_path))
        .score(products)
        .conditionals
    )
    np.testing.assert_array_equal(conditionals, member.score(products).conditionals)
    predicted = taxonomy.class_log_probabilities(conditionals).argmax(axis=1)
    assert (predicted == taxonomy.class_numbers(products["path"])).mean() > 0.99


@pytest.mark.parametrize(
    "words", [("ドライヤー", "フライパン"), ("รองเท้า", "กระเป๋า"), ("咖啡杯", "运动鞋")]
)
def test_a_word_is_found_late_in_a_text_without_spaces(words, tmp_path):
    rng = np.random.default_rng(0)
    letters = list("".join(words))

    def write(name):
        def noise():
            return "".join(rng.choice(letters, 3))

        rows = [["x", f"{'- 1 ' * 120}{noise()}{words[n % 2]}{noise()}", n % 2] for n in range(40)]
        return write_csv(tmp_path / name, [["name", "description", "category"], *rows])

    ok(
        "train",
        recipe="lexical",
        train=write("a.csv"),
        model_dir=tmp_path / "m",
        group_variants=False,
    )
    ok("predict", model_dir=tmp_path / "m", input=write("b.csv"), output=tmp_path / "p.csv")
    assert (read_csv(tmp_path / "p.csv")["category"] == ["0", "1"] * 20).mean() >= 0.9
