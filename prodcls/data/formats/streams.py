"""Opens a file as bytes or text, gzipped or not, within the limits."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from prodcls.data import limits
from prodcls.errors import UserError

_BLOCK_BYTES = 1 << 16
# What Excel writes in Western, Cyrillic, Japanese and Chinese locales. More candidates would
# make wrong guesses likelier for files with few accents.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "cp932", "gb18030")


class _BoundedGzip(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = gzip.open(path)  # noqa: SIM115
        self._limit = limits.decompressed_limit(path.stat().st_size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        if self._file.tell() > self._limit:
            raise UserError(
                f"{self._path} unpacks to more than {self._limit:,} bytes, the limit for a file "
                "of its size. If it really is a catalogue, unpack it first."
            )
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"
    return io.BufferedReader(_BoundedGzip(path), _BLOCK_BYTES) if gzipped else path.open("rb")


def detect_encoding(path: Path) -> str:
    with open_bytes(path) as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
        # ASCII reads alike in every candidate, so the evidence starts where it ends.
        sample = next((block for block in blocks if not block.isascii()), b"")
        sample += file.read(_BLOCK_BYTES)
    return (chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8").lower()


def open_text(path: Path, encoding: str) -> IO[str]:
    """Line ends are left as they are."""
    return io.TextIOWrapper(open_bytes(path), encoding, newline="")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as file:
        lines = iter(lambda: file.readline(limits.MAX_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, 1):
            if len(line) > limits.MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{path}, line {number}: longer than the limit of "
                    f"{limits.MAX_LINE_CHARACTERS:,} characters."
                )
            yield line.removeprefix("\ufeff") if number == 1 else line
