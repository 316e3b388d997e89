"""Takes each product's name, description and further text from its record."""

from collections.abc import Iterable, Sequence

from prodcls.config import ReadOptions
from prodcls.data import limits, text
from prodcls.data.columns import Columns
from prodcls.data.headings import Header
from prodcls.data.platforms.base import Platform
from prodcls.data.table import Record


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

    def read(self, record: Record) -> tuple[str, str, str]:
        """Returns the name, the description and the extra text, each made plain."""
        name = self._first_filled(record, self._names)
        description = " ".join([self._first_filled(record, part) for part in self._descriptions])
        if self._escaped_newlines:
            description = description.replace("\\n", " ")
        extra = " ".join([self.cell(record, column) for column in self._extra])
        return text.plain_product(name, description, extra)

    def cell(self, record: Record, column: str) -> str:
        """Returns one cell as text.

        Raises:
            ValueError: It is too long.
        """
        value = record.get(column, "")
        if self._is_csv:  # Its cells are text, and within the limit.
            return text.unescape_formula(value) if value.startswith("'") else value
        value = text.cell_text(value)
        if len(value) > limits.MAX_FIELD_CHARACTERS:
            raise ValueError(
                f"{column!r} is longer than the limit of {limits.MAX_FIELD_CHARACTERS:,} characters"
            )
        return value

    def _first_filled(self, record: Record, columns: Sequence[str]) -> str:
        for column in columns:
            value = self.cell(record, column)
            if value and not value.isspace():
                return value
        return ""


def _with_stand_ins(column: str, parts: Iterable[str], header: Header) -> list[str]:
    """A column, then those that the platform fills in its place, as in another language."""
    for alike in map(header.find_all, parts):
        if column in alike:
            return list(dict.fromkeys([column, *alike]))
    return [column] if column else []
