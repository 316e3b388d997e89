"""Excel workbooks."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import openpyxl

from prodcls.data import limits
from prodcls.data.formats.table import (
    HEADER_SEARCH_ROWS,
    HeaderScore,
    Record,
    Table,
    find_header,
    name_columns,
)
from prodcls.errors import UserError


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
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise UserError(
            f"{path} is not a whole .xlsx workbook. Unzip it, or save it as .xlsx or CSV."
        ) from error


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # Excel's way to show 7 as 007.
    return "" if value is None else str(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    return ([_shown(cell) for cell in row] for row in sheet.iter_rows())


def read_workbook(path: Path, score: HeaderScore) -> Table:
    """Reads the first of the sheets that look most like a catalogue."""
    file = path.open("rb")
    sheets = _load(file, path).worksheets
    headers = [find_header(itertools.islice(_rows(s), HEADER_SEARCH_ROWS), score) for s in sheets]
    scores = [merit[0] for merit, _ in headers]
    if max(scores) and scores.count(max(scores)) > 1:
        alike = [s.title for s, n in zip(sheets, scores, strict=True) if n == max(scores)]
        raise UserError(
            f"{path} has products on several sheets ({', '.join(alike)}). "
            "Save the one you mean as a file of its own."
        )
    chosen = scores.index(max(scores))
    rows = itertools.islice(enumerate(_rows(sheets[chosen]), 1), headers[chosen][1], None)
    header_line, header = next(rows, (0, []))
    columns = name_columns(header)

    def records() -> Iterator[tuple[int, Record]]:
        with file:
            for number, cells in rows:
                if cells != header and any(map(str.strip, cells)):
                    yield number, dict(zip(columns, cells, strict=False))

    details = {"sheet_part": sheets[chosen]._worksheet_path, "header_line": header_line}
    return Table("xlsx", columns, records(), "row", details)
