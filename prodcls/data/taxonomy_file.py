"""A published taxonomy: Google's file, Shopify's, or a plain list of paths."""

import difflib
import re
from pathlib import Path

from prodcls.data.categories import path_key, read_cell
from prodcls.data.formats import readable, streams
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

_GOOGLE_LINE = re.compile(r"(\d+) - (.+)")
_SHOPIFY_LINE = re.compile(r"(gid://\S+)\s+: (.+)")


class TaxonomyFile:
    """The categories that labels may name, and their official ids."""

    def __init__(self, path: Path) -> None:
        path = path.expanduser()  # A shell leaves the ~ in --taxonomy=~/file alone.
        self.source = path
        if not path.is_file():
            raise UserError(f"The taxonomy file {path} does not exist.")
        with readable(path, ""):
            lines = [x.strip() for x in streams.read_lines(path, streams.detect_encoding(path))]
        lines = [line for line in lines if line and not line.startswith("#")]
        if not lines:
            raise UserError(f"{path} lists no categories. Write one path on each line.")
        # Every line must have an id, or "2 - 4 years" in a plain list would lose its "2".
        form = next((f for f in (_GOOGLE_LINE, _SHOPIFY_LINE) if all(map(f.match, lines))), None)

        self.official_ids: dict[CategoryPath, str] = {}
        self._by_key: dict[CategoryPath, CategoryPath] = {}
        self._by_id: dict[str, CategoryPath] = {}
        for line in lines:
            match = form and form.match(line)
            node = read_cell(match[2] if match else line).path
            for depth in range(1, len(node) + 1):
                self._by_key.setdefault(path_key(node[:depth]), node[:depth])
            if match:
                self.official_ids[node] = match[1]
                self._by_id[match[1]] = self._by_id[match[1].rpartition("/")[2]] = node

    def __contains__(self, path: CategoryPath) -> bool:
        return path_key(path) in self._by_key

    def is_id(self, text: str) -> bool:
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
        if self._by_id and re.fullmatch(r"\d+|gid://\S+", format_path(label)):
            raise ValueError(f"{self.source} has no category with the id {label[0]}")
        raise ValueError(
            f"{format_path(label)!r} is not in {self.source}; "
            f"the nearest match is {format_path(self._nearest(label))!r}"
        )

    def _nearest(self, label: CategoryPath) -> CategoryPath:
        # Comparing as many last steps as the label has also finds a path with its top left off.
        tails = {">".join(key[-len(label) :]): node for key, node in reversed(self._by_key.items())}
        return tails[difflib.get_close_matches(">".join(path_key(label)), tails, 1, cutoff=0)[0]]
