"""What a platform's declaration can say."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.table import Record, Scan, Table
from prodcls.data.text import cell_text
from prodcls.taxonomy import CategoryPath

RowTest = Callable[[Record], bool]
# The heading of a column that only keeps the next ones in their places.
SPACER = "(leave empty)"


class CategoryColumn(NamedTuple):
    """A column in which a platform keeps categories.

    Attributes:
        headings: Its names, as `Header` takes them.
        notation: None to work it out from the cells.
        likely_lists: With no `notation`, what may stand between a product's categories. The
            cells decide, since other programs write files with the same headings.
        escaped: The characters that are escaped in a name, if the cells are such lists.
        first_is_main: Of several categories the first counts, and not the deepest.
        no_label: Categories that the platform gives to a product that has none.
        valid: A pattern for the cells that its importer takes.
        last_resort: In other tables it has kinds, such as "digital", so a usual column of
            categories comes first.
        imported_as: The column that its importer reads instead, if it does not know this one.
    """

    headings: str
    notation: Notation | None = None
    likely_lists: str = ""
    escaped: str = ""
    first_is_main: bool = False
    no_label: tuple[str, ...] = ()
    valid: str = ".*"
    last_resort: bool = False
    imported_as: str = ""


class Importer(NamedTuple):
    """What a platform needs to set the categories of products that it already has.

    Attributes:
        columns: The headings of each column that it needs besides the category.
        advice: How to import the file, in a sentence.
        whole_rows: It takes no file with less than all columns and all of a product's rows.
        variant_columns: The headings of the columns that tell a product's variants apart, if it
            needs a row for each variant.
        by_position: It ignores headings, and expects `columns` in order and then the category.
            They may include a `SPACER`.
        trims: It drops a space before a category's name.
        json_key: In a JSON file, the key above the list of products.
        xml_namespace: In an XML file, the namespace of the category's element.
        references: Gives the cell for each category, if the cell is a reference into the file.
    """

    columns: tuple[str, ...]
    advice: str = ""
    whole_rows: bool = False
    variant_columns: str = ""
    by_position: bool = False
    trims: bool = False
    json_key: str = ""
    xml_namespace: str = ""
    references: Callable[[Table], Mapping[CategoryPath, Any]] | None = None


@dataclasses.dataclass(frozen=True)
class Platform:
    """What one shop system means by its export. Columns are named as `Header` takes them.

    Attributes:
        key: Its name for --platform.
        name: Its name for people; empty for a plain table.
        recognises: Tells its export from any other table.
        id: The column of ids. Here and below, the usual names serve if it finds none.
        title: The columns of names. A product's is in the first that is filled.
        descriptions: The columns of each part of the description, likewise.
        categories: The columns of categories. The first that has any is read.
        taxonomy_column: The column of categories instead, when there is a published taxonomy.
        google_column: The same for Google's taxonomy, if that has a column of its own.
        text_under_taxonomy: The shop's own types and tags, which then are text to learn from.
        group: The column that variants share, where each stays a product.
        ids_repeat: A later row with the same id is another row of the same product.
        variants: Makes the test for a row that belongs to a product in another row.
        adapt: Rewrites a table's records, where columns alone cannot say what is meant.
        escaped_newlines: Line breaks in descriptions are spelled `\\n`.
        importer: None if the platform takes no file back.
    """

    key: str = "none"
    name: str = ""
    recognises: Callable[[Header, Table], bool] = lambda header, table: True
    id: str = ""
    title: str = ""
    descriptions: tuple[str, ...] = ()
    categories: tuple[CategoryColumn, ...] = ()
    taxonomy_column: str = ""
    google_column: str = ""
    text_under_taxonomy: str = "Tags"
    group: str = ""
    ids_repeat: bool = False
    variants: Callable[[Header, Scan], RowTest] | None = None
    adapt: Callable[[Table], None] | None = None
    escaped_newlines: bool = False
    importer: Importer | None = None

    def category_column(self, name: str) -> CategoryColumn | None:
        """Returns what the platform says of a column of categories, if it knows it."""
        header = Header([name])
        return next((column for column in self.categories if header.has(column.headings)), None)


def having(*headings: str) -> Callable[[Header, Table], bool]:
    """Recognises a table that has a column for each argument."""
    return lambda header, table: header.has(*headings)


def rows_where(headings: str, pattern: str) -> Callable[[Header, Scan], RowTest]:
    """Takes for variants the rows in whose column the pattern is found, in any letter case."""
    search = re.compile(pattern, re.IGNORECASE).search

    def make_test(header: Header, scan: Scan) -> RowTest:
        column = header.first(headings)
        return lambda record: bool(column and search(cell(record, column)))

    return make_test


def cell(record: Record, column: str) -> str:
    """Returns a cell as text, without the space around it."""
    return cell_text(record.get(column)).strip()


def rewrite_records(table: Table, rewrite: Callable[[Record], Record], *new_columns: str) -> None:
    """Changes each record as it is read."""
    table.columns.extend(column for column in new_columns if column not in table.columns)
    table.rewrite(lambda records: ((place, rewrite(record)) for place, record in records))
