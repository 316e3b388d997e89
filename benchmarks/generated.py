"""Large catalogues made from MWPD's texts. They measure cost, never accuracy."""

import csv
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from prodcls.taxonomy import CategoryPath, format_path

Row = tuple[str, str, CategoryPath]
_REPLACED_SHARE = 0.15
_TOPIC_WORDS = 8


def write(path: Path, rows: Iterable[Row]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "description", "category"])
        for number, (name, description, category) in enumerate(rows):
            writer.writerow([f"SKU-{number}", name, description, format_path(category)])
    return path


def copies(products: pd.DataFrame, count: int) -> Iterator[Row]:
    """The products over and over, made distinct by a number."""
    rows = list(products.itertuples())
    for number in range(count):
        row = rows[number % len(rows)]
        yield f"{row.name} {number}", row.description, row.path


def _words(products: pd.DataFrame) -> list[str]:
    return sorted(
        {word for text in products["name"] + " " + products["description"] for word in text.split()}
    )


def variations(products: pd.DataFrame, count: int) -> Iterator[Row]:
    """Copies with some words replaced, so that the n-grams grow as in a real catalogue."""
    rng = random.Random(0)
    words = _words(products)

    def vary(text: str) -> str:
        return " ".join(
            rng.choice(words) if rng.random() < _REPLACED_SHARE else w for w in text.split()
        )

    return ((vary(name), vary(text), path) for name, text, path in copies(products, count))


def over_taxonomy(
    products: pd.DataFrame, nodes: Sequence[CategoryPath], count: int
) -> Iterator[Row]:
    """Variations spread evenly over the nodes, each with a few typical words of its own."""
    rng = random.Random(1)
    words = _words(products)
    topics = [node[-1].split() + rng.sample(words, _TOPIC_WORDS) for node in nodes]
    for number, (name, description, _) in enumerate(variations(products, count)):
        node = number % len(nodes)
        in_name, in_description = (" ".join(rng.sample(topics[node], 3)) for _ in range(2))
        yield f"{in_name} {name}", f"{in_description} {description}", nodes[node]
