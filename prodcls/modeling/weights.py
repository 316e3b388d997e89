"""Moves an encoder's weights between Model Garden and the published layouts."""

import dataclasses
import functools
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf

from prodcls.errors import UserError
from prodcls.modeling import pretrained as files
from prodcls.modeling.bert import BertEncoder
from prodcls.modeling.encoding import Encoder
from prodcls.modeling.pretrained import Pretrained
from prodcls.modeling.shapes import BertShape
from prodcls.modeling.torch_file import read_torch_file
from prodcls.modeling.weight_tables import Weight, list_weights
from prodcls.modeling.xlnet import XLNetEncoder
from prodcls.runs import atomic

# Gives a weight in the shape of the TF1 release, or None if the checkpoint lacks it.
_Reader = Callable[[Weight], np.ndarray | None]


def _plain_name(key: str) -> str:
    """Without the model's prefix, and with today's names for a layer normalisation's weights."""
    key = re.sub(r"^(bert|transformer)\.", "", key)
    return re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", key))


def _hub_reader(pretrained: Pretrained) -> _Reader:
    getters: dict[str, Callable[[], np.ndarray]] = {}
    for path in pretrained.safetensors:
        file = safetensors.safe_open(path, framework="numpy")
        getters |= {key: functools.partial(file.get_tensor, key) for key in file.keys()}  # noqa: SIM118
    if not pretrained.safetensors:
        getters = {key: value.view for key, value in read_torch_file(pretrained.torch_file).items()}
    getters = {_plain_name(key): get for key, get in getters.items()}

    def read(weight: Weight) -> np.ndarray | None:
        layers = range(weight.shape[0] if weight.is_stacked else 1)
        names = [weight.hub_name.format(layer) for layer in layers]
        if not getters.keys() >= set(names):
            return None
        if weight.is_stacked:
            return np.stack([getters[name]() for name in names])
        return getters[names[0]]().T if weight.is_transposed_on_hub else getters[names[0]]()

    return read


def _tf1_reader(pretrained: Pretrained) -> _Reader:
    reader = tf.train.load_checkpoint(str(pretrained.checkpoint))

    def read(weight: Weight) -> np.ndarray | None:
        if not reader.has_tensor(weight.name):
            return None
        value = reader.get_tensor(weight.name)
        is_tied = weight.is_stacked and value.shape == weight.shape[1:]  # XLNet's `untie_r` is off.
        return np.broadcast_to(value, weight.shape) if is_tied else value

    return read


def _stored_weights(pretrained: Pretrained) -> list[Weight]:
    """A pooler that was never trained is not written, or it would pass for one that was."""
    weights = list_weights(pretrained.shape)
    return [w for w in weights if pretrained.has_pooler or "pooler" not in w.name]


def load_encoder(pretrained: Pretrained) -> Encoder:
    """Builds the encoder and sets every one of its pretrained weights, or fails."""
    shape = pretrained.shape
    encoder = BertEncoder(shape) if isinstance(shape, BertShape) else XLNetEncoder(shape)
    is_tf1 = pretrained.has_checkpoint and not pretrained.safetensors
    try:
        read = _tf1_reader(pretrained) if is_tf1 else _hub_reader(pretrained)
        for weight in _stored_weights(pretrained):
            value = read(weight)
            name = weight.name if is_tf1 else weight.hub_name.format("N")
            if value is None and weight.optional:
                continue
            if value is None:
                raise UserError(f"{pretrained.folder} lacks the weight {name}.")
            if value.shape != weight.shape:
                raise UserError(
                    f"{pretrained.folder}: the weight {name} has shape {value.shape}, but the "
                    f"configuration asks for {weight.shape}."
                )
            weight.set(encoder, value)
    except (safetensors.SafetensorError, tf.errors.OpError, RuntimeError, IndexError) as error:
        raise UserError(f"The weights in {pretrained.folder} are damaged: {error}") from error
    return encoder


def save_encoder(encoder: Encoder, source: Pretrained, folder: Path) -> None:
    """Writes a folder of safetensors that `--encoder` and transformers can open."""
    tensors = {}
    for weight in _stored_weights(source):
        value = weight.get(encoder).T if weight.is_transposed_on_hub else weight.get(encoder)
        for layer, part in enumerate(value if weight.is_stacked else [value]):
            tensors[weight.hub_name.format(layer)] = np.ascontiguousarray(part)
    atomic.write_bytes(
        folder / files.SAFETENSORS, safetensors.numpy.save(tensors, metadata={"format": "pt"})
    )
    config = {"model_type": source.shape.model_type, **dataclasses.asdict(source.shape)}
    _save_description(source, folder / files.CONFIG, config)


def save_tf1_encoder(encoder: Encoder, source: Pretrained, folder: Path) -> None:
    """Writes the layout of the family's original release."""
    weights = _stored_weights(source)
    kind = source.shape.model_type
    _save_description(source, files.tf1_config_path(folder, kind), source.shape.tf1_config())
    tf.raw_ops.SaveV2(
        prefix=str(files.tf1_checkpoint_path(folder, kind)),
        tensor_names=[weight.name for weight in weights],
        shape_and_slices=[""] * len(weights),
        tensors=[weight.get(encoder) for weight in weights],
    )


def _save_description(source: Pretrained, config_path: Path, config: dict[str, object]) -> None:
    for name, content in {
        config_path.name: json.dumps(config, indent=1).encode(),
        files.TOKENIZER_CONFIG: json.dumps({"do_lower_case": source.lower_case}).encode(),
        source.shape.vocabulary_file: source.vocabulary_file,
    }.items():
        atomic.write_bytes(config_path.with_name(name), content)
