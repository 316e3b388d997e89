import json

import numpy as np
import pytest
import tensorflow as tf

from prodcls.config import PAPER_MEMBERS, REPRESENTATIONS, Settings
from prodcls.members.base import MemberSpec
from prodcls.members.encoder.member import EncoderMember
from prodcls.modeling.parts import Parts
from prodcls.modeling.representations import Representation
from prodcls.pretrained.backbone import Encoded
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy
from prodcls.training.batches import BatchPlan, WarmStart
from prodcls.training.examples import encoder_examples
from tests.helpers import write_toy_bert
from tests.members.building import new_member, whole_batch

CASES = [(name, "pair") for name in REPRESENTATIONS]
CASES += [("hidden_1", mode) for mode in ("sentence", "name", "description")]


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_it_trains_saves_and_reloads_and_padding_changes_nothing(
    name, mode, toy_bert, products, tmp_path
):
    products, settings = products[::32], {"input_mode": mode, "learning_rate": 3e-3, "dropout": 0}
    member, step = new_member(name, toy_bert, products, **settings)
    batch = whole_batch(member, products)
    losses = [step(*batch, number).sum() for number in range(40)]
    assert losses[-1] < 0.8 * losses[0]

    together = member.score(products).conditionals
    member.save(MemberDir(tmp_path))
    spec = MemberSpec(name, member.network.taxonomy, Settings(**settings))
    loaded = EncoderMember.load(spec, MemberDir(tmp_path))
    alone = [loaded.score(products[row : row + 1]).conditionals[0] for row in range(8)]
    np.testing.assert_allclose(alone, together, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "activation"), [("hidden_2_pooler", "gelu"), ("cnn", "gelu_new"), ("mean", "relu")]
)
def test_int8_is_converted_at_saving_and_is_close_to_float32(
    name, activation, products, tmp_path, monkeypatch
):
    # The converter leaves kernels of under 1,024 weights in float32.
    config = write_toy_bert(tmp_path / "bert", width=32) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"hidden_act": activation}))
    member, _ = new_member(name, config.parent, products)
    member.save(MemberDir(tmp_path / "m"), fast=True)
    monkeypatch.delattr(tf.lite.TFLiteConverter, "convert")
    spec = MemberSpec(name, member.network.taxonomy, Settings())
    loaded = EncoderMember.load(spec, MemberDir(tmp_path / "m"), fast=True)
    exact, fast = (m.score(products[:70]).conditionals for m in (member, loaded))
    assert 1e-6 < np.abs(fast - exact).max() < 0.05 * np.ptp(exact, axis=0).max()


def test_the_paper_has_17_members():
    assert len(set(map(Parts.of, PAPER_MEMBERS))) == len(Settings().members) == 17


def test_hidden_k_joins_the_last_k_layers():
    encoded = Encoded([tf.constant([[float(n)]]) for n in range(1, 7)], tf.constant([[0.5]]), None)
    vector = Representation(Parts.of("hidden_3_pooler"), 1, 0)(encoded, tf.ones([1, 1]))
    assert vector.numpy().tolist() == [[6, 5, 4, 0.5]]


def test_an_epoch_sees_each_example_once_and_thinning_samples_large_categories():
    classes, lengths = np.repeat([0, 1], [400, 10]), np.arange(410) % 17
    assert sorted(np.concatenate(BatchPlan(lengths, classes, Settings()).batches(3))) == [
        *range(410)
    ]
    thinned = np.concatenate(BatchPlan(lengths, classes, Settings(thin_above=100)).batches(0))
    assert len(set(thinned)) == len(thinned) == 200 + 10
    assert classes[thinned].sum() >= 8


def test_a_warm_start_takes_the_new_examples_and_as_many_others():
    classes, lengths = np.zeros(1000, int), np.ones(1000)
    plan = BatchPlan(lengths, classes, Settings(epochs=8), WarmStart(np.arange(100), 0))
    rows = np.concatenate(plan.batches(0))
    assert (plan.epochs, len(rows)) == (4, 200)
    assert (rows < 100).sum() > 90


def test_the_swap_augmentation_copies_products_that_have_a_description(products):
    taxonomy = Taxonomy(products["path"])
    added = encoder_examples(products, taxonomy, Settings(swap_augmentation=True))[len(products) :]
    assert list(added["name"]) == [text for text in products["description"] if text]


def test_head_dropout_drops_its_share_of_what_the_heads_read(toy_bert, products):
    products = products[::32]
    for rate in (0, 0.5):
        member, step = new_member("mean", toy_bert, products, dropout=0, head_dropout=rate)
        (kernel,) = (v for v in member.network.heads.weights if v.shape.rank == 2)
        before = kernel.numpy()
        tokens, classes, rows = whole_batch(member, products)
        step(tokens, classes, rows[:1], 0)
        # An input that was dropped gives its row of the kernel no gradient.
        is_unchanged = (kernel.numpy() == before).all(axis=1)
        assert is_unchanged.mean() == pytest.approx(rate, abs=0.2)
