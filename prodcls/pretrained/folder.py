"""Opens a folder that holds a pretrained encoder, without TensorFlow."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

import safetensors

from prodcls.errors import UserError
from prodcls.pretrained.config import EncoderConfig, Weight
from prodcls.pretrained.families import FAMILIES, Family
from prodcls.pretrained.torch_file import read_torch_file
from prodcls.pretrained.vocabularies import VocabularyFormat

CONFIG = "config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SAFETENSORS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
TORCH_FILE = "pytorch_model.bin"
# These names leave the kind of tokenizer to the vocabulary file.
_GENERIC_TOKENIZERS = ("", "PreTrainedTokenizer", "TokenizersBackend")
_LAYOUTS = (
    f"An encoder needs its vocabulary, and either {CONFIG} with {SAFETENSORS} or "
    f"{TORCH_FILE}, or the files of a TF1 release such as bert_config.json and bert_model.ckpt."
)


def tf1_config_path(folder: Path, model_type: str) -> Path:
    """Returns where a family's TF1 release keeps its configuration."""
    return folder / f"{model_type}_config.json"


def tf1_checkpoint_path(folder: Path, model_type: str) -> Path:
    """Returns the prefix of the checkpoint files in a family's TF1 release."""
    return folder / f"{model_type}_model.ckpt"


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A folder that holds an encoder, in the hub's layout or in its TF1 release's.

    Attributes:
        format: Its kind of tokenizer.
        vocabulary: The tokens, in the order of their ids.
        vocabulary_file: The content of the format's file.
    """

    folder: Path
    config: EncoderConfig
    format: VocabularyFormat
    vocabulary: tuple[str, ...]
    vocabulary_file: bytes
    lower_case: bool

    @property
    def family(self) -> Family:
        """The row of `FAMILIES` that it belongs to."""
        return FAMILIES[self.config.model_type]

    @property
    def weights(self) -> list[Weight]:
        """Every weight that its configuration calls for."""
        return list(self.family.list_weights(self.config))

    @property
    def safetensors(self) -> list[Path]:
        """The safetensors file or its shards, if it has any."""
        named = sorted(self.folder.glob("model*.safetensors"))
        return named or sorted(self.folder.glob("*.safetensors"))

    @property
    def torch_file(self) -> Path:
        """Where older models on the hub have their weights."""
        return self.folder / TORCH_FILE

    @property
    def checkpoint(self) -> Path:
        """The prefix of its TF1 checkpoint."""
        return tf1_checkpoint_path(self.folder, self.config.model_type)

    @property
    def is_tf1(self) -> bool:
        """Whether its weights are to be read from the TF1 checkpoint."""
        return Path(f"{self.checkpoint}.index").exists() and not self.safetensors

    @property
    def fingerprint(self) -> str:
        """A text that changes when the folder, its configuration or its weights do."""
        files = [*self.safetensors, self.torch_file, Path(f"{self.checkpoint}.index")]
        stamps = [(f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.exists()]
        return f"{self.folder.resolve()} {self.config} {stamps}"

    @functools.cached_property
    def has_pooler(self) -> bool:
        """False if pretraining made a pooler that was not saved, as with many masked models."""
        is_pretrained = any(w.depth is None and not w.optional for w in self.weights)
        return not is_pretrained or any("pooler" in name for name in self._stored_names())

    def _stored_names(self) -> list[str]:
        if self.is_tf1:
            import tensorflow as tf  # Only this layout needs it.

            return [name for name, _ in tf.train.list_variables(str(self.checkpoint))]
        if not self.safetensors:
            return list(read_torch_file(self.torch_file))
        return [name for path in self.safetensors for name in open_safetensors(path).keys()]  # noqa: SIM118


def open_safetensors(path: Path) -> Any:
    """Opens a safetensors file, whose tensors are then read one at a time."""
    try:
        return safetensors.safe_open(path, framework="numpy")
    except safetensors.SafetensorError as error:
        raise UserError(f"{path} is damaged: {error}.") from error


def open_encoder(folder: Path, name: str = "") -> Pretrained:
    """Opens a folder that holds a whole encoder. Messages call it `name`, if one is given."""
    found = describe_encoder(folder, name)
    if not (found.safetensors or found.is_tf1 or found.torch_file.exists()):
        raise UserError(f"{name or folder} has no weights. {_LAYOUTS}")
    if missing := [shard for shard in shard_names(folder) if not (folder / shard).exists()]:
        raise UserError(f"{name or folder} lacks {missing[0]}, which {SHARD_INDEX} names.")
    return found


def describe_encoder(folder: Path, name: str = "") -> Pretrained:
    """Reads and checks the configuration and the tokenizer. The weights need not be there yet."""
    config = read_config(folder, name)
    formats = possible_formats(folder, config, name)
    found = next((format for format in formats if (folder / format.file).exists()), None)
    if found is None:
        raise UserError(
            f"{name or folder} has no {formats[0].file}, so its tokenizer is not the "
            f"{formats[0].hub_classes[0]} that prodcls reads. {_LAYOUTS}"
        )
    source = folder / found.file
    tokens = found.read(source)
    if len(tokens) > config.vocab_size or not set(tokens) >= set(found.special_tokens):
        raise UserError(f"{source} is not the vocabulary of the encoder beside it.")
    is_uncased = _is_uncased(read_optional_json(folder / TOKENIZER_CONFIG), tokens)
    return Pretrained(folder, config, found, tokens, source.read_bytes(), is_uncased)


def possible_formats(folder: Path, config: EncoderConfig, name: str = "") -> list[VocabularyFormat]:
    """Returns the family's tokenizers that the tokenizer's settings allow, or refuses them."""
    settings = read_optional_json(folder / TOKENIZER_CONFIG)
    tokenizer = str(settings.get("tokenizer_class") or "").removesuffix("Fast")
    known = FAMILIES[config.model_type].formats
    if formats := [f for f in known if tokenizer in (*f.hub_classes, *_GENERIC_TOKENIZERS)]:
        return formats
    raise UserError(
        f"{name or folder} is not supported: its tokenizer is {tokenizer}, and prodcls reads a "
        f"{config.model_type} model with {' or '.join(f.hub_classes[0] for f in known)}."
    )


def read_config(folder: Path, name: str = "") -> EncoderConfig:
    """Reads an encoder's configuration, and refuses one that no family implements."""
    released = [kind for kind in FAMILIES if tf1_config_path(folder, kind).exists()]
    if (path := folder / CONFIG).exists():
        keys = _read_json(path)
    elif released:
        path = tf1_config_path(folder, released[0])
        translated = FAMILIES[released[0]].config.from_tf1_keys(_read_json(path))
        keys = {"model_type": released[0], **translated}
    else:
        raise UserError(f"{folder} has no {CONFIG}. {_LAYOUTS}")
    # The oldest models on the hub state no type, and are BERTs.
    config_class: Any = FAMILIES.get(keys.get("model_type", ""), FAMILIES["bert"]).config
    for key, supported in {"model_type": tuple(FAMILIES), **config_class.supported}.items():
        if keys.get(key, supported[0]) not in supported:
            known = " or ".join(map(str, supported))
            raise UserError(
                f"{name or folder} is not supported: its {key} is {keys[key]!r}, not {known}."
            )
    fields = [field.name for field in dataclasses.fields(config_class)]
    try:
        return config_class(**{key: keys[key] for key in fields if keys.get(key) is not None})
    except TypeError as error:
        raise UserError(f"{path} does not describe an encoder: {error}.") from error


def shard_names(folder: Path) -> list[str]:
    """Returns the files that the index of a sharded model names, or none if it has no index."""
    if not (folder / SHARD_INDEX).exists():
        return []
    return sorted(set(_read_json(folder / SHARD_INDEX).get("weight_map", {}).values()))


def read_optional_json(path: Path) -> Any:
    """Returns a JSON file's content, or an empty dictionary if there is no such file."""
    return _read_json(path) if path.exists() else {}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def _is_uncased(settings: dict[str, Any], tokens: tuple[str, ...]) -> bool:
    if settings.get("do_lower_case") is not None:
        return bool(settings["do_lower_case"])
    # The TF1 layouts do not say. An uncased vocabulary has no capitalised words.
    return not any(token.isascii() and token.isalpha() and token.istitle() for token in tokens)
