"""What `inspect` finds in a catalogue, in one pass that keeps no product's description."""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prodcls.data.categories import path_key, step_key, unify_spellings
from prodcls.data.first_places import hashes
from prodcls.data.product import ProductBatch
from prodcls.data.reader import ProductReader
from prodcls.data.text_columns import TEXT
from prodcls.taxonomy import CategoryPath, format_path
from prodcls.threads import read_ahead

RARE_BELOW = 5
_MOST_EXAMPLES = 20
_COMPARED_FIRST = 3  # Characters.


def _repeats_name(name: str, path: CategoryPath) -> bool:
    """Whether the last step is the product's name, perhaps cut short with dots."""
    if len(path) < 2:
        return False
    step = step_key(path[-1])
    name = step_key(name)
    return step == name or (step.endswith("...") and name.startswith(step.rstrip(".")))


def _count_repeated_names(batch: ProductBatch) -> int:
    paths = [label.path for label in batch.labels]
    last_steps = pa.array([path[-1] if path else "" for path in paths], TEXT)
    name_starts, step_starts = (
        pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, _COMPARED_FIRST))
        for texts in (batch.names, last_steps)
    )
    rows = np.flatnonzero(pc.equal(name_starts, step_starts.take(batch.label_numbers)))
    own_paths = (paths[number] for number in batch.label_numbers[rows])
    return sum(map(_repeats_name, batch.names.take(rows).to_pylist(), own_paths))


def _text_hashes(texts: pa.Array) -> np.ndarray:
    """Equal for texts that differ only in letter case, as `text_key` has it."""
    is_ascii = np.asarray(pc.string_is_ascii(texts))
    found = np.empty(len(texts), np.int64)
    # Lowering ASCII alone is many times as quick.
    lowered = pc.ascii_lower(texts.filter(is_ascii)).cast(pa.large_binary())
    found[is_ascii] = hashes(lowered.to_pylist())
    others = texts.filter(~is_ascii).to_pylist()
    found[~is_ascii] = hashes([text.casefold().encode() for text in others])
    return found


class _Texts:
    """Collects what it takes to find the copies among products that have text."""

    def __init__(self) -> None:
        self._parts: list[pa.RecordBatch] = []

    def add(self, batch: ProductBatch, path_numbers: np.ndarray, has_text: np.ndarray) -> None:
        keys = 3 * _text_hashes(batch.names) + _text_hashes(batch.descriptions)
        columns = {"id": batch.ids, "name": batch.names, "key": keys, "path": path_numbers}
        self._parts.append(pa.record_batch(columns).filter(has_text))

    def copies(self, paths: list[CategoryPath]) -> dict[str, Any]:
        """Counts the copies, and shows some whose labels differ from the first labelled one's."""
        products = pa.Table.from_batches(self._parts)
        keys, numbers = (products[column].to_numpy() for column in ("key", "path"))
        spellings: dict[CategoryPath, int] = {(): 0}
        categories = np.array([spellings.setdefault(path_key(p), len(spellings)) for p in paths])
        texts = pc.dictionary_encode(keys)
        labelled = np.flatnonzero(categories[numbers])
        first_rows = np.full(len(texts.dictionary), len(keys))
        text_numbers = texts.indices.to_numpy()[labelled]
        np.minimum.at(first_rows, text_numbers, labelled)
        firsts = first_rows[text_numbers]
        differs = categories[numbers[labelled]] != categories[numbers[firsts]]
        conflicts = np.sort(np.unique(firsts[differs], return_index=True)[1])

        def example(first: int, other: int) -> dict[str, Any]:
            pair = [products.slice(row, 1).to_pylist()[0] for row in (first, other)]
            labels = {product["id"]: format_path(paths[product["path"]]) for product in pair}
            return {"name": pair[1]["name"], "labels": labels}

        shown = conflicts[:_MOST_EXAMPLES]
        examples = map(example, firsts[differs][shown], labelled[differs][shown])
        return {
            "copies": len(keys) - len(texts.dictionary),
            "conflicting_copies": len(conflicts),
            "conflict_examples": list(examples),
        }


def summarise(reader: ProductReader) -> dict[str, Any]:
    """Reads a table to its end, and returns what `inspect --json` prints."""
    counts: Counter[CategoryPath] = Counter()
    paths: dict[CategoryPath, int] = {}
    texts = _Texts()
    no_text = no_description = repeats_name = 0
    for batch in read_ahead(reader.batches()):
        for label, count in zip(batch.labels, np.bincount(batch.label_numbers), strict=True):
            counts[label.path] += int(count)
        numbers = np.array([paths.setdefault(label.path, len(paths)) for label in batch.labels])
        has_name, has_description = (
            pc.binary_length(column).to_numpy() > 0 for column in (batch.names, batch.descriptions)
        )
        no_description += int(np.sum(~has_description))
        no_text += int(np.sum(~has_name & ~has_description))
        repeats_name += _count_repeated_names(batch)
        texts.add(batch, numbers[batch.label_numbers], has_name | has_description)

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
        **texts.copies(list(paths)),
        "last_step_repeats_name": repeats_name,
        "rare_categories": {format_path(p): n for p, n in sorted(own.items()) if n < RARE_BELOW},
        "tree": [{"path": path, "products": count} for path, count in sorted(under.items())],
    }
