"""A cell of categories in its plain form, whatever the format and before any notation."""

import ast
import json
import re
from collections.abc import Iterable
from typing import Any

from prodcls.data.table import Several
from prodcls.data.text import cell_text, composed, tidy
from prodcls.taxonomy import CategoryPath

# Cells in their plain form: text, or tuples of such cells.
Cell = Any

# With WordPress's translations of "Uncategorized".
_NO_LABEL_WORDS = (
    "n/a,#n/a,null,nan,-,uncategorized,uncategorised,unkategorisiert,nicht kategorisiert,"
    "non classé,sin categorizar,sin categoría,senza categoria,non categorizzato,sem categoria,"
    "não categorizado,geen categorie,ongecategoriseerd,niet gecategoriseerd,bez kategorii,"
    "kategorisiz,kategorilenmemiş,без категории,без рубрики,без категорії,okategoriserad,"
    "ukategoriseret,nezařazené"
)
_NO_LABEL = frozenset(_NO_LABEL_WORDS.split(","))
_LIST_START = re.compile(r"""\s*(\[\s*["'\[\]{]|\{\s*["'])""")
_NAME_KEYS = ("fullName", "full_name", "name", "Name", "title", "label")


class ObjectName(str):
    """The name of a category that a cell gives as an object, such as {"id": 4, "name": "Mugs"}."""


def clean_step(step: str) -> str:
    """Returns a category's name with its entities, white space and accents in one form."""
    return composed(tidy(step))


def clean_path(steps: Iterable[str]) -> CategoryPath:
    """Tidies each step, and drops those that are empty or, at the end, stand for no label."""
    path = tuple(filter(None, map(clean_step, steps)))
    while path and path[-1].casefold() in _NO_LABEL:
        path = path[:-1]
    return path


def is_json_text(value: Any) -> bool:
    """Whether a cell is a list or an object that is written out as text."""
    return isinstance(value, str) and bool(_LIST_START.match(value))


def plain_cell(value: Any) -> Cell:
    """Returns a cell of any format as text, or as tuples of texts.

    Raises:
        ValueError: The cell starts as JSON but is not, or has an object with no name.
    """
    return _plain(_parse_json(value.strip()) if is_json_text(value) else value)


def _plain(value: Any) -> Cell:
    if isinstance(value, dict):
        for key in _NAME_KEYS:
            if key in value:
                return ObjectName(cell_text(value[key]))
        if value:
            raise ValueError(f'the category {str(value)[:80]} has no "name"')
    if isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
        return cell_text(value)
    return (Several if isinstance(value, Several) else tuple)(map(_plain, value))


def _parse_json(text: str) -> Any:
    try:
        # pandas writes a list into a CSV file as Python would print it.
        return ast.literal_eval(text) if "'" in text[:4] else json.loads(text, strict=False)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise ValueError(f"the category {text[:80]!r} is not a whole JSON list") from None


def texts_of(cells: Iterable[Cell]) -> list[str]:
    """Returns the cells that are texts, with each value of a repeated field."""
    values = (value for cell in cells for value in (cell if isinstance(cell, Several) else [cell]))
    return [value for value in values if isinstance(value, str) and value]
