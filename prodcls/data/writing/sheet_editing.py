"""Sets cells in a workbook's own XML.

Saving through openpyxl would drop the values that Excel stored for formulas, and any part that it
does not know, such as shapes.
"""

import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from lxml import etree
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from prodcls.errors import UserError

# Row number -> column number -> text, both from 1.
Texts = Mapping[int, Mapping[int, str]]

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


def copy_with_texts(source: Path, sheet_part: str, texts: Texts, output: Path) -> None:
    """`sheet_part` is the sheet's name in the zip archive. All other parts are copied as is."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(output, "w") as new:
        for part in old.infolist():
            content = old.read(part)
            if part.filename == sheet_part:
                content = _edit_sheet(content, texts, source)
            new.writestr(part, content)


def _numbered(
    elements: Iterable[etree._Element], number_of: Callable[[str], int]
) -> dict[int, etree._Element]:
    """A row or cell that states no place follows the one before it."""
    numbered = {}
    number = 0
    for element in elements:
        number = number_of(element.get("r")) if element.get("r") else number + 1
        numbered[number] = element
    return numbered


def _edit_sheet(content: bytes, texts: Texts, source: Path) -> bytes:
    sheet = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    # `dimension` and `spans` are optional hints, which a new column would make wrong.
    etree.strip_elements(sheet, f"{_MAIN}dimension")
    rows = _numbered(sheet.iterfind(f"{_MAIN}sheetData/{_MAIN}row"), int)
    for number, row_texts in texts.items():
        row = rows[number]
        row.attrib.pop("spans", None)
        cells = _numbered(row.iterfind(f"{_MAIN}c"), lambda place: coordinate_to_tuple(place)[1])
        for column, text in row_texts.items():
            cell = cells.setdefault(column, etree.Element(f"{_MAIN}c"))
            if cell.find(f"{_MAIN}f") is not None:
                raise UserError(
                    f"{source}, row {number}: the category is a formula, which --fill does not "
                    "replace. Paste that column as values first."
                )
            cell[:] = []
            cell.set("t", "inlineStr")
            value = etree.SubElement(etree.SubElement(cell, f"{_MAIN}is"), f"{_MAIN}t")
            value.text = ILLEGAL_CHARACTERS_RE.sub(" ", text)
        for position, column in enumerate(sorted(cells)):
            cells[column].set("r", f"{get_column_letter(column)}{number}")
            row.insert(position, cells[column])
    return etree.tostring(sheet, encoding="UTF-8", xml_declaration=True, standalone=True)
