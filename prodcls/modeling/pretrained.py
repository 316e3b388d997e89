"""Finds a pretrained BERT and reads its description, without TensorFlow."""

import dataclasses
import functools
import json
from pathlib import Path

from prodcls.errors import UserError

CONFIG = "config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
VOCABULARY = "vocab.txt"
SAFETENSORS = "model.safetensors"
_SAFETENSORS_SHARDS = "model*.safetensors"
_GOOGLE_CONFIG = "bert_config.json"
_GOOGLE_CHECKPOINT = "bert_model.ckpt"

ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
_SPECIAL_TOKENS = ("[UNK]", "[CLS]", "[SEP]")


@dataclasses.dataclass(frozen=True)
class BertShape:
    """The fields of BERT's configuration that decide its computation."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12

    @property
    def parameter_count(self) -> int:
        """Close enough to plan disk space."""
        embeddings = self.vocab_size + self.max_position_embeddings
        layer = 4 * self.hidden_size + 2 * self.intermediate_size
        return self.hidden_size * (embeddings + self.hidden_size + layer * self.num_hidden_layers)


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A folder that holds a BERT, as safetensors or in Google's TF1 layout."""

    folder: Path
    shape: BertShape
    vocabulary: tuple[str, ...]
    lower_case: bool

    @property
    def safetensors(self) -> list[Path]:
        named = sorted(self.folder.glob(_SAFETENSORS_SHARDS))
        return named or sorted(self.folder.glob("*.safetensors"))

    @property
    def checkpoint(self) -> Path:
        return self.folder / _GOOGLE_CHECKPOINT


def find_encoder(name: str) -> Pretrained:
    """Opens a folder, or downloads the hub model of that name."""
    folder = Path(name).expanduser()
    return open_encoder(folder if folder.is_dir() else _download(name))


@functools.cache
def _download(name: str) -> Path:
    import huggingface_hub  # Slow to import, and a stored model never needs it.

    wanted = [CONFIG, TOKENIZER_CONFIG, VOCABULARY, _SAFETENSORS_SHARDS]
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # The hub's errors and its HTTP client's share no other base.
        raise UserError(
            f"The encoder {name!r} is not a folder, and the Hugging Face hub did not give it "
            f"({type(error).__name__}). Check the name and the network, or pass --encoder=FOLDER."
        ) from error


def open_encoder(folder: Path) -> Pretrained:
    config = folder / (CONFIG if (folder / CONFIG).exists() else _GOOGLE_CONFIG)
    layouts = (
        f"An encoder needs {VOCABULARY}, and either {CONFIG} with {SAFETENSORS} or "
        f"{_GOOGLE_CONFIG} with {_GOOGLE_CHECKPOINT}."
    )
    if not config.exists():
        raise UserError(f"{folder} has no {CONFIG}. {layouts}")
    shape = _read_shape(config)
    if not (folder / VOCABULARY).exists():
        raise UserError(f"{folder} has no {VOCABULARY}. {layouts}")
    # Not splitlines(): some tokens are characters that it takes for line ends.
    tokens = (folder / VOCABULARY).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    if len(tokens) > shape.vocab_size or not set(tokens).issuperset(_SPECIAL_TOKENS):
        raise UserError(f"{folder / VOCABULARY} is not the vocabulary of the BERT beside it.")
    pretrained = Pretrained(folder, shape, tuple(tokens), _is_uncased(folder, tokens))
    if not pretrained.safetensors and not Path(f"{pretrained.checkpoint}.index").exists():
        raise UserError(f"{folder} has no weights. {layouts}")
    return pretrained


def _read_shape(path: Path) -> BertShape:
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error
    for key, supported in {
        "model_type": ("bert",),
        "position_embedding_type": ("absolute",),
        "hidden_act": ACTIVATIONS,
    }.items():
        if config.get(key, supported[0]) not in supported:
            raise UserError(f"{path}: {key} is {config[key]!r}, not {' or '.join(supported)}.")
    fields = [field.name for field in dataclasses.fields(BertShape)]
    try:
        return BertShape(**{name: config[name] for name in fields if name in config})
    except TypeError as error:
        raise UserError(f"{path} does not describe a BERT: {error}.") from error


def _is_uncased(folder: Path, tokens: list[str]) -> bool:
    if (folder / TOKENIZER_CONFIG).exists():
        stated = json.loads((folder / TOKENIZER_CONFIG).read_bytes()).get("do_lower_case")
        if stated is not None:
            return bool(stated)
    # Google's layout does not say. An uncased vocabulary has no capitalised words.
    return not any(token.isascii() and token.isalpha() and token.istitle() for token in tokens)
