"""A kind of member that the package has never heard of goes through every command."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.base import TrainingRecord
from prodcls.members.kinds import KINDS, MemberKind
from prodcls.members.tensor_ops import TENSORS
from tests.helpers import ok, read_csv, write_csv
from tests.serving import assert_agree, served

LONGEST = 40


class LengthMember(tf.Module):
    """Knows a product by the length of its name alone."""

    def __init__(self, taxonomy, counts):
        super().__init__()
        self.taxonomy, self.counts = taxonomy, tf.Variable(counts)  # [lengths, classes]

    @classmethod
    def fit(cls, task):
        taxonomy = task.spec.taxonomy
        counts = np.full((LONGEST, len(taxonomy.classes)), 0.01, np.float32)
        classes = taxonomy.class_numbers(task.products["path"])
        np.add.at(counts, (task.products["name"].str.len(), classes), 1)
        return cls(taxonomy, counts), TrainingRecord()

    def __call__(self, names, *other_texts):
        counts = tf.gather(self.counts, tf.strings.length(names))
        shares = counts / tf.reduce_sum(counts, axis=1, keepdims=True)
        return Probabilities(
            self.taxonomy.conditionals(shares, TENSORS), tf.ones_like(shares[:, 0])
        )

    def score(self, products):
        scores = self(tf.constant(list(products["name"])))
        return Probabilities(scores.conditionals.numpy(), scores.familiarity.numpy())

    def save(self, folder, fast=False):
        np.save(folder.path / "counts.npy", self.counts.numpy())

    @classmethod
    def load(cls, spec, folder, fast=False):
        return cls(spec.taxonomy, np.load(folder.path / "counts.npy"))

    def graph(self):
        return self


def write_products(path, count, seed):
    """Only the length of a name tells its category."""
    rng, paths = np.random.default_rng(seed), ["A > x", "A > y", "B"]
    letters = list("abcdefghijklmnopqrstuvwxyz")
    rows = [["".join(rng.choice(letters, 20 + n % 3)), "", paths[n % 3]] for n in range(count)]
    return write_csv(path, [["name", "description", "category"], *rows])


@pytest.mark.parametrize("members", ["length", "length,lexical"])
def test_a_new_kind_is_one_row(tmp_path, monkeypatch, members):
    monkeypatch.setitem(KINDS, "length", MemberKind(f"{__name__}:LengthMember"))
    train, new = (
        write_products(tmp_path / "a.csv", 90, 0),
        write_products(tmp_path / "b.csv", 30, 1),
    )
    model = {"model_dir": tmp_path / "m"}
    ok("train", train=train, members=members, folds=2, **model)
    ok("predict", input=new, output=tmp_path / "p.csv", **model)
    predicted = read_csv(tmp_path / "p.csv")
    pd.testing.assert_series_equal(predicted["category"], read_csv(new)["category"])
    ok("export", output_dir=tmp_path / "served", **model)
    assert_agree(served(tmp_path / "served/1", read_csv(new)[["name", "description"]]), predicted)
    ok("report", **model)
    assert '<td class="text">length' in (tmp_path / "m/report.html").read_text()
