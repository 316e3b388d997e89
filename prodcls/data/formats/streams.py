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
# A reading that gives other letters casts doubt once it has this share of the best's confidence.
# The Western code page needs less, since far more files are in it than in any other.
_RIVAL_SHARE = 0.75
_WESTERN_RIVAL_SHARE = 0.4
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
    guesses = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True)
    best = (guesses[0]["encoding"] or "utf-8").lower()
    text = sample.decode(best, "ignore")
    if text != sample.decode(_WESTERN, "ignore"):
        for guess in guesses[1:]:
            rival = (guess["encoding"] or best).lower()
            share = _WESTERN_RIVAL_SHARE if rival == _WESTERN else _RIVAL_SHARE
            is_close = guess["confidence"] > share * guesses[0]["confidence"]
            if is_close and sample.decode(rival, "ignore") != text:
                raise UserError(
                    f"{path} is not UTF-8, and could be {best} or {rival}. "
                    "Name its encoding with --encoding, or save it as UTF-8."
                )
    return "utf-8" if best == "ascii" else best


def _sample(path: Path) -> bytes:
    """The file's first sentences beyond ASCII, and one line of it, such as XML's declaration.

    ASCII reads alike in nearly every encoding, and much of it would drown the evidence.
    """
    with open_bytes(path) as file:
        first = file.read(_BLOCK_BYTES)
        if b"\0" in first:  # UTF-16, whose characters must not be cut.
            return first
        blocks = itertools.chain([first], iter(lambda: file.read(_BLOCK_BYTES), b""))
        evidence = next((block for block in blocks if not block.isascii()), b"")
        evidence += file.read(_SAMPLE_BYTES)
    sentences = [part for part in re.split(rb"[\n.]", evidence) if not part.isascii()]
    line = _ASCII_LINE_START.search(first)
    if line:  # A byte order mark or a declaration counts only at the very start.
        sentences.insert(len(sentences) if line.start() else 0, line[0])
    return b"\n".join(sentences)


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
