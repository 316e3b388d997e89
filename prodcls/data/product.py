"""What the reader gives: one product, or many in columns."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prodcls.data.categories import Label
from prodcls.taxonomy import CategoryPath


class Product(NamedTuple):
    """One product, with its text made plain.

    Attributes:
        extra: The text of the extra columns.
        path: Its main category; empty if it has no label.
        place: Its line or row in the file.
        other_paths: Further categories that it is in.
        group: Shared by products that are variants of one another, such as an item_group_id.
    """

    id: str
    name: str
    description: str
    extra: str
    path: CategoryPath
    place: int
    other_paths: tuple[CategoryPath, ...] = ()
    group: str = ""


@dataclasses.dataclass(frozen=True)
class ProductBatch:
    """Products that follow one another, with a column for each field of `Product`.

    Attributes:
        label_numbers: Each product's entry in `labels`.
    """

    ids: list[str]
    names: pa.Array
    descriptions: pa.Array
    extras: pa.Array
    labels: list[Label]
    label_numbers: np.ndarray
    places: np.ndarray
    groups: list[str]

    def __iter__(self) -> Iterator[Product]:
        labels = [self.labels[number] for number in self.label_numbers.tolist()]
        paths, other_paths = zip(*labels, strict=True)
        texts = (column.to_pylist() for column in (self.names, self.descriptions, self.extras))
        fields = (self.ids, *texts, paths, self.places.tolist(), other_paths, self.groups)
        return map(Product._make, zip(*fields, strict=True))
