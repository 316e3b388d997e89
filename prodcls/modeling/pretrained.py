"""Finds a pretrained encoder and reads its description, without TensorFlow."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

import sentencepiece

from prodcls.errors import UserError
from prodcls.modeling.shapes import FAMILIES, BertShape, Shape

CONFIG = "config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SAFETENSORS = "model.safetensors"
_SAFETENSORS_SHARDS = "model*.safetensors"
_TORCH_FILE = "pytorch_model.bin"
_SPECIAL_TOKENS = {"bert": ("[UNK]", "[CLS]", "[SEP]"), "xlnet": ("<cls>", "<sep>")}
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


def find_encoder(name: str) -> Pretrained:
    """Opens a folder, or downloads the hub model of that name."""
    folder = Path(name).expanduser()
    return open_encoder(folder if folder.is_dir() else _download(name))


@functools.cache
def _download(name: str) -> Path:
    import huggingface_hub  # Slow to import, and a stored model never needs it.

    wanted = [CONFIG, TOKENIZER_CONFIG, *(family.vocabulary_file for family in FAMILIES.values())]
    try:
        fetch = functools.partial(huggingface_hub.snapshot_download, name)
        folder = Path(fetch(allow_patterns=[*wanted, _SAFETENSORS_SHARDS]))
        if not any(folder.glob(_SAFETENSORS_SHARDS)):  # Older models, XLNet's among them.
            folder = Path(fetch(allow_patterns=[*wanted, _TORCH_FILE]))
    except Exception as error:  # The hub's errors and its HTTP client's share no other base.
        raise UserError(
            f"The encoder {name!r} is not a folder, and the Hugging Face hub did not give it "
            f"({type(error).__name__}). Check the name and the network, or pass --encoder=FOLDER."
        ) from error
    return folder


def open_encoder(folder: Path) -> Pretrained:
    shape = read_shape(folder)
    source = folder / shape.vocabulary_file
    if not source.exists():
        raise UserError(f"{folder} has no {source.name}. {_LAYOUTS}")
    tokens = _read_tokens(source, shape)
    if len(tokens) > shape.vocab_size or not set(tokens) >= {*_SPECIAL_TOKENS[shape.model_type]}:
        raise UserError(f"{source} is not the vocabulary of the encoder beside it.")
    found = Pretrained(folder, shape, tokens, source.read_bytes(), _is_uncased(folder, tokens))
    if not (found.safetensors or found.has_checkpoint or found.torch_file.exists()):
        raise UserError(f"{folder} has no weights. {_LAYOUTS}")
    return found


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


def read_shape(folder: Path) -> Shape:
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
            raise UserError(f"{path}: {key} is {config[key]!r}, not {known}.")
    fields = [field.name for field in dataclasses.fields(family)]
    try:
        return family(**{name: config[name] for name in fields if config.get(name) is not None})
    except TypeError as error:
        raise UserError(f"{path} does not describe an encoder: {error}.") from error


def _is_uncased(folder: Path, tokens: tuple[str, ...]) -> bool:
    if (folder / TOKENIZER_CONFIG).exists():
        stated = _read_json(folder / TOKENIZER_CONFIG).get("do_lower_case")
        if stated is not None:
            return bool(stated)
    # The TF1 layouts do not say. An uncased vocabulary has no capitalised words.
    return not any(token.isascii() and token.isalpha() and token.istitle() for token in tokens)
