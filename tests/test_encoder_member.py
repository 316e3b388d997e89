import numpy as np
import pytest
import tensorflow as tf

from prodcls.config import PAPER_REPRESENTATIONS, REPRESENTATIONS, Settings
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.encoding import Encoded
from prodcls.modeling.pretrained import find_encoder
from prodcls.modeling.representations import Representation
from prodcls.runs.layout import MemberDir
from prodcls.taxonomy import Taxonomy
from prodcls.training.batches import BatchPlan
from prodcls.training.examples import encoder_examples
from prodcls.training.step import Stepper

CASES = [(name, "pair") for name in REPRESENTATIONS]
CASES += [("hidden_1", mode) for mode in ("sentence", "name", "description")]


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_it_trains_saves_and_reloads_and_padding_changes_nothing(
    name, mode, toy_bert, products, tmp_path
):
    products, settings = products.head(8), Settings(input_mode=mode, learning_rate=3e-3, dropout=0)
    taxonomy = Taxonomy(products["path"])
    member = EncoderMember(name, find_encoder(str(toy_bert)), taxonomy, settings)
    step = Stepper(member, settings, tf.distribute.get_strategy())
    batch = member.tokenizer(products), taxonomy.class_numbers(products["path"]), np.arange(8)
    losses = [step(*batch, number).sum() for number in range(40)]
    assert losses[-1] < 0.8 * losses[0]

    together = member.predict(products).conditionals
    member.save(MemberDir(tmp_path))
    loaded = EncoderMember.load(name, MemberDir(tmp_path), taxonomy, settings)
    alone = [loaded.predict(products[row : row + 1]).conditionals[0] for row in range(8)]
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_the_paper_has_17_members():
    assert len(set(PAPER_REPRESENTATIONS.values())) == len(Settings().members) == 17


def test_hidden_k_joins_the_last_k_layers():
    encoded = Encoded([tf.constant([[float(n)]]) for n in range(1, 7)], tf.constant([[0.5]]), None)
    vector = Representation(REPRESENTATIONS["hidden_3_pooler"], 1, 0)(encoded, tf.ones([1, 1]))
    assert vector.numpy().tolist() == [[6, 5, 4, 0.5]]


def test_an_epoch_sees_each_example_once_and_thinning_samples_large_categories():
    classes, lengths = np.repeat([0, 1], [400, 10]), np.arange(410) % 17
    assert sorted(np.concatenate(BatchPlan(lengths, classes, Settings()).batches(3))) == [
        *range(410)
    ]
    thinned = np.concatenate(BatchPlan(lengths, classes, Settings(thin_above=100)).batches(0))
    assert len(set(thinned)) == len(thinned) == 200 + 10
    assert classes[thinned].sum() >= 8


def test_the_swap_augmentation_copies_products_that_have_a_description(products):
    taxonomy = Taxonomy(products["path"])
    added = encoder_examples(products, taxonomy, Settings(swap_augmentation=True))[len(products) :]
    assert list(added["name"]) == [text for text in products["description"] if text]
