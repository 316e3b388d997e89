"""The answers that a user has given, one line of JSON each, in the model's folder."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.runs import atomic, versioned
from prodcls.runs.layout import RunDir
from prodcls.runs.migrations import FORMAT_VERSION, migrate
from prodcls.taxonomy import CategoryPath

KEPT_CHARACTERS = 1000


class Answer(NamedTuple):
    """A product's category, as the user gave it.

    Attributes:
        replaces: The label that the product had in the shop then, if it had one.
        is_example: Other products learn from it. Of a group that was answered at once, a few do.
    """

    id: str
    name: str
    description: str
    extra: str
    path: CategoryPath
    replaces: CategoryPath = ()
    is_example: bool = True

    @classmethod
    def about(cls, product: Any, path: CategoryPath, replaces: CategoryPath = ()) -> "Answer":
        """Returns the answer for a row that has an `id` and the three texts."""
        texts = (getattr(product, column)[:KEPT_CHARACTERS] for column in TEXT_COLUMNS)
        name, description, extra = texts
        return cls(product.id, name, description, extra, path, replaces)

    @property
    def key(self) -> tuple[str, str]:
        """Tells its product. The name is part of it, since another file may use the same ids."""
        return self.id, self.name if self.id else self.text

    @property
    def text(self) -> str:
        """Tells its product where there are no ids."""
        return "\n".join((self.name, self.description, self.extra))


def read_answers(folder: RunDir) -> list[Answer]:
    """Returns the folder's answers, the oldest first."""
    if not folder.answers.exists():
        return []
    with versioned.reading(folder.answers):
        lines = filter(bytes.strip, folder.answers.read_bytes().splitlines())
        first, *rows = map(json.loads, lines)
        answers = (Answer(**row) for row in migrate(folder.answers, rows, first["format_version"]))
        return [a._replace(path=tuple(a.path), replaces=tuple(a.replaces)) for a in answers]


def change_answers(
    folder: RunDir, change: Callable[[list[Answer]], Iterable[Answer]]
) -> list[Answer]:
    """Stores and returns what `change` makes of the answers. A product's last answer stands."""
    with folder.answers_locked():
        latest: dict[tuple[str, str], Answer] = {}
        for answer in change(read_answers(folder)):
            latest.pop(answer.key, None)
            latest[answer.key] = answer
        rows = [{"format_version": FORMAT_VERSION}, *(a._asdict() for a in latest.values())]
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        atomic.write_bytes(folder.answers, "".join(lines).encode())
    return list(latest.values())


def answers_stamp(folder: RunDir) -> tuple[int, ...]:
    """Returns numbers that change whenever the answers do."""
    if not folder.answers.exists():
        return ()
    status = folder.answers.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


class AnswerIndex:
    """Finds a product's answer by its id and name or, failing that, by its whole text."""

    def __init__(self, answers: Sequence[Answer]) -> None:
        self._by_key = {answer.key: number for number, answer in enumerate(answers)}
        self._by_text = {answer.text: number for number, answer in enumerate(answers)}
        self._names = {answer.name for answer in answers}

    def find(self, products: pd.DataFrame) -> np.ndarray:
        """Returns the number of each product's answer, or -1."""
        found = np.full(len(products), -1)
        names = products["name"]
        rows = [n for n, name in enumerate(names.tolist()) if name[:KEPT_CHARACTERS] in self._names]
        candidates = products.iloc[rows].reindex(columns=["id", *TEXT_COLUMNS], fill_value="")
        for row, product in zip(rows, candidates.itertuples(), strict=True):
            own = Answer.about(product, ())
            found[row] = self._by_key.get(own.key, self._by_text.get(own.text, -1))
        return found
