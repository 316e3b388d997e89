"""Tells from a column's different cells whether they hold lists or paths that were not split."""

import dataclasses
import enum
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from prodcls.data.cells import Cell, texts_of
from prodcls.data.notation import Notation, find_separator, sign_of
from prodcls.data.text import tidy
from prodcls.taxonomy import CategoryPath

_LIST_SEPARATORS = ",;|"
_PATH_SEPARATORS = "/\\"
# In a large taxonomy a few names look like lists by chance, such as "Health, Beauty".
_DOUBTFUL_SHARE = 0.1
_CONJUNCTION = re.compile(" (?:&|and) ")


class _Sign(enum.IntEnum):
    """How much speaks for a text's being a list."""

    NONE = 0
    WEAK = 1
    STRONG = 2


def list_like(texts: Sequence[str], notation: Notation, separator: str) -> list[str]:
    """Returns the texts that seem to list several categories with this separator."""
    signs = _signs_of_lists(texts, notation, separator, likely=False)
    return [text for text, sign in signs.items() if sign]


def holds_lists(texts: Sequence[str], notation: Notation, separator: str) -> bool:
    """Whether a column lists categories with a separator that its platform may use so."""
    signs = list(_signs_of_lists(texts, notation, separator, likely=True).values())
    return _Sign.STRONG in signs and 2 * signs.count(_Sign.NONE) < len(signs)


def _signs_of_lists(
    texts: Sequence[str], notation: Notation, separator: str, likely: bool
) -> dict[str, _Sign]:
    candidates = [text for text in texts if separator in tidy(text)]
    if not candidates:
        return {}
    known = {notation.read(text)[0] for text in texts}
    tops = {path[:1] for path in known}
    as_list = dataclasses.replace(notation, list_separator=separator)
    split = {text: list(filter(None, as_list.read(text))) for text in candidates}
    firsts_before: dict[CategoryPath, set[CategoryPath]] = defaultdict(set)
    for paths in filter(None, split.values()):
        firsts_before[paths[-1]].add(paths[0])

    def sign(paths: list[CategoryPath]) -> _Sign:
        if len(paths) < 2:
            return _Sign.NONE
        if any(path[:1] in tops for path in paths[1:]):
            return _Sign.STRONG
        if separator == "," and _CONJUNCTION.search(paths[-1][0]):  # "Pots, Pans & Lids"
            return _Sign.NONE
        if (likely or separator != ",") and sum(len(path) > 1 for path in paths) > 1:
            return _Sign.STRONG
        if likely and len(firsts_before[paths[-1]]) > 1:
            return _Sign.STRONG
        return _Sign.WEAK if paths[0] in known else _Sign.NONE

    return {text: sign(paths) for text, paths in split.items()}


def find_doubt(cells: Sequence[Cell], notation: Notation) -> tuple[Cell, str] | None:
    """Returns a cell that the notation may have misread, and the problem with its cure."""
    return next(_doubts(cells, notation), None)


def _doubts(cells: Sequence[Cell], notation: Notation) -> Iterator[tuple[Cell, str]]:
    texts = texts_of(cells)
    if notation.separator and not notation.step_stated:
        yield from _other_separators(texts, notation.separator, notation.list_separator)
        if not any(map(find_separator, texts)):
            yield from _unsplit_paths(texts)
    if not notation.list_separator and not notation.list_stated:
        yield from _unsplit_lists(texts, notation)
        yield from _lists_of_lines(texts)
        may_be_list = notation.separator is None or sign_of(notation.separator) == "|"
        if may_be_list and not notation.step_stated:
            yield from _lists_read_as_paths(cells, notation)


def _other_separators(
    texts: Sequence[str], own: str, list_separator: str
) -> Iterator[tuple[Cell, str]]:
    for text in texts:
        for part in text.split(list_separator) if list_separator else [text]:
            found = find_separator(part)
            if not found or sign_of(found) == sign_of(own):
                continue
            if sign_of(own) == "|" or len(Notation(own).read(part)[0]) < 2:
                problem = f"has {found.strip()!r}, but other paths have {own.strip()!r}"
                yield text, f"{problem}. Write all paths alike, or pass --step_separator={own!r}"


def _unsplit_lists(texts: Sequence[str], notation: Notation) -> Iterator[tuple[Cell, str]]:
    for separator in _LIST_SEPARATORS:
        if separator in (notation.separator or ""):
            continue
        lists = list_like(texts, notation, separator)
        if lists and len(lists) >= _DOUBTFUL_SHARE * len(texts):
            cure = f"Pass --list_separator={separator!r}, or --list_separator=none if it is one"
            yield lists[0], f"looks like a list of categories. {cure}"


def _lists_of_lines(texts: Sequence[str]) -> Iterator[tuple[Cell, str]]:
    lists = [text for text in texts if "\n" in text.strip() and not find_separator(text)]
    if 2 * len(lists) > len(texts):
        cure = "Pass --list_separator=$'\\n', or --list_separator=none if it is one"
        yield lists[0], f"looks like a list of categories. {cure}"


def _unsplit_paths(texts: Sequence[str]) -> Iterator[tuple[Cell, str]]:
    for separator in _PATH_SEPARATORS:
        paths = [text for text in texts if separator in text]
        tops = {text.partition(separator)[0] for text in paths}
        if 2 * len(paths) >= len(texts) and len(tops) < len(paths):
            cure = f"Pass --step_separator={separator!r}, or --step_separator=none if it is a name"
            yield paths[0], f"looks like a path. {cure}"


def _lists_read_as_paths(cells: Sequence[Cell], notation: Notation) -> Iterator[tuple[Cell, str]]:
    """In a tree, A is never under B while B is under A."""
    paths = {cell: notation.read(cell)[0] for cell in cells if cell}
    starts = {path[:2] for path in paths.values()}
    tops = {path[:1] for path in paths.values()}
    unordered = [
        cell
        for cell, path in paths.items()
        if len(path) > 1
        and path[0] != path[1]
        and ((path[1], path[0]) in starts or (notation.separator and path[1:2] in tops))
    ]
    if unordered and len(unordered) >= _DOUBTFUL_SHARE * len(paths):
        separator = (notation.separator or ",").strip()
        cure = f"Pass --list_separator={separator!r}, or --list_separator=none if it is a path"
        yield unordered[0], f"looks like a list of categories. {cure}"
