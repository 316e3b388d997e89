"""What `inspect` finds in a catalogue, in one pass that keeps no product's text."""

import dataclasses
import functools
from collections import Counter
from typing import Any

from prodcls.data.categories import path_key, step_key, unify_spellings
from prodcls.data.reader import Product, ProductReader
from prodcls.data.text import text_key
from prodcls.taxonomy import CategoryPath, format_path

RARE_BELOW = 5
_MOST_EXAMPLES = 20


def _repeats_name(product: Product) -> bool:
    """Whether the last step is the product's name, perhaps cut short with dots."""
    if len(product.path) < 2 or product.path[-1][:3].casefold() != product.name[:3].casefold():
        return False
    step = step_key(product.path[-1])
    name = step_key(product.name)
    return step == name or (step.endswith("...") and name.startswith(step.rstrip(".")))


def summarise(reader: ProductReader) -> dict[str, Any]:
    """Reads a table to its end, and returns what `inspect --json` prints."""
    counts: Counter[CategoryPath] = Counter()
    first_copies: dict[bytes, tuple[str, CategoryPath]] = {}
    conflicts: dict[bytes, dict[str, Any]] = {}
    copies = no_text = no_description = repeats_name = 0
    key_of = functools.lru_cache(100_000)(path_key)
    for product in reader:
        counts[product.path] += 1
        no_description += not product.description
        if not product.name and not product.description:
            no_text += 1
            continue
        repeats_name += _repeats_name(product)
        text = text_key(product.name, product.description)
        copies += text in first_copies
        first_id, first_path = first_copies.get(text, ("", ()))
        if not first_path:
            first_copies[text] = product.id, product.path
        elif product.path and key_of(product.path) != key_of(first_path):
            shown = len(conflicts) < _MOST_EXAMPLES
            labels = {first_id: format_path(first_path), product.id: format_path(product.path)}
            conflicts.setdefault(text, {"name": product.name, "labels": labels} if shown else {})

    unlabelled = counts.pop((), 0)
    usual = unify_spellings(counts)
    own: Counter[CategoryPath] = Counter()
    under: Counter[CategoryPath] = Counter()
    for path, count in counts.items():
        own[usual[path]] += count
        for depth in range(1, len(path) + 1):
            under[usual[path][:depth]] += count
    per_level = Counter(map(len, under))
    return {
        "format": reader.table.format,
        "layout": reader.platform.name,
        "other_category_column": reader.other_category_column(),
        "products": reader.products,
        "labelled": reader.products - unlabelled,
        "joined_rows": reader.joined_rows,
        "columns": dataclasses.asdict(reader.columns),
        "categories_per_level": [per_level[depth] for depth in sorted(per_level)],
        "categories": len(own),
        "in_several_categories": reader.in_several_categories,
        "without_description": no_description,
        "without_text": no_text,
        "copies": copies,
        "conflicting_copies": len(conflicts),
        "conflict_examples": [example for example in conflicts.values() if example],
        "last_step_repeats_name": repeats_name,
        "rare_categories": {format_path(p): n for p, n in sorted(own.items()) if n < RARE_BELOW},
        "tree": [{"path": path, "products": count} for path, count in sorted(under.items())],
    }
