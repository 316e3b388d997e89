"""`predict --fill`: fills in a catalogue's empty categories, and lists the unsure products."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.product import Product
from prodcls.data.reader import ProductReader
from prodcls.data.usual_names import GOOGLE_CATEGORY, TAXONOMY_CATEGORY
from prodcls.data.writing.fill import FilledFile, check_fillable
from prodcls.data.writing.tables import CsvStyle, check_table_name, write_table
from prodcls.ensemble.decoding import Prediction
from prodcls.evaluation.confidence import Offer, offers
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar
from prodcls.runs.answers import KEPT_CHARACTERS
from prodcls.workflows.outputs import Output
from prodcls.workflows.prediction import (
    Predict,
    check_read_options,
    predict_in_chunks,
    question_table,
)

_log = logging.getLogger(__name__)
_IN_SEVERAL = "a correction would drop the other categories that the product is in"
_NO_ID = "the importer could not find a product that has no id"


class FillRule(NamedTuple):
    """From which confidence a whole path is filled in, and from which an ancestor, if ever."""

    threshold: float | None
    ancestor_threshold: float | None

    @classmethod
    def of(cls, predictor: Predictor, threshold: float | None) -> "FillRule":
        """Returns the model's own rule, or that for the user's threshold."""
        if threshold is None:
            own = (predictor.assurance.threshold, predictor.assurance.ancestor_threshold)
            # A path that is sure enough as an ancestor is its own deepest sure node.
            return cls(min(filter(None, own), default=None), own[1])
        tree = predictor.manifest.whole_tree
        return cls(threshold, threshold if tree and tree.is_published else None)

    def is_settled(self, prediction: Prediction) -> np.ndarray:
        """Returns whether each whole path is filled in. The user's own answers always are."""
        is_sure = prediction.confidence >= (np.inf if self.threshold is None else self.threshold)
        return is_sure if prediction.is_answered is None else is_sure | prediction.is_answered

    def classes(self, prediction: Prediction) -> np.ndarray:
        """Returns the class to fill in for each product, or -1."""
        threshold = self.ancestor_threshold
        others = -1 if threshold is None else prediction.sure_ancestors(threshold)
        return np.where(self.is_settled(prediction), prediction.classes, others)


@dataclasses.dataclass(frozen=True)
class FillOutcome:
    """What `fill_file` did.

    Attributes:
        threshold: The least confidence at which a category was filled in; None if the labels
            vouch for none, and none was given.
        offers: In that case, what a few thresholds would fill.
        kept: How many products had a category already.
        filled: How many got one.
        broader: Of those, how many got only an ancestor of their likeliest category.
        corrected: How many had a category that an answer replaced.
        to_review: How many are in the review file.
        unwritten: Of those, the ones that were sure but could not be written, by the reason.
        is_whole: The output is the whole table, and not only the changed products.
        advice: How to import the output, if its platform is known.
    """

    threshold: float | None
    offers: list[Offer]
    kept: int
    filled: int
    broader: int
    corrected: int
    to_review: int
    unwritten: Counter[str]
    is_whole: bool
    advice: str


def fill_file(
    predictor: Predictor,
    source: Path,
    output: Output,
    review: Output,
    options: ReadOptions,
    threshold: float | None,
    whole_file: bool = False,
    predict: Predict | None = None,
) -> FillOutcome:
    """Writes the sure predictions for unlabelled products to `output`, and the rest to `review`.

    Args:
        threshold: The least confidence to fill in; None takes the model's own.
        whole_file: Write every row and column, and not only what the shop's importer needs.
        predict: Stands in for the predictor's own, where the members have already been run.
    """
    check_read_options(predictor, options)
    check_table_name(review.path)
    rule = FillRule.of(predictor, threshold)
    corrections = {
        (*a.key, a.replaces) for a in predictor.answers if a.replaces not in ((), a.path)
    }

    def is_wanted(product: Product) -> bool:
        key = (product.id, product.name[:KEPT_CHARACTERS], product.path)
        return not product.path or key in corrections

    survey = open_products(predictor, source, options)
    check_fillable(survey, output.path, whole_file)
    # Reading it all first finds a broken row now, and not after hours of predicting.
    to_predict = sum(map(is_wanted, survey))
    _log.info("Read %s", survey.describe())
    taxonomy = predictor.taxonomy
    filled = FilledFile(survey, output.path, taxonomy.classes, taxonomy.official_ids, whole_file)
    unwritten: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    confidences: Counter[float] = Counter()  # They are rounded, so this stays small.

    def left_for_review(advance: Callable[[int], object]) -> Iterator[pd.DataFrame]:
        wanted = filter(is_wanted, open_products(predictor, source, options))
        for products, prediction in predict_in_chunks(predictor, wanted, advance, predict):
            classes = rule.classes(prediction)
            is_sure = classes >= 0
            problems = _problems(filled, products, np.where(is_sure, classes, prediction.classes))
            confidences.update(prediction.confidence[problems == ""])
            unwritten.update(problems[is_sure & (problems != "")])
            is_filled = is_sure & (problems == "")
            filled.fills.add(products["place"][is_filled], classes[is_filled])
            is_broader = is_filled & ~rule.is_settled(prediction)
            is_left = ~is_filled | is_broader
            corrected = int((is_filled & products["path"].astype(bool)).sum())
            counts.update(
                broader=int(is_broader.sum()), left=int(is_left.sum()), corrected=corrected
            )
            yield question_table(products, prediction)[is_left]

    # Neither file is replaced until both are complete.
    with review.writing() as review_file, output.writing() as output_file:
        with progress_bar("predict", "products", to_predict) as advance:
            nothing = [pd.DataFrame(columns=["id", "name"])]
            parts = left_for_review(advance) if to_predict else nothing
            write_table(review_file, parts, style=CsvStyle.like(survey.table))
        filled.write(output_file)
    return FillOutcome(
        threshold=rule.threshold,
        offers=offers(predictor.assurance, confidences) if rule.threshold is None else [],
        kept=survey.products - to_predict,
        filled=len(filled.fills) - counts["corrected"],
        broader=counts["broader"],
        corrected=counts["corrected"],
        to_review=counts["left"],
        unwritten=unwritten,
        is_whole=filled.is_whole,
        advice=_import_advice(survey),
    )


def _import_advice(reader: ProductReader) -> str:
    """Says how to import a filled file into the shop that this table is from, if that is known."""
    column = next(iter(reader.columns.category), "")
    if column in (GOOGLE_CATEGORY, TAXONOMY_CATEGORY) and not reader.platform.category_column(
        column
    ):
        return f"Its categories are in the column {column}, apart from the shop's own."
    return reader.platform.importer.advice if reader.platform.importer else ""


def open_products(predictor: Predictor, source: Path, options: ReadOptions) -> ProductReader:
    """Returns a reader of a table's products and labels, in the manner of the model's own file."""
    manifest = predictor.manifest
    return ProductReader.open(source, options, manifest.columns, notation=manifest.notation)


def _problems(filled: FilledFile, products: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """For each product, why its class could not be written, or an empty string."""
    problems = [
        filled.problems.get(number, "") if filled.can_find(product_id) else _NO_ID
        for product_id, number in zip(products["id"], classes, strict=True)
    ]
    return np.where(products["other_paths"].astype(bool), _IN_SEVERAL, np.array(problems, object))
