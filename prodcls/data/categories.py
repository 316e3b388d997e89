"""The ways that files write a category, for reading them and for writing one back."""

import ast
import dataclasses
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from prodcls.data.text import cell_text, tidy
from prodcls.taxonomy import SEPARATOR, CategoryPath

_NO_LABEL = frozenset({"uncategorized", "uncategorised", "n/a", "#n/a", "null", "nan", "-"})
_ARROWS = re.compile(r"\s*[>›»]+\s*")
_BARS = re.compile(r"\s*\|\s*")
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
_LIST_START = re.compile(r"""\[\s*["'\[\]]""")


@dataclasses.dataclass(frozen=True)
class Notation:
    """How one cell spells a path.

    Attributes:
        separator: What stands between steps; None if the steps are a list's items.
        lists: How many lists enclose it.
        as_json: The lists are written out as text.
        as_id: The cell holds the category's official id instead.
    """

    separator: str | None = SEPARATOR
    lists: int = 0
    as_json: bool = False
    as_id: bool = False

    def write(self, path: CategoryPath, comma_lists: bool = False) -> Any:
        steps = [step.replace(",", "\\,") for step in path] if comma_lists else list(path)
        value: Any = steps if self.separator is None else self.separator.join(steps)
        for _ in range(self.lists - (self.separator is None)):
            value = [value]
        return json.dumps(value, ensure_ascii=False) if self.as_json else value


class Label(NamedTuple):
    """What a product's category cells say."""

    path: CategoryPath = ()
    other_paths: tuple[CategoryPath, ...] = ()  # Further categories, but for ancestors of `path`.
    notation: Notation | None = None  # None if the cell does not show one.


def step_key(step: str) -> str:
    """Equal for spellings that differ only in case or spacing."""
    return "".join(unicodedata.normalize("NFKC", step).casefold().split())


def path_key(path: CategoryPath) -> CategoryPath:
    return tuple(map(step_key, path))


def _path(steps: Sequence[str]) -> CategoryPath:
    path = tuple(filter(None, map(tidy, steps)))
    while path and path[-1].casefold() in _NO_LABEL:
        path = path[:-1]
    return path


def _split(text: str, comma_lists: bool) -> tuple[list[CategoryPath], str | None]:
    """The paths in a text, and the separator between their steps."""
    text = tidy(text)
    separator = _ARROWS.search(text) or (None if comma_lists else _BARS.search(text))
    parts = [text]
    if comma_lists:
        parts = [part.replace("\\,", ",") for part in _UNESCAPED_COMMA.split(text)]
    elif "|" in text and all(map(_ARROWS.search, text.split("|"))):  # A > B | C > D
        parts = text.split("|")
    if separator is None:
        return [_path([part]) for part in parts], None
    return [_path(separator.re.split(part)) for part in parts], separator[0]


def _read_list(items: Sequence[Any]) -> tuple[list[CategoryPath], Notation | None]:
    if len(items) == 0:
        return [], None
    if all(isinstance(item, list | tuple | np.ndarray) for item in items):
        return [_path([cell_text(step) for step in item]) for item in items], Notation(None, 2)
    texts = [cell_text(item) for item in items]
    if _ARROWS.search(texts[0]):  # A list of whole paths.
        splits = [_split(text, comma_lists=False) for text in texts]
        return [path for paths, _ in splits for path in paths], Notation(splits[0][1], 1)
    return [_path(texts)], Notation(None, 1)


def _deepest(paths: list[CategoryPath], notation: Notation | None) -> Label:
    """A product in several categories takes the deepest, and the first of equals."""
    path = max(paths, key=len, default=())
    key = path_key(path)
    others = tuple(other for other in paths if path_key(other) != key[: len(other)])
    return Label(path, others, notation)


def read_cell(value: Any, comma_lists: bool = False) -> Label:
    """Reads a cell that holds a whole path.

    Raises:
        ValueError: The cell starts as a JSON list but is not one.
    """
    if isinstance(value, list | tuple | np.ndarray):
        return _deepest(*_read_list(list(value)))
    text = cell_text(value).strip()
    if _LIST_START.match(text):
        paths, notation = _read_list(_parse_list(text))
        return _deepest(paths, notation and dataclasses.replace(notation, as_json=True))
    paths, separator = _split(text, comma_lists)
    return _deepest(paths, Notation(separator) if separator else None)


def _parse_list(text: str) -> list[Any]:
    try:
        # pandas writes a list into a CSV file as Python would print it.
        return list(ast.literal_eval(text) if "'" in text[:4] else json.loads(text, strict=False))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise ValueError(f"the category {text[:80]!r} is not a whole JSON list") from None


def read_levels(values: Sequence[Any]) -> Label:
    """Reads one cell for each level.

    Raises:
        ValueError: A level is empty above one that is filled.
    """
    steps = [tidy(cell_text(value)) for value in values]
    path = _path(steps)
    if tuple(steps[: len(path)]) != path:
        raise ValueError(f"level {steps.index('') + 1} is empty, but a deeper level is not")
    return Label(path)


def unify_spellings(counts: Mapping[CategoryPath, int]) -> dict[CategoryPath, CategoryPath]:
    """Maps each path to the one that spells every step in its most frequent way."""
    spellings: dict[CategoryPath, Counter[str]] = defaultdict(Counter)
    keys = {path: path_key(path) for path in counts}
    for path, key in keys.items():
        for depth, step in enumerate(path, 1):
            spellings[key[:depth]][step] += counts[path]
    usual = {key: steps.most_common(1)[0][0] for key, steps in spellings.items()}
    return {
        path: tuple(usual[key[:depth]] for depth in range(1, len(key) + 1))
        for path, key in keys.items()
    }
