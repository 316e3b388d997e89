"""Stores the layers above the encoder."""

import safetensors.numpy

from prodcls.errors import UserError
from prodcls.modeling.network import Network
from prodcls.runs import atomic
from prodcls.runs.layout import MemberDir

_NAME = "heads.safetensors"


def save_heads(network: Network, folder: MemberDir) -> None:
    """Writes the network's `head_variables`, numbered in their order."""
    tensors = {str(i): variable.numpy() for i, variable in enumerate(network.head_variables)}
    atomic.write_bytes(folder.path / _NAME, safetensors.numpy.save(tensors))


def load_heads(network: Network, folder: MemberDir) -> None:
    """Sets the network's `head_variables` to what `save_heads` wrote."""
    path = folder.path / _NAME
    try:
        tensors = safetensors.numpy.load_file(path)
        for number, variable in enumerate(network.head_variables):
            variable.assign(tensors[str(number)])
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise UserError(f"{path} is damaged, or belongs to another model.") from error
