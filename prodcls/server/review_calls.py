"""What the review page can ask of a `Review`. Arguments and results are JSON."""

import base64
import contextlib
import copy
import functools
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prodcls.data.cells import clean_path
from prodcls.errors import UserError
from prodcls.evaluation.duplicates import find_duplicates
from prodcls.inference.explanation import Explainer
from prodcls.taxonomy import CategoryPath, format_path
from prodcls.workflows.auditing import audit_products, without_answered
from prodcls.workflows.learning import CategoryFinder
from prodcls.workflows.reviewing import Review

Json = dict[str, Any]
_CANDIDATES = 5
_GROUP_SIZE = 30
_PAGE_SIZE = 50
_MOST_SUSPECTS = 200
_LEAST_SUSPICION = 0.1
_SHOWN_CHARACTERS = 1500
_LONGEST_PATH = 1000
_STATUSES = ("", "open", "sure", "answered", "labelled")
_IMPORTABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".xml", ".yml")


class ReviewCalls:
    """Each method in `NAMES` is one call. Any thread may make them."""

    NAMES = (
        *("categories", "question", "reasons", "answer", "undo"),
        *("products", "suspects", "duplicates", "save"),
    )

    def __init__(self, review: Review) -> None:
        self._review = review
        self._predictor = review.predictor
        self._explainer = Explainer(review.predictor)
        self._lock = threading.Lock()
        self._audit_lock = threading.Lock()
        self._reasons_lock = threading.Lock()
        self._predictor.members.load()

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        """Holds the lock, with the answers of other processes taken in."""
        with self._lock:
            self._predictor.refresh()
            yield

    def _rows(self, value: Any) -> list[int]:
        count = len(self._review.products)
        if not isinstance(value, list) or not all(type(n) is int and 0 <= n < count for n in value):
            raise UserError("The request names a product that does not exist.")
        return list(dict.fromkeys(value))

    def _product(self, row: int) -> Json:
        product = self._review.products.iloc[row]
        fields = ("id", "name", "description", "extra")
        return {"row": int(row), **{field: product[field][:_SHOWN_CHARACTERS] for field in fields}}

    def categories(self) -> Json:
        """Returns every node, and what else the page needs once."""
        with self._current():
            return {
                "nodes": sorted(self._predictor.taxonomy.nodes),
                "file": self._review.source.name,
                "is_general": self._predictor.assurance.is_general,
            }

    def question(self, skipped: Any = None, row: Any = None) -> Json:
        """Returns the progress, and the next question or else that about `row`."""
        review = self._review
        with self._current():
            standing = review.queue.standing(1, review.scored_rows(self._rows(skipped or [])))
            total = len(review.products)
            settled = total - len(review.unlabelled) + standing.settled
            found: Json = {"total": total, "settled": settled, "remaining": standing.remaining}
            wanted = review.scored_rows(self._rows([] if row is None else [row]))
            if not (places := [*wanted, *standing.questions][:1]):
                return found
            prediction = review.scored.predict(np.array(places)).most_likely()
            classes = prediction.candidates(_CANDIDATES)[0]
            confidences = prediction.probabilities[0, classes] * prediction.trust[0]
            pairs = zip(prediction.taxonomy.paths(classes), confidences.tolist(), strict=True)
            like = review.unlabelled[review.queue.like(places[0], _GROUP_SIZE)]
            names = review.products["name"].iloc[like].str[:_SHOWN_CHARACTERS]
            return found | {
                "product": self._product(review.unlabelled[places[0]]),
                "candidates": [{"path": path, "confidence": chance} for path, chance in pairs],
                "like": [{"row": int(row), "name": name} for row, name in names.items()],
            }

    def reasons(self, row: Any, paths: Any) -> Json:
        """Explains candidates. It takes longer than a question, and so holds up no answer."""
        if not isinstance(paths, list) or len(paths) > _CANDIDATES:
            raise UserError(f"The request needs a list of up to {_CANDIDATES} categories.")
        product = self._review.products.iloc[self._rows([row])]
        wanted = list(map(_path, paths))
        with self._reasons_lock:
            with self._current():
                _ = self._predictor.learned
                predictor = copy.copy(self._predictor)
            if len(predictor.taxonomy.known_class_numbers(wanted)) < len(wanted):
                raise UserError("The request names a category that does not exist.")
            (reasons,) = self._explainer.explain(product, [wanted], predictor)
        return {"reasons": [own._asdict() for own in reasons]}

    def answer(self, rows: Any, path: Any, is_new: Any = False) -> Json:
        """Puts products into a category, and returns once that is on disk."""
        if not (checked := self._rows(rows)):
            raise UserError("The request names no product.")
        category = _path(path)
        with self._current():
            labels = set(self._review.products["path"].iloc[checked])
            is_known = self._predictor.taxonomy.has_node(category)
            if not (is_known or category in labels):
                try:
                    finder = CategoryFinder(self._predictor.taxonomy, is_new is True)
                    category = finder.from_path(clean_path(category))
                except ValueError as error:
                    raise UserError(f"{error}.") from None
            return {"undo": self._review.answer(checked, category), "path": category}

    def undo(self, key: Any) -> Json:
        """Takes an answer back."""
        with self._current():
            self._review.undo(str(key))
        return {}

    def _table(self) -> pd.DataFrame:
        """Every product's category, confidence and status, as they stand."""
        review = self._review
        predictor = self._predictor
        paths = review.products["path"].to_numpy(copy=True)
        classes = predictor.answered_classes(review.products)
        status = np.where(classes >= 0, "answered", "labelled")
        confidence = np.ones(len(paths))
        if len(rows := review.unlabelled):
            classes[rows], confidence[rows] = review.scored.choices(np.arange(len(rows)))
            is_sure = confidence[rows] >= (
                2 if review.rule.threshold is None else review.rule.threshold
            )
            unanswered = np.where(is_sure, "sure", "open")
            status[rows] = np.where(status[rows] == "answered", "answered", unanswered)
        known = pd.Series(predictor.taxonomy.classes).to_numpy()
        paths[classes >= 0] = known[classes[classes >= 0]]
        columns = {"path": paths, "confidence": confidence, "status": status}
        return review.products[["id", "name"]].assign(**columns)

    def products(
        self, search: Any = "", path: Any = None, status: Any = "", below: Any = 1, page: Any = 0
    ) -> Json:
        """Returns one page of the products that pass the filters, the least sure first."""
        is_valid = isinstance(search, str) and status in _STATUSES and type(below) in (int, float)
        if not is_valid or type(page) is not int or page < 0:
            raise UserError("The request's filters are malformed.")
        with self._current():
            table = self._table()
        if path:
            top = _path(path)
            table = table[table["path"].map(lambda own: own[: len(top)] == top)]
        if search:
            texts = (table["id"] + " " + table["name"]).str.casefold()
            table = table[texts.str.contains(search.casefold(), regex=False)]
        if status:
            table = table[table["status"] == status]
        if below < 1:
            table = table[table["confidence"] < below]
        page = min(page, max(0, len(table) - 1) // _PAGE_SIZE)
        shown = table.sort_values("confidence", kind="stable")[page * _PAGE_SIZE :][:_PAGE_SIZE]
        rows = shown.reset_index(names="row").to_dict("records")
        return {"count": len(table), "page": page, "page_size": _PAGE_SIZE, "rows": rows}

    @functools.cached_property
    def _audit(self) -> tuple[pd.DataFrame, str]:
        """The suspects among the file's own labels, each with its `row`; or why there are none."""
        products = self._review.products
        labelled = products[products["path"].astype(bool)]
        try:
            suspects = audit_products(labelled.reset_index(drop=True))
        except UserError:
            return pd.DataFrame(), "This file has too few labels to check them against each other."
        paths = {format_path(path): path for path in set(labelled["path"])}
        rows = pd.Index(products["id"]).get_indexer(suspects["id"])
        named = {column: suspects[column].map(paths.get) for column in ("category", "suggestion")}
        return suspects.assign(row=rows, **named), ""

    def _open_suspects(self) -> tuple[pd.DataFrame, str]:
        with self._audit_lock:
            suspects, note = self._audit
        with self._current():
            return suspects if note else without_answered(suspects, self._predictor.answers), note

    def suspects(self) -> Json:
        """Returns the labels that are probably wrong, and have been neither kept nor changed."""
        suspects, note = self._open_suspects()
        suspects = suspects.reindex(columns=["row", "name", "category", "suggestion", "suspicion"])
        suspects = suspects[suspects["suspicion"] >= _LEAST_SUSPICION]
        rows = suspects[:_MOST_SUSPECTS].to_dict("records")
        return {"count": len(suspects), "rows": rows, "note": note}

    def duplicates(self) -> Json:
        """Returns pairs of categories that may be one, with the products of the smaller."""
        suspects, note = self._open_suspects()
        with self._current():
            table = self._table()
        given = table[table["status"].isin(["labelled", "answered"])]
        sizes = Counter(given["path"])
        rows = given.groupby("path").groups
        confused = [] if note else zip(suspects["category"], suspects["suggestion"], strict=True)
        pairs = [
            pair._asdict() | {"rows": rows[pair.smaller].tolist(), "size": sizes[pair.larger]}
            for pair in find_duplicates(sizes, confused)[:_MOST_SUSPECTS]
        ]
        return {"pairs": pairs}

    def save(self, threshold: Any = None) -> Json:
        """Returns the file to import, with what is in it."""
        if threshold is not None and not (type(threshold) in (int, float) and 0 <= threshold <= 1):
            raise UserError("The least confidence goes from 0 to 1.")
        source = Path(self._review.source.name.removesuffix(".gz"))
        suffix = source.suffix if source.suffix.lower() in _IMPORTABLE_SUFFIXES else ".csv"
        with self._current(), tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch) / f"{source.stem}_import{suffix}"
            outcome = self._review.fill(output, threshold)
            content = base64.b64encode(output.read_bytes()).decode()
        found = vars(outcome) | {"offers": [offer._asdict() for offer in outcome.offers]}
        return found | {"name": output.name, "content": content}


def _path(value: Any) -> CategoryPath:
    is_path = isinstance(value, list) and value and all(isinstance(step, str) for step in value)
    if not is_path or len(format_path(value)) > _LONGEST_PATH:
        raise UserError(f"A category is a list of steps, of up to {_LONGEST_PATH:,} characters.")
    return tuple(value)
