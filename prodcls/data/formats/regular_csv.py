"""Reads the regular rows of a CSV file with Arrow, which is several times as fast as `csv`.

A row is regular if it has a cell under every heading, and its quotes close properly. Arrow checks
no quotes and counts no lines, so both are done here. It stops at the first block with another row,
and leaves the rest, with every message, to `delimited.py`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from prodcls.data.blocks import ColumnBlock
from prodcls.data.formats.streams import open_bytes
from prodcls.data.table import name_columns
from prodcls.data.text_columns import TEXT, is_blank

_BLOCK_BYTES = 1 << 22  # Two of these hold no cell that is over the limit.


def read_regular_rows(
    path: Path,
    encoding: str,
    header: list[str],
    separator: str,
    is_suspect: Callable[[Sequence[str]], bool],
) -> Iterator[ColumnBlock | None]:
    """Yields blocks from the file's first line on, and then None if they were all of it.

    Args:
        is_suspect: Finds fault with a row of several lines.
    """
    columns = name_columns(header)
    options = (
        csv.ReadOptions(column_names=columns, block_size=2 * _BLOCK_BYTES + 1, use_threads=False),
        csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict.fromkeys(columns, TEXT)),
    )
    line = 1
    for rows in _whole_rows(path, encoding, separator):
        if rows is None:
            yield None
            return
        try:
            (cells,) = csv.read_csv(pa.py_buffer(rows), *options).to_batches()
        except pa.ArrowInvalid:
            return
        lines = _line_counts(cells, rows)
        if any(map(is_suspect, _rows_of(cells.filter(lines > 1)))):
            return
        places = line + np.cumsum(lines) - lines
        line += int(lines.sum())
        if len(products := np.flatnonzero(~_is_filler(cells, header))):
            yield ColumnBlock(places, cells).take(products)


def _whole_rows(path: Path, encoding: str, separator: str) -> Iterator[bytes | None]:
    """Yields stretches of properly quoted rows in UTF-8, and then None if the file ended so."""
    between = re.escape(separator)
    cell = rf'(?:"(?:[^"]|"")*"|[^"{between}\r\n][^{between}\r\n]*|)'
    leading_rows = rf"\A(?:\xEF\xBB\xBF)?(?:{cell}(?:{between}{cell})*\r?\n)*"
    rest = b""
    with open_bytes(path) as file:
        stream = pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8")
        while (more := stream.read(_BLOCK_BYTES)) or rest:
            content = rest + (more or b"\n")
            rest = pc.replace_substring_regex(content, leading_rows, "").as_py()
            if len(rest) > _BLOCK_BYTES or (rest and not more):
                return
            if len(rest) < len(content):
                yield content[: len(content) - len(rest)]
    yield None


def _rows_of(cells: pa.RecordBatch) -> Iterator[Sequence[str]]:
    return zip(*(column.to_pylist() for column in cells.columns), strict=True)


def _line_counts(cells: pa.RecordBatch, content: bytes) -> np.ndarray:
    """For each row, how many lines it takes."""
    counts = np.ones(len(cells), np.int64)
    codes = np.frombuffer(content, np.uint8)
    before_feeds = codes[np.flatnonzero(codes == ord("\n")) - 1]
    lone_returns = np.count_nonzero(codes == ord("\r")) - np.sum(before_feeds == ord("\r"))
    if len(before_feeds) + lone_returns > len(cells):
        for column in cells.columns:
            counts += pc.count_substring_regex(column, r"\r\n?|\n").to_numpy()
    return counts


def _is_filler(cells: pa.RecordBatch, header: list[str]) -> np.ndarray:
    """For each row, whether it is empty or the header."""
    is_empty = np.ones(len(cells), bool)
    is_header = is_empty.copy()
    for column, heading in zip(cells.columns, header, strict=True):
        if is_empty.any() or is_header.any():
            is_empty &= np.asarray(is_blank(column))
            is_header &= np.asarray(pc.equal(column, heading))
    return is_empty | is_header
