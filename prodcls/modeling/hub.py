"""Fetches a model's files from the Hugging Face hub, or from a mirror that HF_ENDPOINT names.

Files are fetched one by one, by name, because some mirrors cannot list a model's files.
"""

from pathlib import Path

from prodcls.errors import UserError

# The hub answers 404 for a file that it lacks, and mirrors on object stores answer 403.
_ABSENT_STATUSES = (403, 404)


def split_revision(encoder: str) -> tuple[str, str]:
    """Splits `NAME@REVISION`. A revision is a branch, a tag or a whole commit hash."""
    name, _, revision = encoder.partition("@")
    return name, revision or "main"


class HubModel:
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

        name, revision = split_revision(self._encoder)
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
