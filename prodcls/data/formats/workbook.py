"""Excel workbooks."""

import itertools
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import openpyxl

from prodcls.data import limits
from prodcls.data.formats.header import HEADER_SEARCH_ROWS, HeaderScore, find_header
from prodcls.data.table import Records, Table, name_columns
from prodcls.errors import UserError

# What openpyxl lets through from a cut or garbled archive. XML's ParseError is a SyntaxError.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
)


def _damaged(path: Path) -> UserError:
    return UserError(
        f"{path} is damaged, or is not a whole .xlsx workbook. If it is a zip archive, unzip it; "
        "else save it again as .xlsx or CSV."
    )


def _load(file: IO[bytes], path: Path) -> openpyxl.Workbook:
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limit = limits.decompressed_limit(path.stat().st_size, limits.MAX_WORKBOOK_BYTES)
        if unpacked > limit:
            raise UserError(
                f"{path} unpacks to {unpacked:,} bytes, and the limit for a workbook of its size "
                f"is {limit:,}. Save it as CSV."
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, not about cells.
            return openpyxl.load_workbook(file, read_only=True, data_only=True)
    except UserError:
        raise
    except _DAMAGE as error:
        raise _damaged(path) from error


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # Excel's way to show 7 as 007.
    return "" if value is None else str(value)


def _rows(sheet: Any, path: Path) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    try:
        for row in sheet.iter_rows():
            yield [_shown(cell) for cell in row]
    except _DAMAGE as error:
        raise _damaged(path) from error


def read_workbook(path: Path, score: HeaderScore, column_names: Sequence[str] = ()) -> Table:
    """Reads the sheet that looks most like a catalogue; with `column_names`, from its first row."""
    file = path.open("rb")
    sheets = _load(file, path).worksheets
    if not sheets:
        raise _damaged(path)
    heads = (itertools.islice(_rows(sheet, path), HEADER_SEARCH_ROWS) for sheet in sheets)
    headers = [find_header(head, score) for head in heads]
    scores = [header.score for header in headers]
    if max(scores) and scores.count(max(scores)) > 1:
        alike = [s.title for s, n in zip(sheets, scores, strict=True) if n == max(scores)]
        raise UserError(
            f"{path} has products on several sheets ({', '.join(alike)}). "
            "Save the one you mean as a file of its own."
        )
    chosen = scores.index(max(scores))
    rows: Iterator[tuple[int, list[str]]] = enumerate(_rows(sheets[chosen], path), 1)
    header_line = 0
    header = list(column_names)
    if not column_names:
        rows = itertools.islice(rows, headers[chosen].rows_above, None)
        header_line, header = next(rows, (0, []))
    columns = name_columns(header)

    def records() -> Records:
        with file:
            for number, cells in rows:
                if cells != header and any(map(str.strip, cells)):
                    yield number, dict(zip(columns, cells, strict=False))

    details = {"sheet_part": sheets[chosen]._worksheet_path, "header_line": header_line}
    return Table("xlsx", columns, records(), "row", details)
