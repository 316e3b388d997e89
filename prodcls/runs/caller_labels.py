"""A model's labels as its Python caller gave them, which may be numbers or spelled otherwise."""

from collections.abc import Mapping
from typing import Any

from prodcls.runs import versioned
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import CategoryPath, Taxonomy, format_path


class CallerLabels:
    """Reads and writes a folder's `classes.json`. Without it, each label is its path.

    Args:
        trained: The categories that the model was trained on, before any answer.
    """

    def __init__(self, folder: RunDir, trained: Taxonomy) -> None:
        self._path = folder.classes
        self._trained = list(map(format_path, trained.classes))

    def start(self, labels: Mapping[CategoryPath, Any], feature_names: list[str] | None) -> None:
        """Stores the labels of training, and the names of its columns."""
        by_path = {format_path(path): label for path, label in labels.items()}
        ordered = [by_path.get(path, path) for path in self._trained]
        versioned.write_json(self._path, {"labels": ordered, "feature_names": feature_names})

    def add(self, labels: Mapping[str, Any]) -> None:
        """Stores the labels of answers, by formatted path. A category keeps its first."""
        stored = self._read()
        versioned.write_json(self._path, stored | {"added": {**labels, **stored.get("added", {})}})

    def of(self, taxonomy: Taxonomy) -> tuple[list[Any], list[str] | None]:
        """Returns the label of each class, and the names of the columns."""
        stored = self._read()
        with versioned.reading(self._path):
            trained = dict(zip(self._trained, stored["labels"], strict=True))
            by_path = stored.get("added", {}) | trained
            labels = [by_path.get(path, path) for path in map(format_path, taxonomy.classes)]
            return labels, stored["feature_names"]

    def _read(self) -> dict[str, Any]:
        if self._path.exists():
            return versioned.read_json(self._path)
        return {"labels": self._trained, "feature_names": None}
