"""The ways that a cell spells categories, for reading them and for writing one back."""

import dataclasses
import functools
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from prodcls.data.cells import Cell, ObjectName, clean_path, plain_cell, texts_of
from prodcls.data.table import Several
from prodcls.data.text import cell_text, composed, resolve_entities, tidy
from prodcls.taxonomy import SEPARATOR, CategoryPath

# The separators that need no flag, each as the pattern of its spellings. A `>` that is written up
# against a number, and not against the word before, is part of a name: "Screens >55 inch".
_SEPARATORS = {
    ">": r"(?<![-=>])(?:(?<! )>|>(?![\d=]))(?!>)",
    ">>": r">{2,}",
    "->": r"(?<!-)-+>",
    "=>": r"(?<!=)=+>",
    "›": r"[›»]+",
    "→": r"→",
    "::": r"::",
    "|": r"\|",
}
_PATTERNS = {sign: re.compile(rf" ?(?:{pattern}) ?") for sign, pattern in _SEPARATORS.items()}
_PRIVATE_USE = 0xF0000


@dataclasses.dataclass(frozen=True)
class Notation:
    """How the cells of one column spell categories.

    Attributes:
        separator: What stands between steps; empty if categories have no parents, and None if
            the steps are a list's items.
        lists: How many lists enclose a path.
        as_json: The lists are written out as text.
        as_id: The cell holds the category's official id instead.
        as_objects: A list's items are objects with a `name`.
        list_separator: What stands between a product's categories in one text.
        escaped: The characters that get a backslash inside a name; `>` becomes `&gt;`.
        prefix: What stands before the first step.
        rooted: Every category starts with a root, so in `Root/Pots, Pans` the comma, which has
            a space and no root after it, is part of a name.
        step_stated: A flag gave `separator`, so it is taken to the letter.
        list_stated: A flag gave `list_separator`, or said that there is none.

    Example:
        magento = Notation("/", list_separator=",", escaped="/")
        magento.read("Sale,Tools/Spades\\/Forks")  # [("Sale",), ("Tools", "Spades/Forks")]
    """

    separator: str | None = SEPARATOR
    lists: int = 0
    as_json: bool = False
    as_id: bool = False
    as_objects: bool = False
    list_separator: str = ""
    escaped: str = ""
    prefix: str = ""
    step_stated: bool = False
    list_stated: bool = False
    rooted: bool = False

    def read(self, cell: Cell) -> list[CategoryPath]:
        """Returns the categories in a cell that `plain_cell` gave. Some may be empty."""
        if isinstance(cell, Several):
            return [path for value in cell for path in self.read(value)]
        if isinstance(cell, str):
            return self._read_text(cell)
        if all(isinstance(item, tuple) for item in cell):
            return [clean_path(map(cell_text, item)) for item in cell]
        if not self.lists:  # A list among texts.
            return (infer_notation([cell]) or Notation(None, 1)).read(cell)
        if self.separator is None:
            return [clean_path(map(cell_text, cell))]
        return [path for item in cell for path in self._read_text(cell_text(item))]

    def _read_text(self, text: str) -> list[CategoryPath]:
        # Escaped characters are hidden from the separators as private ones.
        hidden = {}
        for code, character in enumerate(self.escaped, _PRIVATE_USE):
            text = text.replace(_escape(character), chr(code))
            hidden[code] = character
        text = resolve_entities(text)
        paths = (self._split_steps(" ".join(part.split())) for part in self._split_list(text))
        if hidden:
            return [clean_path(step.translate(hidden) for step in path) for path in paths]
        return list(map(clean_path, paths))

    def _split_list(self, text: str) -> list[str]:
        if not self.list_separator:
            return [text]
        if not self.rooted or self.list_stated or not self.separator or self.separator not in text:
            return text.split(self.list_separator)
        root = re.escape(
            text.partition(self.separator)[0].partition(self.list_separator)[0].strip()
        )
        return re.split(rf"{re.escape(self.list_separator)}(?:(?! )| +(?={root}))", text)

    def _split_steps(self, text: str) -> list[str]:
        separator = SEPARATOR if self.separator is None else self.separator
        if not separator:
            return [text]
        sign = None if self.step_stated else sign_of(separator)
        return _PATTERNS[sign].split(text) if sign else text.split(separator)

    def write(self, path: CategoryPath) -> Any:
        """Returns the cell for one category."""
        steps = [step.translate({ord(c): _escape(c) for c in self.escaped}) for step in path]
        items = steps if self.separator is None else [self.prefix + self.separator.join(steps)]
        value: Any = [{"name": item} for item in items] if self.as_objects else items
        if self.lists == 0:
            return value[0]
        for _ in range(self.lists - 1):
            value = [value]
        return json.dumps(value, ensure_ascii=False) if self.as_json else value

    def can_write(self, path: CategoryPath) -> bool:
        """Whether the category would be read back as it is, though a name may hold a separator."""
        return self.read(plain_cell(self.write(path))) == [tuple(map(composed, path))]


def _escape(character: str) -> str:
    return "&gt;" if character == ">" else f"\\{character}"


@functools.cache
def sign_of(separator: str) -> str | None:
    """Returns the usual separator that this one is a spelling of, if any."""
    return next((sign for sign in _PATTERNS if _PATTERNS[sign].fullmatch(separator)), None)


def find_separator(text: str) -> str | None:
    """Returns the first usual separator in a text as it is spelled there; a bar only if alone."""
    text = tidy(text)
    found = [match for pattern in _PATTERNS.values() if (match := pattern.search(text))]
    first = min(found, key=lambda match: ("|" in match[0], match.start()), default=None)
    return first[0] if first else None


def _usual_separator(texts: Iterable[str]) -> str | None:
    spellings = Counter(filter(None, map(find_separator, texts)))
    signs: Counter[str | None] = Counter()
    for spelling, count in spellings.items():
        signs[sign_of(spelling)] += count
    return max(spellings, key=lambda s: (signs[sign_of(s)], spellings[s]), default=None)


def infer_notation(cells: Sequence[Cell], as_json: bool = False) -> Notation | None:
    """Returns the notation of most of a column's cells, or None if they show none."""
    texts = texts_of(cells)
    lists = [cell for cell in cells if type(cell) is tuple and cell]
    if len(lists) <= sum(1 for text in texts if clean_path([text])):
        separator = _usual_separator(texts)
        return Notation(separator) if separator else None
    as_objects = isinstance(lists[0][0], ObjectName)
    if isinstance(lists[0][0], tuple):
        return Notation(None, 2, as_json)
    joined = [" ".join(map(cell_text, cell)).replace("|", " ") for cell in lists]
    has_whole_paths = 2 * sum(1 for text in joined if find_separator(text)) >= len(lists)
    separator = _usual_separator(joined) if has_whole_paths else None
    return Notation(separator, 1, as_json, as_objects=as_objects)
