"""Builds a network for fine-tuning, on Model Garden's variables."""

import pkgutil

import tensorflow as tf

from prodcls.config import Settings
from prodcls.modeling.network import Network
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.precision import float32_layers
from prodcls.pretrained.weights import load_backbone
from prodcls.taxonomy import Taxonomy
from prodcls.training.step import Stepper


def prepare_network(
    member: str,
    pretrained: Pretrained,
    taxonomy: Taxonomy,
    settings: Settings,
    strategy: tf.distribute.Strategy,
) -> tuple[Network, Stepper]:
    """Returns a network with the pretrained encoder and new heads, and what trains it."""
    frozen = {
        weight.name
        for weight in pretrained.weights
        if weight.depth is not None and weight.depth < settings.frozen_layers
    }
    with strategy.scope():
        variables = None
        if adapter := pretrained.family.model_garden:
            with float32_layers():
                variables = pkgutil.resolve_name(adapter)(pretrained.config)
        backbone = load_backbone(pretrained, variables)
        network = Network(member, backbone, taxonomy, settings)
        free = [variable for name, variable in backbone.variables.items() if name not in frozen]
        return network, Stepper(network, free, settings, strategy)
