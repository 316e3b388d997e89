"""Looks up a table's columns by name, whatever their case, spacing and punctuation."""

import functools
import re
import unicodedata
from collections.abc import Sequence


@functools.lru_cache(10_000)
def column_key(name: str) -> str:
    """`Product Name`, `product_name` and `productName` are one name, as are `g:id` and `id`."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold().strip().removeprefix("g:")
    return re.sub(r"[\W_]+", "", folded)


class Header:
    """A table's column names.

    Its methods take *headings*: names with commas between them, the preferred one first. A name
    that ends in `*` stands for any that starts so.

    Example:
        Header(["sku", "name-en_US"]).first("Title, Name*")  # "name-en_US"
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.keys = {name: column_key(name) for name in names}

    def find_all(self, headings: str) -> list[str]:
        """Returns the columns that have one of the headings, in the headings' order."""
        found = []
        for heading in filter(None, headings.split(",")):
            wanted = column_key(heading)
            matches = str.startswith if heading.endswith("*") else str.__eq__
            found += [name for name, key in self.keys.items() if matches(key, wanted)]
        return list(dict.fromkeys(found))

    def first(self, headings: str) -> str:
        """Returns the column with the most preferred heading, or an empty string."""
        return next(iter(self.find_all(headings)), "")

    def has(self, *headings: str) -> bool:
        """Whether each argument finds a column."""
        return all(map(self.find_all, headings))
