"""`review`: one catalogue under one model, with answers that are given and taken back."""

import logging
import secrets
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.catalogue import product_frame
from prodcls.data.writing.tables import CsvStyle, write_table
from prodcls.ensemble.decoding import Prediction
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.inference.scored_products import ScoredProducts
from prodcls.progress import progress_bar
from prodcls.runs.answers import Answer, change_answers
from prodcls.taxonomy import CategoryPath
from prodcls.workflows.filling import FillOutcome, FillRule, fill_file, open_products
from prodcls.workflows.outputs import Output
from prodcls.workflows.prediction import check_read_options, question_table
from prodcls.workflows.question_queue import QuestionQueue

_log = logging.getLogger(__name__)
MOST_PRODUCTS = 250_000
MOST_QUESTIONS = 5000
_EXAMPLES_OF_A_GROUP = 5


class Review:
    """Reads the catalogue, and runs the members once on its unlabelled products.

    Args:
        threshold: The least confidence to fill in; None takes the model's own.

    Attributes:
        products: All of the catalogue's. A *row* is a place in this frame.
        unlabelled: The rows that have no label, in the order of `scored` and `queue`.
    """

    def __init__(
        self, predictor: Predictor, source: Path, options: ReadOptions, threshold: float | None
    ) -> None:
        check_read_options(predictor, options)
        self.predictor = predictor
        self.source = source
        self.rule = FillRule.of(predictor, threshold)
        self._options = options
        self._threshold = threshold
        self.reader = open_products(predictor, source, options)
        self._read_at = source.stat().st_mtime_ns
        self.products = product_frame(self.reader.between(0, MOST_PRODUCTS + 1))
        if len(self.products) > MOST_PRODUCTS:
            raise UserError(
                f"{source} has more than {MOST_PRODUCTS:,} products. Review it in parts."
            )
        _log.info("Read %s", self.reader.describe())
        self.unlabelled = np.flatnonzero(~self.products["path"].astype(bool))
        with progress_bar("predict", "products", len(self.unlabelled)) as advance:
            self.scored = ScoredProducts(predictor, self.products.iloc[self.unlabelled], advance)
        self.queue = QuestionQueue(predictor, self.scored, self.rule.threshold)
        self._changes: dict[str, list[tuple[Answer | None, Answer]]] = {}

    def scored_rows(self, rows: Sequence[int]) -> np.ndarray:
        """Returns the place in `scored` of each of these rows that is unlabelled."""
        return np.flatnonzero(np.isin(self.unlabelled, rows))

    def write_questions(self, output: Output, count: int) -> int:
        """Writes the best questions as a review file, and returns how many there are."""
        rows = np.array(self.queue.standing(count).questions, int)
        size = self.predictor.chunk_size
        nothing = Prediction.of_nothing(self.predictor.taxonomy)
        tables = (
            question_table(
                self.scored.products.iloc[part], self.scored.predict(part) if len(part) else nothing
            )
            for part in np.split(rows, range(size, len(rows), size))
        )
        with output.writing() as temporary:
            write_table(temporary, tables, style=CsvStyle.like(self.reader.table))
        return len(rows)

    def answer(self, rows: Sequence[int], path: CategoryPath) -> str:
        """Puts products into a category. Once that is on disk, returns a key for `undo`."""
        step = -(-len(rows) // _EXAMPLES_OF_A_GROUP)
        answers = [
            Answer.about(product, path, product.path)._replace(is_example=number % step == 0)
            for number, product in enumerate(self.products.iloc[list(rows)].itertuples())
        ]
        if len(examples := self.scored_rows(rows[::step])):
            self.scored.share_with_learner(examples)
        key = secrets.token_hex(8)

        def add(old: list[Answer]) -> list[Answer]:
            earlier = {answer.key: answer for answer in old}
            self._changes[key] = [(earlier.get(answer.key), answer) for answer in answers]
            return [*old, *answers]

        change_answers(self.predictor.folder, add)
        self.predictor.refresh()
        return key

    def undo(self, key: str) -> None:
        """Takes an `answer` back, but for the products that have been answered again since."""
        earlier = {new: old for old, new in self._changes.get(key, [])}
        change_answers(
            self.predictor.folder, lambda now: filter(None, (earlier.get(a, a) for a in now))
        )
        self._changes.pop(key, None)
        self.predictor.refresh()

    def fill(self, output: Path, threshold: float | None = None) -> FillOutcome:
        """Writes what `predict --fill` would, without running the members again."""
        if not self.source.exists() or self.source.stat().st_mtime_ns != self._read_at:
            raise UserError(
                f"{self.source} has changed since the review began. Your answers are kept: "
                "start `prodcls review` again."
            )
        places = pd.Index(self.scored.products["place"])

        def predict(products: pd.DataFrame) -> Prediction:
            # A labelled product is here for its answer, which overrides any row's scores.
            return self.scored.predict(
                np.maximum(places.get_indexer(products["place"]), 0), products
            )

        return fill_file(
            self.predictor,
            self.source,
            Output(output, "a filled file"),
            Output(output.with_name("left_for_review.jsonl"), "a review file"),
            self._options,
            self._threshold if threshold is None else threshold,
            predict=predict if len(places) else None,
        )
