"""Finds an encoder on disk, on the Hugging Face hub, or on a mirror that HF_ENDPOINT names.

Files are fetched one by one, by name, because some mirrors cannot list a model's files.
"""

import contextlib
import functools
from pathlib import Path

from prodcls.errors import UserError
from prodcls.pretrained import folder as files
from prodcls.pretrained import sentence
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.sentence import SentenceSettings

# The hub answers 404 for a file that it lacks, and mirrors on object stores answer 403.
_ABSENT_STATUSES = (403, 404)


def find_encoder(name: str) -> Pretrained:
    """Opens a folder, or downloads the hub model `NAME` or `NAME@REVISION`."""
    folder = Path(name).expanduser()
    return files.open_encoder(folder) if folder.is_dir() else _download(name)


def find_sentence_encoder(name: str) -> tuple[Pretrained, SentenceSettings]:
    """Does what `find_encoder` does, and also reads how the encoder makes a text's vector."""
    pretrained = find_encoder(name)
    is_on_hub = not Path(name).expanduser().is_dir()
    if is_on_hub and not (pretrained.folder / sentence.FILES[-1]).exists():
        _download_sentence_settings(name)
    return pretrained, SentenceSettings.read(pretrained.folder, name)


@functools.cache
def _download_sentence_settings(name: str) -> None:
    model = _HubModel(name, files.CONFIG)
    for file in sentence.FILES:
        model.fetch(file)


def pin_encoder(name: str) -> str:
    """Returns a name under which `find_encoder` gives today's weights, at any later time."""
    folder = find_encoder(name).folder
    if Path(name).expanduser().is_dir():
        return str(folder.resolve())
    return f"{_split_revision(name)[0]}@{folder.name}"


@functools.cache
def _download(name: str) -> Pretrained:
    """Fetches the weights last, so that an unsupported model costs no large download."""
    model = _HubModel(name, files.CONFIG)
    with contextlib.suppress(UserError):
        return files.open_encoder(model.folder)  # The cache holds it all.
    config = files.read_config(model.folder, name)
    model.fetch(files.TOKENIZER_CONFIG)
    for format in files.possible_formats(model.folder, config, name):
        if model.fetch(format.file):
            break
    files.describe_encoder(model.folder, name)
    if not model.fetch(files.SAFETENSORS):
        if model.fetch(files.SHARD_INDEX):
            for shard in files.shard_names(model.folder):
                model.fetch(shard)
        else:
            model.fetch(files.TORCH_FILE)
    return files.open_encoder(model.folder, name)


def _split_revision(encoder: str) -> tuple[str, str]:
    """Splits `NAME@REVISION`. A revision is a branch, a tag or a whole commit hash."""
    name, _, revision = encoder.partition("@")
    return name, revision or "main"


class _HubModel:
    """One revision of a model on the hub, whose files arrive in one folder of the hub's cache.

    Args:
        encoder: `NAME` or `NAME@REVISION`.
        first_file: A file that every model has. Fetching it settles which commit is meant.

    Attributes:
        folder: Holds the files that have been fetched. It is named after the commit.
    """

    def __init__(self, encoder: str, first_file: str) -> None:
        self._encoder = encoder
        first = self._download(first_file)
        if first is None:
            raise self._error(f"it has no {first_file} under that name and revision")
        self.folder = first.parent

    def fetch(self, file: str) -> bool:
        """Brings a file into `folder`, and returns whether the model has it."""
        path = self._download(file)
        if path is not None and path != self.folder / file:
            raise UserError(f"{self._encoder} changed on the hub as it was fetched. Try again.")
        return path is not None

    def _download(self, file: str) -> Path | None:
        import huggingface_hub  # Slow to import, and a stored model never needs it.

        name, revision = _split_revision(self._encoder)
        try:
            return Path(huggingface_hub.hf_hub_download(name, file, revision=revision))
        except Exception as error:  # The hub's errors and its HTTP client's share no other base.
            # For a mirror's bare status, the client raises an error that blames the connection.
            causes = [cause for cause in (error, error.__cause__) if cause is not None]
            responses = [cause.response for cause in causes if hasattr(cause, "response")]
            if responses and responses[0].status_code in _ABSENT_STATUSES:
                return None
            if responses:
                raise self._error(f"it answered {responses[0].status_code} for {file}") from error
            reason = str(causes[-1]).partition(". ")[0].rstrip(".")
            raise self._error(f"{file} could not be fetched: {reason}") from error

    def _error(self, reason: str) -> UserError:
        from huggingface_hub import constants

        return UserError(
            f"The encoder {self._encoder!r} is not a folder, and {constants.ENDPOINT} did not give "
            f"it: {reason}. Pass another name or --encoder=FOLDER, or set HF_ENDPOINT or HF_TOKEN."
        )
