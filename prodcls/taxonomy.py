"""The category tree, and arithmetic on probabilities over it.

A *node* is a whole path. A *class* is a node that a product may be in: every leaf, and each inner
node that has products of its own. An *edge* is one step down from a parent: to a child, or to a
stop at an inner class. Members give each edge its probability given its parent.
"""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from prodcls.arrays import NUMPY, Array, ArrayOps

CategoryPath = tuple[str, ...]
ROOT = -1
SEPARATOR = " > "
TINY = 1e-30  # Keeps logarithms and quotients finite in float32.


def format_path(path: Sequence[str]) -> str:
    """Joins the steps of a path, as in `Home > Kitchen`."""
    return SEPARATOR.join(path)


class Taxonomy:
    """An immutable tree, built from the paths that products have.

    Attributes:
        nodes: Every node, by depth and then by name.
        classes: The paths that can be predicted, in alphabetical order.
        edge_nodes: For each edge, the node it leads to. The first `len(nodes)` edges lead to the
            nodes in order, and the rest stop at an inner class.
        edge_parents: For each edge, the node it starts from, or `ROOT`.
        edge_levels: For each edge, the depth of its parent.
        official_ids: A published taxonomy's ids for the nodes, if one was given.

    Example:
        >>> taxonomy = Taxonomy([("Home", "Mugs"), ("Garden",)])
        >>> taxonomy.nodes
        (('Garden',), ('Home',), ('Home', 'Mugs'))
    """

    def __init__(
        self, paths: Iterable[CategoryPath], official_ids: Mapping[CategoryPath, str] | None = None
    ) -> None:
        self.classes = tuple(sorted(set(paths) - {()}))
        prefixes = {path[:depth] for path in self.classes for depth in range(1, len(path) + 1)}
        self.nodes = tuple(sorted(prefixes, key=lambda node: (len(node), node)))
        self.depth = len(self.nodes[-1]) if self.nodes else 0
        self.official_ids = {n: i for n, i in (official_ids or {}).items() if n in prefixes}
        self._node_numbers = {node: number for number, node in enumerate(self.nodes)} | {(): ROOT}
        self._class_numbers = {path: number for number, path in enumerate(self.classes)}

        parents = [node[:-1] for node in self.nodes]
        stops = sorted(set(parents).intersection(self.classes))
        self._stop_edges = {path: len(self.nodes) + i for i, path in enumerate(stops)}
        self.edge_nodes = self._number([*self.nodes, *stops])
        self.edge_parents = self._number(parents + stops)
        self.edge_levels = np.array([len(parent) for parent in parents + stops], dtype=np.int32)

    def _number(self, nodes: Iterable[CategoryPath]) -> np.ndarray:
        return np.array([self._node_numbers[node] for node in nodes], dtype=np.int32)

    @property
    def edge_count(self) -> int:
        """The number of edges, which is the width of a probability file."""
        return len(self.edge_nodes)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A short text that changes whenever the classes do."""
        return hashlib.sha256(json.dumps(self.classes).encode()).hexdigest()[:16]

    def has_node(self, path: CategoryPath) -> bool:
        """Returns whether the path is a class, or an ancestor of one."""
        return bool(path) and path in self._node_numbers

    def class_numbers(self, paths: Iterable[CategoryPath]) -> np.ndarray:
        """Returns each path's place in `classes`."""
        return np.array([self._class_numbers[path] for path in paths], dtype=np.int32)

    def known_class_numbers(self, paths: Iterable[CategoryPath]) -> list[int]:
        """Returns the place of each path that is a class, and leaves the others out."""
        return [self._class_numbers[path] for path in paths if path in self._class_numbers]

    def paths(self, classes: Iterable[int]) -> list[CategoryPath]:
        """Returns the path of each class number."""
        return [self.classes[number] for number in classes]

    @functools.cached_property
    def route_table(self) -> np.ndarray:
        """[classes, depth]: the edge that leads to each class at each level, then -1."""
        table = np.full((len(self.classes), self.depth), -1, dtype=np.int32)
        for row, path in zip(table, self.classes, strict=True):
            row[: len(path)] = self._number(path[: level + 1] for level in range(len(path)))
            if path in self._stop_edges:
                row[len(path)] = self._stop_edges[path]
        return table

    @functools.cached_property
    def routes(self) -> sparse.csr_array:
        """[classes, edges]: 1 where the edge is on the way to the class."""
        classes, levels = np.nonzero(self.route_table >= 0)
        ones = np.ones(len(classes), dtype=np.float32)
        shape = (len(self.classes), self.edge_count)
        return sparse.csr_array((ones, (classes, self.route_table[classes, levels])), shape=shape)

    @functools.cached_property
    def node_classes(self) -> np.ndarray:
        """For each node, its place in `classes`, or -1 if it is none."""
        return np.array([self._class_numbers.get(node, -1) for node in self.nodes], np.int32)

    def class_log_probabilities(self, conditionals: Array, ops: ArrayOps = NUMPY) -> Array:
        """[products, edges] given the parent -> [products, classes], as logarithms."""
        return ops.times_sparse(ops.log(ops.maximum(conditionals, TINY)), self.routes.T)

    def edge_masses(self, class_probabilities: Array, ops: ArrayOps = NUMPY) -> Array:
        """[products, classes] -> [products, edges]: the probability of passing that way."""
        return ops.times_sparse(class_probabilities, self.routes)

    def conditionals(self, class_probabilities: Array, ops: ArrayOps = NUMPY) -> Array:
        """[products, classes] -> [products, edges] given the parent."""
        masses = self.edge_masses(ops.maximum(class_probabilities, TINY), ops)
        parents = ops.take(masses, np.maximum(self.edge_parents, 0))
        return masses / ops.where(self.edge_parents == ROOT, 1.0, parents)

    def to_json(self) -> dict[str, Any]:
        """Returns what `from_json` needs."""
        return {"classes": self.classes, "official_ids": list(self.official_ids.items())}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Taxonomy":
        """Rebuilds a stored taxonomy."""
        official_ids = {tuple(node): official for node, official in content["official_ids"]}
        return cls(map(tuple, content["classes"]), official_ids)
