"""Finds a pretrained encoder and reads its description, without TensorFlow."""

import contextlib
import dataclasses
import functools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import safetensors
import sentencepiece

from prodcls.config import REPRESENTATIONS
from prodcls.errors import UserError
from prodcls.modeling.hub import HubModel, split_revision
from prodcls.modeling.shapes import FAMILIES, BertShape, Shape
from prodcls.modeling.torch_file import read_torch_file

CONFIG = "config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SAFETENSORS = "model.safetensors"
_SAFETENSORS_SHARDS = "model*.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_TORCH_FILE = "pytorch_model.bin"
_SPECIAL_TOKENS = {"bert": ("[UNK]", "[CLS]", "[SEP]"), "xlnet": ("<cls>", "<sep>")}
# These names leave the kind of tokenizer to the vocabulary file.
_GENERIC_TOKENIZERS = ("", "PreTrainedTokenizer", "TokenizersBackend")
_LAYOUTS = (
    f"An encoder needs vocab.txt or spiece.model, and either {CONFIG} with {SAFETENSORS} or "
    f"{_TORCH_FILE}, or the files of a TF1 release such as bert_config.json and bert_model.ckpt."
)


def tf1_config_path(folder: Path, model_type: str) -> Path:
    return folder / f"{model_type}_config.json"


def tf1_checkpoint_path(folder: Path, model_type: str) -> Path:
    return folder / f"{model_type}_model.ckpt"


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A folder that holds a BERT or an XLNet, in the hub's layout or its TF1 release's.

    Attributes:
        vocabulary_file: The content of `vocab.txt` or `spiece.model`.
    """

    folder: Path
    shape: Shape
    vocabulary: tuple[str, ...]
    vocabulary_file: bytes
    lower_case: bool

    @property
    def safetensors(self) -> list[Path]:
        named = sorted(self.folder.glob(_SAFETENSORS_SHARDS))
        return named or sorted(self.folder.glob("*.safetensors"))

    @property
    def torch_file(self) -> Path:
        return self.folder / _TORCH_FILE

    @property
    def checkpoint(self) -> Path:
        return tf1_checkpoint_path(self.folder, self.shape.model_type)

    @property
    def has_checkpoint(self) -> bool:
        return Path(f"{self.checkpoint}.index").exists()

    @property
    def has_weights(self) -> bool:
        return bool(self.safetensors) or self.has_checkpoint or self.torch_file.exists()

    @functools.cached_property
    def has_pooler(self) -> bool:
        """Masked-language models are often saved without BERT's pooler. XLNet's starts anew."""
        return not isinstance(self.shape, BertShape) or any(
            "pooler" in name for name in self._weight_names()
        )

    def _weight_names(self) -> list[str]:
        if self.safetensors:
            try:
                files = [safetensors.safe_open(path, "numpy") for path in self.safetensors]
            except safetensors.SafetensorError as error:
                raise UserError(f"The weights in {self.folder} are damaged: {error}") from error
            return [name for file in files for name in file.keys()]  # noqa: SIM118
        if not self.has_checkpoint:
            return list(read_torch_file(self.torch_file))
        import tensorflow as tf  # Only this layout needs it.

        return [name for name, _ in tf.train.list_variables(str(self.checkpoint))]

    def check_suits(self, members: Iterable[str]) -> None:
        """Refuses members that read a pooler, if there is none."""
        readers = [
            name for name in members if name in REPRESENTATIONS and REPRESENTATIONS[name].pooler
        ]
        if readers and not self.has_pooler:
            raise UserError(
                f"{self.folder} was saved without a pooler, which {', '.join(readers)} would read. "
                "Choose --members that do not, such as hidden_5 or mean."
            )


def find_encoder(name: str) -> Pretrained:
    """Opens a folder, or downloads the hub model `NAME` or `NAME@REVISION`."""
    folder = Path(name).expanduser()
    return open_encoder(folder) if folder.is_dir() else _download(name)


def pin_encoder(name: str) -> str:
    """The name under which `find_encoder` gives today's weights, at any time and in any place."""
    folder = find_encoder(name).folder
    if Path(name).expanduser().is_dir():
        return str(folder.resolve())
    return f"{split_revision(name)[0]}@{folder.name}"


@functools.cache
def _download(name: str) -> Pretrained:
    """The weights come last, so that an unsupported model costs no large download."""
    model = HubModel(name, CONFIG)
    with contextlib.suppress(UserError):
        return open_encoder(model.folder)  # The cache holds it all.
    shape = read_shape(model.folder, name)
    model.fetch(TOKENIZER_CONFIG)
    model.fetch(shape.vocabulary_file)
    _describe(model.folder, name)
    if not model.fetch(SAFETENSORS):
        if model.fetch(_SHARD_INDEX):
            for shard in _shard_names(model.folder):
                model.fetch(shard)
        else:
            model.fetch(_TORCH_FILE)
    return open_encoder(model.folder, name)


def _shard_names(folder: Path) -> list[str]:
    if not (folder / _SHARD_INDEX).exists():
        return []
    return sorted(set(_read_json(folder / _SHARD_INDEX).get("weight_map", {}).values()))


def open_encoder(folder: Path, name: str = "") -> Pretrained:
    """Reads an encoder's configuration and vocabulary. Messages call it `name`, if given."""
    found = _describe(folder, name)
    if not found.has_weights:
        raise UserError(f"{name or folder} has no weights. {_LAYOUTS}")
    if missing := [shard for shard in _shard_names(folder) if not (folder / shard).exists()]:
        raise UserError(f"{name or folder} lacks {missing[0]}, which {_SHARD_INDEX} names.")
    return found


def _describe(folder: Path, name: str) -> Pretrained:
    shape = read_shape(folder, name)
    has_settings = (folder / TOKENIZER_CONFIG).exists()
    settings = _read_json(folder / TOKENIZER_CONFIG) if has_settings else {}
    tokenizer = str(settings.get("tokenizer_class") or "").removesuffix("Fast")
    if tokenizer not in (*shape.tokenizer_classes, *_GENERIC_TOKENIZERS):
        raise UserError(
            f"{name or folder} is not supported: its tokenizer is {tokenizer}, and prodcls reads "
            f"a {shape.model_type} model with {shape.tokenizer_classes[0]}."
        )
    source = folder / shape.vocabulary_file
    if not source.exists():
        raise UserError(
            f"{name or folder} has no {source.name}, so its tokenizer is not the "
            f"{shape.tokenizer_classes[0]} that prodcls reads. {_LAYOUTS}"
        )
    tokens = _read_tokens(source, shape)
    if len(tokens) > shape.vocab_size or not set(tokens) >= {*_SPECIAL_TOKENS[shape.model_type]}:
        raise UserError(f"{source} is not the vocabulary of the encoder beside it.")
    return Pretrained(folder, shape, tokens, source.read_bytes(), _is_uncased(settings, tokens))


def _read_tokens(path: Path, shape: Shape) -> tuple[str, ...]:
    if isinstance(shape, BertShape):
        # Not splitlines(): some tokens are characters that it takes for line ends.
        return tuple(path.read_text(encoding="utf-8").removesuffix("\n").split("\n"))
    try:
        model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
    except RuntimeError as error:
        raise UserError(f"{path} is not a SentencePiece model.") from error
    return tuple(map(model.id_to_piece, range(len(model))))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def read_shape(folder: Path, name: str = "") -> Shape:
    released = [kind for kind in FAMILIES if tf1_config_path(folder, kind).exists()]
    if (path := folder / CONFIG).exists():
        config = _read_json(path)
    elif released:
        path = tf1_config_path(folder, released[0])
        config = {"model_type": released[0], **FAMILIES[released[0]].hub_config(_read_json(path))}
    else:
        raise UserError(f"{folder} has no {CONFIG}. {_LAYOUTS}")
    family = FAMILIES.get(config.get("model_type", ""), BertShape)
    for key, supported in {"model_type": tuple(FAMILIES), **family.supported}.items():
        if config.get(key, supported[0]) not in supported:
            known = " or ".join(map(str, supported))
            raise UserError(
                f"{name or folder} is not supported: its {key} is {config[key]!r}, not {known}."
            )
    fields = [field.name for field in dataclasses.fields(family)]
    try:
        return family(**{key: config[key] for key in fields if config.get(key) is not None})
    except TypeError as error:
        raise UserError(f"{path} does not describe an encoder: {error}.") from error


def _is_uncased(settings: dict[str, Any], tokens: tuple[str, ...]) -> bool:
    if settings.get("do_lower_case") is not None:
        return bool(settings["do_lower_case"])
    # The TF1 layouts do not say. An uncased vocabulary has no capitalised words.
    return not any(token.isascii() and token.isalpha() and token.istitle() for token in tokens)
