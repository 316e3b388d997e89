"""Members that have not been trained, for tests of their parts."""

import tensorflow as tf

from prodcls.config import Settings
from prodcls.members.encoder.member import EncoderMember
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.taxonomy import Taxonomy
from prodcls.training.network import prepare_network


def new_member(name, encoder, products, **settings):
    """An encoder member with new heads, and the stepper that trains it."""
    pretrained, settings = find_encoder(str(encoder)), Settings(**settings)
    taxonomy, strategy = Taxonomy(products["path"]), tf.distribute.get_strategy()
    network, stepper = prepare_network(name, pretrained, taxonomy, settings, strategy)
    tokenizer = Tokenizer(pretrained, settings.input_mode, settings.max_length)
    return EncoderMember(pretrained, tokenizer, network), stepper


def whole_batch(member, products):
    """The arguments of a step on all these products, but for the step's number."""
    classes = member.network.taxonomy.class_numbers(products["path"])
    return member.tokenizer(products), classes, products.reset_index().index.to_numpy()
