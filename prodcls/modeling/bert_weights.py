"""Moves BERT's weights between Model Garden's encoder and the two published layouts."""

import dataclasses
import json
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf

from prodcls import storage
from prodcls.errors import UserError
from prodcls.modeling import pretrained as files
from prodcls.modeling.bert import BertEncoder
from prodcls.modeling.pretrained import BertShape, Pretrained

# Published name, attribute in Model Garden, and the fields of BertShape that size it.
_TABLES = (
    ("word_embeddings", "_embedding_layer", "vocab_size"),
    ("position_embeddings", "_position_embedding_layer", "max_position_embeddings"),
    ("token_type_embeddings", "_type_embedding_layer", "type_vocab_size"),
)
_WIDTH, _INNER = "hidden_size", "intermediate_size"
_BLOCK_DENSES = (
    ("attention/self/query", "_attention_layer._query_dense", _WIDTH, _WIDTH),
    ("attention/self/key", "_attention_layer._key_dense", _WIDTH, _WIDTH),
    ("attention/self/value", "_attention_layer._value_dense", _WIDTH, _WIDTH),
    ("attention/output/dense", "_attention_layer._output_dense", _WIDTH, _WIDTH),
    ("intermediate/dense", "_intermediate_dense", _WIDTH, _INNER),
    ("output/dense", "_output_dense", _INNER, _WIDTH),
)
_BLOCK_NORMS = (
    ("attention/output/LayerNorm", "_attention_layer_norm"),
    ("output/LayerNorm", "_output_layer_norm"),
)


class Weight(NamedTuple):
    """One weight, with the name and shape that Google's checkpoints give it."""

    name: str
    shape: tuple[int, ...]
    variable: Callable[[BertEncoder], tf.Variable]

    @property
    def hub_name(self) -> str:
        name = self.name.removeprefix("bert/").replace("layer_", "layer/").replace("/", ".")
        return f"{name}.weight" if name.endswith("_embeddings") else _modern(name)

    @property
    def is_kernel(self) -> bool:
        """PyTorch stores kernels transposed."""
        return self.name.endswith("kernel")


def _modern(name: str) -> str:
    stem, _, last = name.rpartition(".")
    return f"{stem}.{ {'kernel': 'weight', 'gamma': 'weight', 'beta': 'bias'}.get(last, last) }"


def _finder(attribute: str, block: int | None = None) -> Callable[[BertEncoder], tf.Variable]:
    get = operator.attrgetter(attribute)
    return lambda encoder: get(encoder if block is None else encoder.transformer_layers[block])


def list_weights(shape: BertShape) -> Iterator[Weight]:
    sizes, width = dataclasses.asdict(shape), shape.hidden_size

    def dense(name: str, at: str, rows: str, columns: str, block: int | None) -> Iterator[Weight]:
        size = (sizes[rows], sizes[columns])
        yield Weight(f"bert/{name}/kernel", size, _finder(f"{at}.kernel", block))
        yield Weight(f"bert/{name}/bias", size[1:], _finder(f"{at}.bias", block))

    def norm(name: str, at: str, block: int | None) -> Iterator[Weight]:
        for part in ("gamma", "beta"):
            yield Weight(f"bert/{name}/{part}", (width,), _finder(f"{at}.{part}", block))

    for name, layer, rows in _TABLES:
        table = "_position_embeddings" if name == "position_embeddings" else "embeddings"
        yield Weight(f"bert/embeddings/{name}", (sizes[rows], width), _finder(f"{layer}.{table}"))
    yield from norm("embeddings/LayerNorm", "_embedding_norm_layer", None)
    for block in range(shape.num_hidden_layers):
        for name, layer, rows, columns in _BLOCK_DENSES:
            yield from dense(f"encoder/layer_{block}/{name}", layer, rows, columns, block)
        for name, layer in _BLOCK_NORMS:
            yield from norm(f"encoder/layer_{block}/{name}", layer, block)
    yield from dense("pooler/dense", "pooler_layer", _WIDTH, _WIDTH, None)


def _safetensors_reader(paths: list[Path]) -> Callable[[Weight], np.ndarray | None]:
    places: dict[str, tuple[Any, str]] = {}
    for path in paths:
        file = safetensors.safe_open(path, framework="numpy")
        places |= {_modern(key.removeprefix("bert.")): (file, key) for key in file.keys()}  # noqa: SIM118

    def read(weight: Weight) -> np.ndarray | None:
        if weight.hub_name not in places:
            return None
        file, key = places[weight.hub_name]
        return file.get_tensor(key).T if weight.is_kernel else file.get_tensor(key)

    return read


def _checkpoint_reader(prefix: Path) -> Callable[[Weight], np.ndarray | None]:
    reader = tf.train.load_checkpoint(str(prefix))
    return lambda weight: reader.get_tensor(weight.name) if reader.has_tensor(weight.name) else None


def load_encoder(pretrained: Pretrained) -> BertEncoder:
    """Builds the encoder and sets every one of its weights, or fails."""
    encoder = BertEncoder(pretrained.shape)
    shards = pretrained.safetensors
    try:
        read = _safetensors_reader(shards) if shards else _checkpoint_reader(pretrained.checkpoint)
        for weight in list_weights(pretrained.shape):
            value, name = read(weight), weight.hub_name if shards else weight.name
            if value is None:
                raise UserError(f"{pretrained.folder} lacks the weight {name}.")
            if value.shape != weight.shape:
                raise UserError(
                    f"{pretrained.folder}: the weight {name} has shape {value.shape}, but the "
                    f"configuration asks for {weight.shape}."
                )
            variable = weight.variable(encoder)
            variable.assign(value.astype(np.float32).reshape(variable.shape))
    except (safetensors.SafetensorError, tf.errors.OpError, RuntimeError, IndexError) as error:
        raise UserError(f"The weights in {pretrained.folder} are damaged: {error}") from error
    return encoder


def save_encoder(encoder: BertEncoder, source: Pretrained, folder: Path) -> None:
    """Writes a folder of safetensors that `--encoder` and transformers can open."""
    tensors = {}
    for weight in list_weights(encoder.shape):
        value = weight.variable(encoder).numpy().reshape(weight.shape)
        tensors[weight.hub_name] = np.ascontiguousarray(value.T if weight.is_kernel else value)
    config = {"model_type": "bert", **dataclasses.asdict(encoder.shape)}
    for name, content in {
        files.SAFETENSORS: safetensors.numpy.save(tensors, metadata={"format": "pt"}),
        files.CONFIG: json.dumps(config, indent=1).encode(),
        files.TOKENIZER_CONFIG: json.dumps({"do_lower_case": source.lower_case}).encode(),
        files.VOCABULARY: "".join(f"{token}\n" for token in source.vocabulary).encode(),
    }.items():
        with storage.replacing(folder / name) as temporary:
            temporary.write_bytes(content)
