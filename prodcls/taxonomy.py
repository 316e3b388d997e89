"""The category tree, and arithmetic on probabilities over it.

A *node* is a whole path. An *end* is a node at which a product's path may end: every leaf, and
each inner node that has products of its own. A *choice* is one step down from a parent: to a
child, or to stop at an inner end. Members give each choice its probability given its parent.
"""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

CategoryPath = tuple[str, ...]
ROOT = -1
SEPARATOR = " > "
TINY = 1e-30  # Keeps logarithms and quotients finite in float32.


def format_path(path: Sequence[str]) -> str:
    return SEPARATOR.join(path)


class Taxonomy:
    """An immutable tree, learned from the paths that products have.

    Attributes:
        nodes: Every node, by depth and then by name.
        ends: The paths that can be predicted, in alphabetical order.
        edge_nodes: For each choice, the node it leads to. The first `len(nodes)` choices lead
            to the nodes in order, and the rest stop at an inner end.
        edge_parents: For each choice, the node it starts from, or `ROOT`.
        edge_levels: For each choice, the depth of its parent.
        official_ids: A published taxonomy's ids for the nodes, if one was given.
    """

    def __init__(
        self, paths: Iterable[CategoryPath], official_ids: Mapping[CategoryPath, str] | None = None
    ) -> None:
        self.classes = tuple(sorted(set(paths) - {()}))
        prefixes = {end[:depth] for end in self.classes for depth in range(1, len(end) + 1)}
        self.nodes = tuple(sorted(prefixes, key=lambda node: (len(node), node)))
        self.depth = len(self.nodes[-1]) if self.nodes else 0
        self.official_ids = {n: i for n, i in (official_ids or {}).items() if n in prefixes}
        self._node_numbers = {node: number for number, node in enumerate(self.nodes)} | {(): ROOT}
        self._class_numbers = {end: number for number, end in enumerate(self.classes)}

        parents = [node[:-1] for node in self.nodes]
        stops = sorted(set(parents).intersection(self.classes))
        self._stop_edges = {end: len(self.nodes) + i for i, end in enumerate(stops)}
        self.edge_nodes = self._number([*self.nodes, *stops])
        self.edge_parents = self._number(parents + stops)
        self.edge_levels = np.array([len(parent) for parent in parents + stops], dtype=np.int32)

    def _number(self, nodes: Iterable[CategoryPath]) -> np.ndarray:
        return np.array([self._node_numbers[node] for node in nodes], dtype=np.int32)

    @property
    def edge_count(self) -> int:
        return len(self.edge_nodes)

    @functools.cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.classes).encode()).hexdigest()[:16]

    def class_numbers(self, paths: Iterable[CategoryPath]) -> np.ndarray:
        return np.array([self._class_numbers[path] for path in paths], dtype=np.int32)

    @functools.cached_property
    def route_table(self) -> np.ndarray:
        """[classes, depth]: the choice that leads to each end at each level, then -1."""
        table = np.full((len(self.classes), self.depth), -1, dtype=np.int32)
        for row, end in zip(table, self.classes, strict=True):
            row[: len(end)] = self._number(end[: level + 1] for level in range(len(end)))
            if end in self._stop_edges:
                row[len(end)] = self._stop_edges[end]
        return table

    @functools.cached_property
    def routes(self) -> sparse.csr_array:
        """[classes, edges]: 1 where the choice is on the way to the end."""
        classes, levels = np.nonzero(self.route_table >= 0)
        ones = np.ones(len(classes), dtype=np.float32)
        shape = (len(self.classes), self.edge_count)
        return sparse.csr_array((ones, (classes, self.route_table[classes, levels])), shape=shape)

    def class_log_probabilities(self, conditionals: np.ndarray) -> np.ndarray:
        """[products, edges] given the parent -> [products, classes], as logarithms."""
        return np.log(np.maximum(conditionals, TINY)) @ self.routes.T

    def edge_masses(self, class_probabilities: np.ndarray) -> np.ndarray:
        """[products, classes] -> [products, edges]: the probability of passing that way."""
        return class_probabilities @ self.routes

    def conditionals(self, class_probabilities: np.ndarray) -> np.ndarray:
        """[products, classes] -> [products, edges] given the parent."""
        masses = self.edge_masses(np.maximum(class_probabilities, TINY))
        return masses / np.where(self.edge_parents == ROOT, 1, masses[:, self.edge_parents])

    def to_json(self) -> dict[str, Any]:
        return {"ends": self.classes, "official_ids": list(self.official_ids.items())}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Taxonomy":
        official_ids = {tuple(node): official for node, official in content["official_ids"]}
        return cls(map(tuple, content["ends"]), official_ids)
