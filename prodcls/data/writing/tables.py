"""Writes tables that we compose, so that text stays text in a spreadsheet."""

import codecs
import contextlib
import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from prodcls.data.table import Table
from prodcls.data.text import escape_formula
from prodcls.errors import UserError

_SHEET_ROWS = 1_048_576


class CsvStyle(NamedTuple):
    """What decides whether a spreadsheet opens a CSV file properly."""

    delimiter: str = ","
    encoding: str = "utf-8"

    @classmethod
    def like(cls, table: Table) -> "CsvStyle":
        """Returns the style for a file that will be opened in the same program as this table."""
        if table.format == "xlsx":
            return cls(encoding="utf-8-sig")  # Excel takes UTF-8 only with a byte order mark.
        if table.format != "csv":
            return cls()
        encoding = codecs.lookup(table.details["encoding"]).name
        if encoding not in ("utf-8", "utf-16"):  # A code page may lack a category's letters.
            encoding = "utf-8-sig"
        return cls(table.details["dialect"]["delimiter"], encoding)


_PLAIN_STYLE = CsvStyle()


def table_suffix(path: Path) -> str:
    """Returns the suffix that names a format, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_table_name(path: Path) -> None:
    """Refuses the name of a format that `write_table` cannot write."""
    if table_suffix(path) in (".parquet", ".xml", ".xls"):
        raise UserError(f"Cannot write {path.name}. End its name in .csv, .tsv, .xlsx or .jsonl.")


def create_text(path: Path, encoding: str = "utf-8") -> IO[str]:
    """Opens a text file for writing, gzipped if its name says so."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "wt", encoding=encoding, newline="")
    return path.open("w", encoding=encoding, newline="")


def csv_row(cells: Iterable[Any], delimiter: str) -> str:
    """Returns one row with no line end."""
    # The writer quotes only the line breaks that occur in its own terminator.
    row = io.StringIO()
    csv.writer(row, delimiter=delimiter, lineterminator="\r\n").writerow(cells)
    return row.getvalue().removesuffix("\r\n")


def write_table(
    path: Path, parts: Iterable[pd.DataFrame], header: bool = True, style: CsvStyle = _PLAIN_STYLE
) -> None:
    """Writes parts with the same columns as xlsx, JSON Lines, TSV or CSV, by the file's suffix."""
    check_table_name(path)
    suffix = table_suffix(path)
    if suffix == ".xlsx":
        _write_workbook(path, _rows(parts, header))
        return
    if suffix in (".jsonl", ".json"):
        with create_text(path) as file:
            for part in (part for part in parts if len(part)):
                file.write(part.to_json(orient="records", lines=True, force_ascii=False))
        return
    delimiter = "\t" if suffix == ".tsv" else style.delimiter
    with create_text(path, style.encoding) as file:
        for number, part in enumerate(parts):
            if header and number == 0:
                file.write(csv_row(map(escape_formula, part.columns), delimiter) + "\n")
            columns = [_csv_cells(column, delimiter) for _, column in part.items()]
            file.writelines(f"{delimiter.join(row)}\n" for row in zip(*columns, strict=True))


def _csv_cells(column: pd.Series, delimiter: str) -> np.ndarray:
    """Spells each distinct value once, since categories and confidences repeat."""
    if column.dtype == object:  # Its values may be lists, or a 1 that equals a 1.0.
        numbers, values = np.arange(len(column)), column.where(column.notna(), "")
    else:
        numbers, values = pd.factorize(column)
    cells = [escape_formula(x) if isinstance(x, str) else str(x) for x in values.tolist()]
    needs_quotes = re.compile(f'["\r\n{re.escape(delimiter)}]').search
    spelled = [csv_row([cell], delimiter) if needs_quotes(cell) else cell for cell in cells]
    return np.array([*spelled, ""], object)[numbers]  # A missing value's number is -1.


def _rows(parts: Iterable[pd.DataFrame], header: bool) -> Iterator[Iterable[Any]]:
    for number, part in enumerate(parts):
        if header and number == 0:
            yield part.columns
        yield from part.astype(object).where(part.notna(), None).itertuples(index=False, name=None)


def _write_workbook(path: Path, rows: Iterator[Iterable[Any]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("prodcls")

    def text_cell(text: str) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        cell.data_type = "s"  # openpyxl takes a leading "=" for a formula.
        return cell

    with contextlib.closing(sheet):
        for number, row in enumerate(rows, 1):
            if number > _SHEET_ROWS:
                raise UserError(f"A sheet holds at most {_SHEET_ROWS:,} rows. Write a .csv file.")
            sheet.append([text_cell(x) if isinstance(x, str) else x for x in row])
    book.save(path)
