"""`learn`: takes answers into a finished model."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from prodcls.config import ReadOptions
from prodcls.data import limits
from prodcls.data.categories import path_key, read_cell
from prodcls.data.columns import header_score
from prodcls.data.formats import open_table
from prodcls.data.headings import column_key
from prodcls.data.table import Table
from prodcls.data.taxonomy_file import CategoryIndex
from prodcls.data.text import cell_text, unescape_formula
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.runs.answers import Answer, change_answers
from prodcls.taxonomy import SEPARATOR, CategoryPath, Taxonomy, format_path
from prodcls.workflows.filling import open_products

_CANDIDATE_NUMBER = re.compile(r"#?(\d)([.,]0)?")


class CategoryFinder:
    """Finds the category that an answer names, among those of a model.

    Args:
        allows_new: An unknown path adds a category. Otherwise it is taken for a misspelling.
    """

    def __init__(self, taxonomy: Taxonomy, allows_new: bool = False) -> None:
        entries = ((taxonomy.official_ids.get(node, ""), node) for node in taxonomy.nodes)
        self._index = CategoryIndex(entries, "the model's categories")
        self._allows_new = allows_new
        self._by_text = {format_path(node): node for node in taxonomy.nodes}
        self._by_last_step: dict[CategoryPath, list[CategoryPath]] = {}
        for node in taxonomy.nodes:
            self._by_last_step.setdefault(path_key(node[-1:]), []).append(node)
        self._added: dict[CategoryPath, CategoryPath] = {}

    def from_text(self, text: str) -> CategoryPath:
        """Takes a path in any notation, an id, or a last step that only one category has."""
        if text in self._by_text:  # A name may contain a separator.
            return self._by_text[text]
        path = (text,) if self._index.is_id(text) else read_cell(text).path
        is_known = path in self._index or self._index.is_id(text)
        named = [] if is_known or self._allows_new else self._by_last_step.get(path_key(path), [])
        if len(named) > 1:
            first, second = map(format_path, named[:2])
            raise ValueError(f"{text!r} could be {first!r} or {second!r}. Write the whole path")
        return named[0] if named else self.from_path(path)

    def from_path(self, path: CategoryPath) -> CategoryPath:
        """Returns the model's spelling of a path.

        Raises:
            ValueError: It is unknown. The message names the nearest category.
        """
        if not 0 < len(path) <= limits.MAX_DEPTH:
            raise ValueError(f"a category has from 1 to {limits.MAX_DEPTH} levels")
        if path[0] == "gid:":  # Shopify's id, cut at its slashes.
            path = path[-1:]
        if path in self._index or self._index.is_id(format_path(path)) or not self._allows_new:
            return self._index.resolve(path)
        parent = self.from_path(path[:-1]) if len(path) > 1 else ()
        return self._added.setdefault(path_key(path), (*parent, path[-1]))


class Lesson(NamedTuple):
    """What `learn` did: how many answers it took, and holds now, and the categories they add."""

    taken: int
    total: int
    new_categories: list[CategoryPath]


def learn(predictor: Predictor, answers: Sequence[Answer]) -> Lesson:
    """Stores the answers in the model's folder, with what is learned from them."""
    known = set(predictor.taxonomy.nodes)
    change_answers(predictor.folder, lambda old: [*old, *answers])
    predictor.refresh()
    predictor.store_learned()
    new = sorted({answer.path for answer in answers} - known)
    return Lesson(len(answers), len(predictor.answers), new)


def read_answer_file(
    predictor: Predictor, source: Path, options: ReadOptions, allows_new: bool
) -> list[Answer]:
    """Reads a review file or an audit with `answer` filled in, or a labelled catalogue."""
    finder = CategoryFinder(predictor.taxonomy, allows_new)

    def score(cells: Sequence[str]) -> int:
        return header_score(cells, options, predictor.manifest.columns)

    table = open_table(source, options.encoding, score, options.column_names)
    keys = set(map(column_key, table.columns))
    if "answer" in keys:
        answers = list(_written_answers(source, table, finder))
    elif keys & {"suggestion", "candidate1"}:
        raise UserError(f"{source} has no column `answer`. Add one, and write the answers in it.")
    else:
        reader = open_products(predictor, source, options)
        answers = []
        for product in (product for product in reader if product.path):
            place = f"{source}, {table.unit} {product.place}"
            answers.append(Answer.about(product, _found(finder.from_path, product.path, place)))
    if not answers:
        wanted = "its column `answer` is empty" if "answer" in keys else "no product has a category"
        raise UserError(f"{source} has no answers: {wanted}.")
    return answers


class _Row(NamedTuple):
    id: str
    name: str
    description: str
    extra: str


def _written_answers(source: Path, table: Table, finder: CategoryFinder) -> Iterator[Answer]:
    unescaped = unescape_formula if table.format == "csv" else str
    for number, record in table.records:
        cells = {column_key(k): unescaped(cell_text(v)).strip() for k, v in record.items()}
        if not (text := cells.get("answer")):
            continue
        place = f"{source}, {table.unit} {number}"
        row = _Row(*(cells.get(field, "") for field in _Row._fields))
        if not (row.name or row.description):
            raise UserError(f"{place}: the product has no text. Keep the columns that it had.")
        cells.setdefault("candidate1", cells.get("suggestion", ""))
        if match := _CANDIDATE_NUMBER.fullmatch(text):
            text = cells.get(f"candidate{match[1]}") or text
        path = _found(finder.from_text, text, place)
        is_audit = "suggestion" in cells
        label = tuple(cells.get("category", "").split(SEPARATOR)) if is_audit else ()
        yield Answer.about(row, path, label)


def _found(find: Callable[[Any], CategoryPath], answer: object, place: str) -> CategoryPath:
    try:
        return find(answer)
    except ValueError as error:
        cure = "Mend it, or pass --new_categories to add it"
        raise UserError(f"{place}: {error}. {cure}. Nothing was learned.") from None
