"""Stores the layers above the encoder."""

import safetensors.numpy

from prodcls.modeling.network import Network
from prodcls.runs import atomic, versioned
from prodcls.runs.layout import MemberDir

_NAME = "heads.safetensors"


def save_heads(network: Network, folder: MemberDir) -> None:
    """Writes the network's `head_variables`, numbered in their order."""
    tensors = {str(i): variable.numpy() for i, variable in enumerate(network.head_variables)}
    atomic.write_bytes(folder.path / _NAME, safetensors.numpy.save(tensors))


def load_heads(network: Network, folder: MemberDir) -> None:
    """Sets the network's `head_variables` to what `save_heads` wrote."""
    path = folder.path / _NAME
    with versioned.reading(path):
        tensors = safetensors.numpy.load_file(path)
        for number, variable in enumerate(network.head_variables):
            variable.assign(tensors[str(number)])
