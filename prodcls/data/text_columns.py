"""Applies the functions of `text.py` to whole columns, calling them only where they would act."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from prodcls.data import text

TEXT = pa.large_string()
# Common characters that are neither white space nor ever changed by `text.composed`.
SETTLED_RANGES = (
    *((0x21, 0x7E), (0xA1, 0x2FF), (0x388, 0x482), (0x2010, 0x2027), (0x2030, 0x205E)),
    *((0x20A0, 0x20BF), (0x2122, 0x2122), (0x4E00, 0x9FFF), (0xFFFD, 0xFFFD)),
)
_SETTLED = "".join(rf"\x{{{first:X}}}-\x{{{last:X}}}" for first, last in SETTLED_RANGES)
# Python's \w knows all scripts and RE2's only ASCII, but so do the names of entities.
_MAY_CHANGE = rf"[^ {_SETTLED}]|<|{text.ENTITY_PATTERN}|  |^ | $"


def _changed(texts: pa.Array, is_chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    if not is_chosen.true_count:
        return texts
    changed = pa.array(list(map(change, texts.filter(is_chosen).to_pylist())), TEXT)
    return pc.replace_with_mask(texts, is_chosen, changed)


def made_plain(texts: pa.Array, make_plain: Callable[[str], str]) -> pa.Array:
    """Works like mapping `text.plain_name` or `text.plain_description` over the texts."""
    return _changed(texts, pc.match_substring_regex(texts, _MAY_CHANGE), make_plain)


def unescaped_formulas(texts: pa.Array) -> pa.Array:
    """Works like mapping `text.unescape_formula` over the texts."""
    return _changed(texts, pc.starts_with(texts, "'"), text.unescape_formula)


def is_blank(texts: pa.Array) -> pa.Array:
    """Returns whether each text is empty or only white space."""
    return pc.or_(pc.equal(pc.binary_length(texts), 0), pc.utf8_is_space(texts))


def joined(columns: list[pa.Array], rows: int) -> pa.Array:
    """Joins each row's texts with spaces."""
    if len(columns) > 1:
        return pc.binary_join_element_wise(*columns, pa.scalar(" ", TEXT))
    return columns[0] if columns else empty_texts(rows)


def empty_texts(rows: int) -> pa.Array:
    """Returns a column with no text."""
    return pa.repeat(pa.scalar("", TEXT), rows)
