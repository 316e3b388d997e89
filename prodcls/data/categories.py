"""A product's categories, and when two spellings are one category."""

import dataclasses
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from prodcls.data.cells import clean_path, clean_step, is_json_text, plain_cell, texts_of
from prodcls.data.notation import Notation, infer_notation
from prodcls.data.notation_checks import list_like
from prodcls.data.text import cell_text
from prodcls.taxonomy import CategoryPath


class Label(NamedTuple):
    """What a product's category cells say.

    Attributes:
        path: The main category; empty if there is none.
        other_paths: Further categories, but for ancestors of any of them.
    """

    path: CategoryPath = ()
    other_paths: tuple[CategoryPath, ...] = ()


def step_key(step: str) -> str:
    """Returns a key that is equal for spellings that differ only in case or spacing."""
    return "".join(unicodedata.normalize("NFKC", step).casefold().split())


def path_key(path: CategoryPath) -> CategoryPath:
    """Returns `step_key` of each step."""
    return tuple(map(step_key, path))


def deepest(paths: Sequence[CategoryPath]) -> tuple[CategoryPath, ...]:
    """Returns the deepest of a product's categories, in their order and without repeats."""
    depth = max(map(len, paths), default=0)
    return tuple(dict.fromkeys(path for path in paths if len(path) == depth))


def make_label(path: CategoryPath, others: Iterable[CategoryPath]) -> Label:
    """Returns a label without those of `others` that repeat a category, or are above one."""
    by_key = {path_key(other): other for other in others}
    if not by_key:
        return Label(path)
    own = path_key(path)
    implied = {key[:depth] for key in (own, *by_key) for depth in range(len(key))} | {own}
    return Label(path, tuple(other for key, other in by_key.items() if key not in implied))


def read_cell(value: Any) -> Label:
    """Reads one cell by itself, in the notation that it shows.

    Raises:
        ValueError: The cell starts as a JSON list but is not one.

    Example:
        read_cell("Home > Mugs").path  # ("Home", "Mugs")
    """
    cell = plain_cell(value)
    notation = infer_notation([cell], is_json_text(value)) or Notation()
    if notation.separator != "|" and list_like(texts_of([cell]), notation, "|"):
        notation = dataclasses.replace(notation, list_separator="|")
    paths = notation.read(cell)
    return make_label(max(paths, key=len, default=()), paths)


def read_levels(values: Sequence[Any]) -> CategoryPath:
    """Reads one cell for each level.

    Raises:
        ValueError: A level is empty above one that is filled.
    """
    steps = [clean_step(cell_text(value)) for value in values]
    path = clean_path(steps)
    if tuple(steps[: len(path)]) != path:
        raise ValueError(f"level {steps.index('') + 1} is empty, but a deeper level is not")
    return path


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
