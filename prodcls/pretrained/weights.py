"""Moves an encoder's weights between a backbone and the published layouts."""

import functools
import json
import pkgutil
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf

from prodcls.errors import UserError
from prodcls.pretrained import folder as files
from prodcls.pretrained.backbone import Backbone
from prodcls.pretrained.config import Weight
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.torch_file import read_torch_file
from prodcls.runs import atomic

# Gives a weight in the shape of the TF1 release, or None if the checkpoint lacks it.
_Reader = Callable[[Weight], np.ndarray | None]
_NEW_KERNEL_DEVIATION = 0.02


def load_backbone(
    pretrained: Pretrained, variables: Mapping[str, tf.Variable] | None = None
) -> Backbone:
    """Builds the family's backbone and sets every one of its weights, or fails.

    Args:
        variables: Where to put the weights, if not in new variables. Training passes Model
            Garden's.
    """
    variables = dict(variables or {})
    for weight, value in read_weights(pretrained):
        value = np.moveaxis(value, 0, -1) if weight.flipped else value
        if weight.name in variables:
            variables[weight.name].assign(value.reshape(variables[weight.name].shape))
        else:
            variables[weight.name] = tf.Variable(value)
    return pkgutil.resolve_name(pretrained.family.backbone)(pretrained.config, variables)


def read_weights(
    pretrained: Pretrained, only: Collection[str] = ()
) -> Iterator[tuple[Weight, np.ndarray]]:
    """Yields each weight, or each that is named in `only`, as float32 in the release's shape."""
    try:
        read = _tf1_reader(pretrained) if pretrained.is_tf1 else _hub_reader(pretrained)
        for weight in (w for w in pretrained.weights if not only or w.name in only):
            value = read(weight)
            name = weight.name if pretrained.is_tf1 else weight.hub_name.format("N")
            if value is None and (weight.optional or _is_unsaved_pooler(weight, pretrained)):
                deviation = _NEW_KERNEL_DEVIATION * (len(weight.shape) > 1)
                value = np.random.default_rng(0).normal(0, deviation, weight.shape)
            if value is None:
                raise UserError(f"{pretrained.folder} lacks the weight {name}.")
            if value.shape != weight.shape:
                raise UserError(
                    f"{pretrained.folder}: the weight {name} has shape {value.shape}, but the "
                    f"configuration asks for {weight.shape}."
                )
            yield weight, value.astype(np.float32, copy=False)
    except (safetensors.SafetensorError, tf.errors.OpError, RuntimeError, IndexError) as error:
        raise UserError(f"The weights in {pretrained.folder} are damaged: {error}") from error


def _is_unsaved_pooler(weight: Weight, pretrained: Pretrained) -> bool:
    return weight.depth is None and not pretrained.has_pooler


def _plain_name(key: str, prefix: str) -> str:
    """Drops the model's prefix, and takes today's names for a normalisation's weights."""
    key = key.removeprefix(f"{prefix}.")
    return re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", key))


def _hub_reader(pretrained: Pretrained) -> _Reader:
    getters: dict[str, Callable[[], np.ndarray]] = {}
    for file in map(files.open_safetensors, pretrained.safetensors):
        getters |= {key: functools.partial(file.get_tensor, key) for key in file.keys()}  # noqa: SIM118
    if not pretrained.safetensors:
        getters = {key: value.view for key, value in read_torch_file(pretrained.torch_file).items()}
    prefix = pretrained.config.hub_prefix
    getters = {_plain_name(key, prefix): get for key, get in getters.items()}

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


def _values(backbone: Backbone, source: Pretrained) -> Iterator[tuple[Weight, np.ndarray]]:
    """Yields the weights to save. An untrained pooler would pass for a trained one."""
    for weight in source.weights:
        if not _is_unsaved_pooler(weight, source):
            value = backbone.variables[weight.name].numpy()
            value = np.moveaxis(value, -1, 0) if weight.flipped else value
            yield weight, value.reshape(weight.shape)


def save_backbone(backbone: Backbone, source: Pretrained, folder: Path) -> None:
    """Writes the hub's layout, which `--encoder` and transformers can open."""
    tensors = {}
    for weight, value in _values(backbone, source):
        value = value.T if weight.is_transposed_on_hub else value
        for layer, part in enumerate(value if weight.is_stacked else [value]):
            tensors[weight.hub_name.format(layer)] = np.ascontiguousarray(part)
    content = safetensors.numpy.save(tensors, metadata={"format": "pt"})
    atomic.write_bytes(folder / files.SAFETENSORS, content)
    _save_description(source, folder / files.CONFIG, source.config.hub_keys())


def save_pretrained_backbone(backbone: Backbone, source: Pretrained, folder: Path) -> None:
    """Does what `save_backbone` does, and more quickly, for weights that training never changes."""
    if len(source.safetensors) != 1:
        save_backbone(backbone, source, folder)
        return
    with atomic.replacing(folder / files.SAFETENSORS) as temporary:
        shutil.copyfile(source.safetensors[0], temporary)
    _save_description(source, folder / files.CONFIG, source.config.hub_keys())


def save_tf1_backbone(backbone: Backbone, source: Pretrained, folder: Path) -> None:
    """Writes the layout of the family's original release."""
    model_type = source.config.model_type
    weights, values = zip(*_values(backbone, source), strict=True)
    _save_description(source, files.tf1_config_path(folder, model_type), source.config.tf1_keys())
    tf.raw_ops.SaveV2(
        prefix=str(files.tf1_checkpoint_path(folder, model_type)),
        tensor_names=[weight.name for weight in weights],
        shape_and_slices=[""] * len(weights),
        tensors=list(values),
    )


def _save_description(source: Pretrained, config_path: Path, config: dict[str, object]) -> None:
    for name, content in {
        config_path.name: json.dumps(config, indent=1).encode(),
        files.TOKENIZER_CONFIG: json.dumps({"do_lower_case": source.lower_case}).encode(),
        source.format.file: source.vocabulary_file,
    }.items():
        atomic.write_bytes(config_path.with_name(name), content)
