"""Reads a shop that is to be mapped from categories of its own to a published taxonomy."""

import dataclasses
import logging

from prodcls.data.categories import read_cell
from prodcls.data.columns import Columns
from prodcls.data.headings import Header
from prodcls.data.platforms.base import Platform
from prodcls.data.sample import Sample
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.data.text import cell_text
from prodcls.data.usual_names import GOOGLE_CATEGORY, TAXONOMY_CATEGORY

_log = logging.getLogger(__name__)
# A shop's "Furniture" may be in the taxonomy by chance. Past this share, the rest are mistakes.
_MOST_CHANCE_MATCHES = 0.25


def columns_under_taxonomy(
    columns: Columns, taxonomy: TaxonomyFile, platform: Platform, header: Header, sample: Sample
) -> Columns:
    """Takes a column of other categories than the taxonomy's for text, so it is never filled."""
    if not taxonomy.official_ids or len(columns.category) != 1:
        return columns
    (own,) = columns.category
    if taxonomy.is_googles and platform.google_column:
        target = platform.google_column
    elif not Header([own]).has(platform.taxonomy_column) and _is_foreign(own, taxonomy, sample):
        target = GOOGLE_CATEGORY if taxonomy.is_googles else TAXONOMY_CATEGORY
    else:
        return columns
    target = header.first(target) or target
    if target == own:
        return columns
    _log.info("The taxonomy's categories belong in %r, and %r is read as text.", target, own)
    text = [own] if own in header.names else []
    extra = tuple(dict.fromkeys([*text, *columns.extra]))
    return dataclasses.replace(columns, category=(target,), extra=extra)


def _is_foreign(column: str, taxonomy: TaxonomyFile, sample: Sample) -> bool:
    cells = {cell_text(value).strip(): value for value in sample.labels(column)}
    known = sum(taxonomy.is_id(text) or _starts_in(taxonomy, cells[text]) for text in cells)
    return bool(cells) and known <= _MOST_CHANCE_MATCHES * len(cells)


def _starts_in(taxonomy: TaxonomyFile, cell: object) -> bool:
    """A mistake further down is for the label's reader to name."""
    try:
        return read_cell(cell).path[:1] in taxonomy
    except ValueError:
        return False
