"""Keeps commands from writing over files that are not their own earlier output."""

import contextlib
import dataclasses
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from prodcls.config import ReadOptions
from prodcls.errors import UserError
from prodcls.runs.atomic import replacing, write_bytes
from prodcls.runs.layout import RunDir


@dataclasses.dataclass(frozen=True)
class Output:
    """A file that the user named for a command to write.

    A hidden file beside it holds a checksum of what was written, and for which purpose. Only a
    file that still matches it is replaced without being asked.

    Attributes:
        purpose: What the file is, as in "a list of predictions".
        overwrite: Replace any file but an input.

    Example:
        output = Output(Path("suspects.csv"), "an audit")
        output.check(inputs=[Path("shop.csv")])
        with output.writing() as temporary:
            write_table(temporary, [suspects])
    """

    path: Path
    purpose: str
    overwrite: bool = False

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuses now what could not be written later. An input may be a folder."""
        if not self.path.exists():
            return
        places = [self.path, *self.path.resolve().parents]
        if any(source.exists() and any(map(source.samefile, places)) for source in inputs):
            raise UserError(
                f"{self.path} is an input, which is never overwritten. Name another file."
            )
        if not self.path.is_file():
            raise UserError(f"{self.path} is not a regular file. Give the name of a file to write.")
        self._require_replaceable()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields a temporary file name. The file becomes the output if the block ends well."""
        with replacing(self.path) as temporary:
            yield temporary
            self._require_replaceable()  # It may have been edited during a long job.
            checksum = self._checksum(temporary)
        write_bytes(self._checksum_file, checksum)

    @property
    def _checksum_file(self) -> Path:
        return self.path.with_name(f".{self.path.name[:100]}.prodcls")

    def _checksum(self, path: Path) -> bytes:
        with path.open("rb") as file:
            return f"{self.purpose}: {hashlib.file_digest(file, 'sha256').hexdigest()}\n".encode()

    def _require_replaceable(self) -> None:
        if self.overwrite or not self.path.exists() or self.path.stat().st_size == 0:
            return
        recorded = self._checksum_file.read_bytes() if self._checksum_file.exists() else b""
        if not recorded.startswith(f"{self.purpose}:".encode()):
            problem = f"exists, and is not {self.purpose} that prodcls wrote"
        elif recorded != self._checksum(self.path):
            problem = "has been changed since prodcls wrote it"
        else:
            return
        raise UserError(f"{self.path} {problem}. Name another file, or pass --overwrite.")


def input_files(
    sources: Iterable[Path], options: ReadOptions, model: RunDir | None = None
) -> list[Path]:
    """Returns all that a command reads: its catalogues, the taxonomy and the model's files."""
    files = list(sources)
    if options.taxonomy:
        files.append(Path(options.taxonomy).expanduser())
    if model:
        files += [path for path in model.contents_and_answers() if path != model.predictions]
    return files
