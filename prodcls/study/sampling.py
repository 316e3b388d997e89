"""Draws a study's balanced sample from files of any size, holding only the sample."""

import functools
import hashlib
import heapq
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from prodcls.config import ReadOptions, Settings, StudyDesign
from prodcls.data.catalogue import TEXT_COLUMNS, require_labels
from prodcls.data.categories import path_key
from prodcls.data.reader import ProductReader
from prodcls.data.text import text_key
from prodcls.errors import UserError
from prodcls.progress import Progress
from prodcls.study import class_order
from prodcls.study.class_order import StudyClass
from prodcls.taxonomy import CategoryPath

_log = logging.getLogger(__name__)
# With --per_class=0, every class gets as many products as the smallest has, within these.
_FEWEST_AUTOMATIC = 10
_MOST_AUTOMATIC = 200
_KEPT_CHARACTERS = 25_000  # More than any member reads.
_CACHED_PATHS = 100_000
_MOST_NAMED = 20

Texts = tuple[str, str, str]


class _Reservoir:
    """Keeps the texts with the highest hashes: a random sample, free of copies, in any order."""

    def __init__(self, size: int, seed: int) -> None:
        self._size = size
        self._salt = str(seed).encode()
        self._heap: list[tuple[bytes, Texts]] = []
        self._ranks: set[bytes] = set()

    def offer(self, texts: Texts) -> None:
        rank = hashlib.sha256(self._salt + text_key(*texts[:2])).digest()
        if rank not in self._ranks:
            self._ranks.add(rank)
            heapq.heappush(self._heap, (rank, texts))
            if len(self._heap) > self._size:
                self._ranks.remove(heapq.heappop(self._heap)[0])

    def texts(self) -> list[Texts]:
        return [texts for _, texts in sorted(self._heap, reverse=True)]


def _usable_products(
    files: Sequence[Path], options: ReadOptions, design: StudyDesign, input_mode: str
) -> Iterator[tuple[CategoryPath, Texts]]:
    """Only the text that the encoders read is passed on, so that the baseline sees no more."""
    progress = Progress("reading", "products")
    for file in files:
        reader = ProductReader.open(file, options)
        require_labels(reader)
        if input_mode == "description" and not reader.columns.description:
            raise reader.finder.error("no column of descriptions was found", "description_column")
        for product in reader:
            name = "" if input_mode == "description" else product.name
            description = "" if input_mode == "name" else product.description
            if (
                len(product.path) >= design.level
                and len(name + description) >= design.min_characters
            ):
                name, description, extra = (
                    t[:_KEPT_CHARACTERS] for t in (name, description, product.extra)
                )
                yield product.path[: design.level], (name, description, extra)
            progress.advance()


def draw_sample(
    files: Sequence[Path], options: ReadOptions, design: StudyDesign, settings: Settings
) -> tuple[list[str], pd.DataFrame]:
    """The classes in order, and equally many products of each, with its number as `class`."""
    products = functools.partial(_usable_products, files, options, design, settings.input_mode)
    if design.class_order == ("paper",):
        classes = class_order.paper_classes()
        key = class_order.loose_key
    else:  # A pass to count, so that only the chosen classes are ever held.
        classes = _choose_classes(Counter(path for path, _ in products()), design)
        key = path_key
    classes = classes[: design.max_classes]
    cached_key = functools.lru_cache(_CACHED_PATHS)(key)
    reservoirs = [_Reservoir(design.per_class or _MOST_AUTOMATIC, settings.seed) for _ in classes]
    by_key = {path: r for c, r in zip(classes, reservoirs, strict=True) for path in c.paths}
    for path, texts in products():
        if reservoir := by_key.get(cached_key(path)):
            reservoir.offer(texts)

    drawn = [reservoir.texts() for reservoir in reservoirs]
    size = _balanced_size([c.name for c in classes], list(map(len, drawn)), design)
    rows = [(*texts, number) for number, own in enumerate(drawn) for texts in own[:size]]
    return [c.name for c in classes], pd.DataFrame(rows, columns=[*TEXT_COLUMNS, "class"])


def _choose_classes(counts: Counter[CategoryPath], design: StudyDesign) -> list[StudyClass]:
    if not counts:
        raise UserError(
            f"No product has a category at level {design.level} and {design.min_characters} "
            "characters of text. Check --level, and the columns with `prodcls inspect`."
        )
    by_size = class_order.classes_by_size(counts)
    is_by_size = design.class_order == ("size",)
    return by_size if is_by_size else class_order.named_classes(design.class_order, by_size)


def _balanced_size(names: list[str], sizes: list[int], design: StudyDesign) -> int:
    needed = design.per_class or _FEWEST_AUTOMATIC
    if short := [number for number, size in enumerate(sizes) if size < needed]:
        listed = ", ".join(f"{names[n]!r} has {sizes[n]:,}" for n in short[:_MOST_NAMED])
        cures = [f"--per_class={min(sizes)}"] if min(sizes) >= 2 else []
        cures += [f"--max_classes={short[0]}"] if short[0] >= 2 else []
        raise UserError(
            f"Each class needs {needed:,} different products with enough text, but {listed}. "
            f"Pass {' or '.join([*cures, 'another --class_order'])}."
        )
    if min(sizes) < max(sizes):
        _log.info(
            "No class is smaller than %r, which sets the size of all.",
            names[sizes.index(min(sizes))],
        )
    return min(sizes)
