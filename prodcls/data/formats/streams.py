"""Opens a file as bytes or text, gzipped or not, within the limits."""

import gzip
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from prodcls.data import limits
from prodcls.errors import UserError

_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 1 << 18
_ASCII_LINE_START = re.compile(rb"^[\t -~]{8,200}", re.MULTILINE)
# Below this the detector often errs, unless it reads as the code page that most files are in.
_LEAST_CONFIDENCE = 0.1
_WESTERN = "windows-1252"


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
    """Opens a file, and unpacks it if it is gzipped."""
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"
    return io.BufferedReader(_BoundedGzip(path), _BLOCK_BYTES) if gzipped else path.open("rb")


def detect_encoding(path: Path) -> str:
    """Returns the encoding that chardet finds, and refuses a file that it is unsure of."""
    sample = _sample(path)
    guess = chardet.detect(sample, prefer_superset=True)
    encoding = (guess["encoding"] or "utf-8").lower()
    is_western = sample.decode(encoding, "ignore") == sample.decode(_WESTERN, "ignore")
    if guess["encoding"] and guess["confidence"] < _LEAST_CONFIDENCE and not is_western:
        raise UserError(
            f"{path} is not UTF-8, and has too little text to tell what it is. Save it as UTF-8, "
            "or name its encoding, such as --encoding=cp1252, cp1250 or mac_roman."
        )
    # chardet widens ASCII to that code page, in which `--fill` could write few categories.
    return "utf-8" if encoding == _WESTERN and sample.isascii() else encoding


def _sample(path: Path) -> bytes:
    """The file's first lines beyond ASCII, and one within it. More would drown the evidence."""
    with open_bytes(path) as file:
        first = file.read(_BLOCK_BYTES)
        if b"\0" in first:  # UTF-16, whose characters must not be cut.
            return first
        blocks = itertools.chain([first], iter(lambda: file.read(_BLOCK_BYTES), b""))
        evidence = next((block for block in blocks if not block.isascii()), b"")
        evidence += file.read(_SAMPLE_BYTES)
    lines = [line for line in evidence.splitlines() if not line.isascii()]
    if plain := _ASCII_LINE_START.search(first):
        # A byte order mark or XML's declaration counts only at the very start.
        lines.insert(len(lines) if plain.start() else 0, plain[0])
    return b"\n".join(lines)


def open_text(path: Path, encoding: str) -> IO[str]:
    """Opens a file as text, with its line ends left as they are."""
    return io.TextIOWrapper(open_bytes(path), encoding, newline="")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yields a file's lines with their ends, and with no byte order mark."""
    with open_text(path, encoding) as file:
        lines = iter(lambda: file.readline(limits.MAX_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, 1):
            if len(line) > limits.MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{path}, line {number}: longer than the limit of "
                    f"{limits.MAX_LINE_CHARACTERS:,} characters."
                )
            yield line.removeprefix("\ufeff") if number == 1 else line
