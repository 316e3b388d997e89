"""Spells a predicted category as one table would, or says why that table cannot hold it."""

import re
from collections.abc import Mapping
from typing import Any

from prodcls.data.platforms.base import Importer
from prodcls.data.reader import ProductReader
from prodcls.data.taxonomy_file import short_id
from prodcls.data.text import is_formula
from prodcls.data.writing.changes import Cells
from prodcls.plurals import counted
from prodcls.taxonomy import CategoryPath

_NEW_COLUMN = "category"


class UnwritableError(ValueError):
    """A category would not arrive in the shop as it is. The message says why."""


def category_columns(reader: ProductReader) -> tuple[str, ...]:
    """Returns the columns to fill. A table that has none gains one."""
    declared = reader.labels.declared
    if declared.imported_as:
        return (declared.imported_as,)
    return reader.columns.category or (declared.headings.partition(",")[0] or _NEW_COLUMN,)


def kept_as_text(value: Any, importer: Importer | None) -> Any:
    """Returns a CSV cell that no spreadsheet runs, and that the importer reads as `value`.

    An importer would keep the usual apostrophe as part of a name. A space it may drop.

    Raises:
        UnwritableError: There is no such cell.
    """
    if not (isinstance(value, str) and is_formula(value)):
        return value
    if importer and not importer.trims:
        raise UnwritableError("would run as a formula in a spreadsheet")
    return f" {value}"


class CategorySpeller:
    """Turns paths into the cells of one table.

    Args:
        reader: The table's reader.
        official_ids: A published taxonomy's ids, which are written if the table's labels are ids.
        for_csv: The cells go into a CSV file, where a spreadsheet may take them for formulas.
    """

    def __init__(
        self, reader: ProductReader, official_ids: Mapping[CategoryPath, str], for_csv: bool
    ) -> None:
        self._reader = reader
        self._columns = category_columns(reader)
        self._for_csv = for_csv
        self._ids = self._ids_in_use(official_ids)
        self._references = None
        importer = reader.platform.importer
        if importer and importer.references and reader.reopen and reader.labels.declared.notation:
            self._references = importer.references(reader.reopen())

    def _ids_in_use(self, official_ids: Mapping[CategoryPath, str]) -> Mapping[CategoryPath, str]:
        texts = set(self._reader.labels.sample_texts)
        short_ids = {path: short_id(official) for path, official in official_ids.items()}
        for ids in (official_ids, short_ids):
            if not texts.isdisjoint(ids.values()):
                return ids
        return official_ids if self._reader.notation.as_id else {}

    def spell(self, path: CategoryPath) -> Cells:
        """Returns the value of each category column.

        Raises:
            UnwritableError: The table cannot hold the category.
        """
        if len(self._columns) == 1:
            values = [self._whole_path(path)]
        elif len(path) <= len(self._columns):
            values = [*path, *[""] * (len(self._columns) - len(path))]
        else:
            columns = counted(len(self._columns), "column")
            raise UnwritableError(f"has {len(path)} levels, and the file has {columns} for them")
        if self._for_csv:
            values = [kept_as_text(value, self._reader.platform.importer) for value in values]
        return dict(zip(self._columns, values, strict=True))

    def _whole_path(self, path: CategoryPath) -> Any:
        if self._references is not None:
            if path not in self._references:
                raise UnwritableError("has no id of its own in the file")
            return self._references[path]
        if path in self._ids:
            return self._ids[path]
        notation = self._reader.notation
        value = notation.write(path)
        is_valid = not isinstance(value, str) or re.fullmatch(
            self._reader.labels.declared.valid, value
        )
        if not is_valid or not notation.can_write(path):
            raise UnwritableError("cannot be spelled in the file's notation")
        return value
