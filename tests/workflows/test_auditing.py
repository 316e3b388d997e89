import numpy as np
import pytest

from prodcls.evaluation.audit import suspicion, weigh_labels
from prodcls.taxonomy import Taxonomy
from tests.helpers import SAMPLE, ok, read_csv, refusal


def test_bayes_rule_by_hand():
    taxonomy = Taxonomy([("A", "x"), ("A", "y"), ("B", "z")])
    probabilities, labels = np.array([[0.1, 0.7, 0.2]] * 4), np.array([0, 0, 1, 1])
    doubt = suspicion(weigh_labels(taxonomy, probabilities, labels, np.full(4, 1)))
    # From y, a slip goes to its sibling or to either other class; from z, to either other class.
    wrong = 0.05 * (0.7 * (0.4 + 0.6 / 2) + 0.2 / 2)
    # Two products are labelled x, and of the four taken for y, one other is among them.
    right = 0.95 * (0.1 + 0.002 / 2 + 0.5 * 0.7 / (4 + 30))
    assert doubt[0] == pytest.approx(wrong / (wrong + right))


def test_moved_labels_come_first_with_their_old_category(tmp_path):
    table = read_csv(SAMPLE / "train.csv")
    true = {}
    for word, wrong in [("headphones", "Speakers"), ("boots", "Running Shoes"), ("cats", "Dogs")]:
        row = table[table["name"].str.contains(word) & (table["description"] != "")].iloc[0]
        true[row["id"]] = row["category"]
        table.loc[row.name, "category"] = f"{row['category'].rpartition(' > ')[0]} > {wrong}"
    table.to_csv(tmp_path / "a.csv", index=False)
    ok("audit", input=tmp_path / "a.csv", output=tmp_path / "audit.csv")
    top = read_csv(tmp_path / "audit.csv").head(5)
    assert true.items() <= set(zip(top["id"], top["suggestion"], strict=True))


def test_a_model_that_held_out_every_fold_needs_no_training(lexical_model, tmp_path):
    result = ok("audit", model_dir=lexical_model, output=tmp_path / "audit.csv")
    table = read_csv(tmp_path / "audit.csv")
    assert "fold" not in result.err
    assert f"Of 253 labels, {len(table)} differ" in result.out
    assert table["suspicion"].astype(float).is_monotonic_decreasing


def test_it_needs_something_to_audit_and_spares_the_input():
    assert "--input or --model_dir" in refusal("audit")
    source = SAMPLE / "train.csv"
    assert "never overwritten" in refusal("audit", input=source, output=source)
