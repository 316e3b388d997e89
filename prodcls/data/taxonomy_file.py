"""A published taxonomy: Google's file, Shopify's, or a plain list of paths."""

import difflib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from prodcls.data.categories import path_key, read_cell
from prodcls.data.formats import readable, streams
from prodcls.data.notation import Notation
from prodcls.data.published_taxonomies import taxonomy_path
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

_JSON_START = re.compile(r"\[?\s*\{")
_GOOGLE_LINE = re.compile(r"(\d+) - (.+)")
_SHOPIFY_LINE = re.compile(r"(gid://\S+)\s+: (.+)")


def short_id(official_id: str) -> str:
    """Returns `ap-2` for Shopify's `gid://shopify/TaxonomyCategory/ap-2`, and other ids whole."""
    return official_id.rpartition("/")[2]


def _read_entries(path: Path) -> list[tuple[str, CategoryPath]]:
    """Each category's id, which may be empty, and its path."""
    with readable(path, ""):
        lines = [line.strip() for line in streams.read_lines(path, streams.detect_encoding(path))]
    lines = [line for line in lines if line and not line.startswith("#")]
    if lines and _JSON_START.match(" ".join(lines[:2])):
        return _json_entries("\n".join(lines), path)
    # Every line must have an id, or "2 - 4 years" in a plain list would lose its "2".
    for form in (_GOOGLE_LINE, _SHOPIFY_LINE):
        matches = list(filter(None, map(form.match, lines)))
        if len(matches) == len(lines):
            return [(match[1], Notation().read(match[2])[0]) for match in matches]
    try:
        return [("", read_cell(line).path) for line in lines]
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from None


def _json_entries(text: str, path: Path) -> list[tuple[str, CategoryPath]]:
    """Shopify's JSON gives each category an `id` and a `full_name`, among much else."""
    entries = []

    def note(fields: dict[str, Any]) -> None:
        if "id" in fields and isinstance(fields.get("full_name"), str):
            entries.append((str(fields["id"]), Notation().read(fields["full_name"])[0]))

    try:
        json.loads(text, object_hook=note)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Download it again.") from None
    return entries


class CategoryIndex:
    """Finds categories by their ids, and by their paths however those are spelled.

    Args:
        entries: Each category's id, which may be empty, and its path.
        name: What messages call them all.

    Attributes:
        nodes: Every category, ancestors included.
        official_ids: Each category's id, if there are ids.
    """

    def __init__(self, entries: Iterable[tuple[str, CategoryPath]], name: str) -> None:
        self._name = name
        self.official_ids: dict[CategoryPath, str] = {}
        self._by_key: dict[CategoryPath, CategoryPath] = {}
        self._by_id: dict[str, CategoryPath] = {}
        for official_id, node in entries:
            for depth in range(1, len(node) + 1):
                self._by_key.setdefault(path_key(node[:depth]), node[:depth])
            if official_id:
                self.official_ids[node] = official_id
                self._by_id[official_id] = node
                self._by_id[short_id(official_id)] = node
            if official_id.isdigit():  # pandas saves numbers so, in a column that has gaps.
                self._by_id[f"{official_id}.0"] = node
        self.nodes = list(self._by_key.values())

    def __contains__(self, path: CategoryPath) -> bool:
        return path_key(path) in self._by_key

    @property
    def is_googles(self) -> bool:
        """Whether its ids are numbers, as Google's are."""
        return bool(self.official_ids) and all(map(str.isdigit, self.official_ids.values()))

    def is_id(self, text: str) -> bool:
        """Whether a text is the id of a category, in full or short."""
        return text in self._by_id

    def resolve(self, label: CategoryPath) -> CategoryPath:
        """The official spelling of a path or an id.

        Raises:
            ValueError: It is not in the taxonomy. The message names the nearest match.
        """
        if len(label) == 1 and self.is_id(label[0]):
            return self._by_id[label[0]]
        if found := self._by_key.get(path_key(label)):
            return found
        if self._by_id and re.fullmatch(r"\d+|gid://\S+|[a-z]{2}(-\d+)+", format_path(label)):
            raise ValueError(f"{self._name} has no category with the id {label[0]}")
        raise ValueError(
            f"{format_path(label)!r} is not in {self._name}; "
            f"the nearest match is {format_path(self._nearest(label))!r}"
        )

    def _nearest(self, label: CategoryPath) -> CategoryPath:
        # Comparing as many last steps as the label has also finds a path with its top left off.
        tails = {">".join(key[-len(label) :]): node for key, node in reversed(self._by_key.items())}
        return tails[difflib.get_close_matches(">".join(path_key(label)), tails, 1, cutoff=0)[0]]


class TaxonomyFile(CategoryIndex):
    """The categories of a value of --taxonomy. `source` is their file."""

    def __init__(self, name: str | Path) -> None:
        self.source = taxonomy_path(str(name))
        if not self.source.is_file():
            raise UserError(
                f"The taxonomy file {name} does not exist. Give a file, `google` or `shopify`."
            )
        super().__init__(_read_entries(self.source), str(self.source))
        if not self.nodes:
            raise UserError(f"{name} lists no categories. Write one path on each line.")
