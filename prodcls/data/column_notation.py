"""Chooses the one notation in which a column of categories is read and written."""

import dataclasses
from collections.abc import Sequence

from prodcls.config import ReadOptions
from prodcls.data.cells import Cell, texts_of
from prodcls.data.notation import Notation, infer_notation, sign_of
from prodcls.data.notation_checks import holds_lists, list_like
from prodcls.data.platforms.base import CategoryColumn

_NONE = "none"


def choose_notation(
    cells: Sequence[Cell],
    as_json: bool,
    declared: CategoryColumn,
    options: ReadOptions,
    remembered: Notation | None,
) -> Notation:
    """Goes by the flags, then by the platform, then by the cells, and then by the model.

    Args:
        cells: A sample of the column's different cells.
        as_json: Some were lists that are written out as text.
        declared: What the platform says of the column.
        remembered: The notation of the same column in a model's training file.
    """
    notation = declared.notation or _from_cells(cells, as_json, declared, remembered)
    texts = texts_of(cells)
    if texts and not any(text.lstrip().startswith(notation.prefix) for text in texts):
        notation = dataclasses.replace(notation, prefix="")
    if options.list_separator.lower() == _NONE:
        notation = dataclasses.replace(notation, list_separator="", list_stated=True)
    elif options.list_separator:
        if not declared.notation:
            notation = _as_list(notation, texts, options.list_separator)
        notation = dataclasses.replace(
            notation, list_separator=options.list_separator, list_stated=True
        )
    if options.step_separator:
        separator = "" if options.step_separator.lower() == _NONE else options.step_separator
        notation = dataclasses.replace(notation, separator=separator, step_stated=True)
        if separator.strip() == notation.list_separator and not notation.list_stated:
            notation = dataclasses.replace(notation, list_separator="")
    return notation


def _from_cells(
    cells: Sequence[Cell], as_json: bool, declared: CategoryColumn, remembered: Notation | None
) -> Notation:
    texts = texts_of(cells)
    shown = infer_notation(cells, as_json)
    if remembered and (shown is None or _was_stated_for(remembered, texts)):
        return remembered
    notation = shown or Notation()
    if notation.lists:
        return notation
    if separator := _likely_list_separator(texts, notation, declared.likely_lists):
        return dataclasses.replace(_as_list(notation, texts, separator), escaped=declared.escaped)
    if sign_of(notation.separator or "") != "|" and list_like(texts, notation, "|"):
        return _as_list(notation, texts, "|")
    return notation


def _was_stated_for(remembered: Notation, texts: Sequence[str]) -> bool:
    """Whether flags at training gave separators that these cells have too."""
    was_stated = remembered.step_stated or remembered.list_stated
    return was_stated and any((remembered.separator or "") in text for text in texts)


def _likely_list_separator(texts: Sequence[str], notation: Notation, candidates: str) -> str:
    """A comma may be part of a name, so it needs a sign of a list; a bar does not."""
    present = [c for c in candidates if any(c in text for text in texts)]
    for candidate in present:
        if candidate == "|" or holds_lists(texts, notation, candidate):
            return candidate
    return "" if candidates[:1] in present else candidates[:1]


def _as_list(notation: Notation, texts: Sequence[str], separator: str) -> Notation:
    """The notation once cells are known to list categories, which may change what a step is."""
    if notation.lists:
        return dataclasses.replace(notation, separator=notation.separator or "")
    parts = [part.strip() for text in texts for part in text.split(separator)]
    return dataclasses.replace(infer_notation(parts) or Notation(), list_separator=separator)
