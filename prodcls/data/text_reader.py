"""Takes each product's name, description and further text from a block of rows."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from prodcls.config import ReadOptions
from prodcls.data import text
from prodcls.data.blocks import Block
from prodcls.data.columns import Columns
from prodcls.data.headings import Header
from prodcls.data.platforms.base import Platform
from prodcls.data.text_columns import is_blank, joined, made_plain, unescaped_formulas


class TextReader:
    """Reads the cells of one table that hold text.

    Args:
        format: The table's.
    """

    def __init__(
        self,
        columns: Columns,
        header: Header,
        platform: Platform,
        options: ReadOptions,
        format: str,
    ) -> None:
        titles = () if options.name_column else (platform.title,)
        parts = () if options.description_column else platform.descriptions
        self._names = _with_stand_ins(columns.name, titles, header)
        self._descriptions = [_with_stand_ins(c, parts, header) for c in columns.description]
        self._extra = columns.extra
        self._escaped_newlines = platform.escaped_newlines
        self._is_csv = format == "csv"

    def read(self, block: Block) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Returns the names, the descriptions and the extra texts, each made plain."""
        names = self._first_filled(block, self._names)
        parts = [self._first_filled(block, part) for part in self._descriptions]
        descriptions = joined(parts, len(block))
        if self._escaped_newlines:
            descriptions = pc.replace_substring(descriptions, "\\n", " ")
        extras = joined([self.cells(block, column) for column in self._extra], len(block))
        return (
            made_plain(names, text.plain_name),
            made_plain(descriptions, text.plain_description),
            made_plain(extras, text.plain_name) if self._extra else extras,
        )

    def cells(self, block: Block, column: str) -> pa.Array:
        """Returns one column as text."""
        cells = block.texts(column)
        return unescaped_formulas(cells) if self._is_csv else cells

    def _first_filled(self, block: Block, columns: Sequence[str]) -> pa.Array:
        found = joined([self.cells(block, column) for column in columns[:1]], len(block))
        for column in columns[1:]:
            found = pc.if_else(is_blank(found), self.cells(block, column), found)
        return found


def _with_stand_ins(column: str, parts: Iterable[str], header: Header) -> list[str]:
    """A column, then those that the platform fills in its place, as in another language."""
    for alike in map(header.find_all, parts):
        if column in alike:
            return list(dict.fromkeys([column, *alike]))
    return [column] if column else []
