"""`predict --fill`: fills in a catalogue's empty categories, and lists the unsure products."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.reader import ProductReader
from prodcls.data.writing.fill import FilledFile, check_fillable
from prodcls.data.writing.tables import CsvStyle, check_table_name, write_table
from prodcls.ensemble.decoding import candidate_columns
from prodcls.evaluation.confidence import Offer, offers
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar
from prodcls.workflows.outputs import Output
from prodcls.workflows.prediction import check_read_options, predict_in_chunks

_log = logging.getLogger(__name__)
_CANDIDATES = 3
_NO_ID = "the importer could not find a product that has no id"


@dataclasses.dataclass(frozen=True)
class FillOutcome:
    """What `fill_file` did.

    Attributes:
        threshold: The least confidence at which a category was filled in; None if the labels
            vouch for none, and none was given.
        offers: In that case, what a few thresholds would fill.
        kept: How many products had a category already.
        filled: How many got one.
        to_review: How many are in the review file.
        unwritten: Of those, the ones that were sure but could not be written, by the reason.
        is_whole: The output is the whole table, and not only the changed products.
        advice: How to import the output, if its platform is known.
    """

    threshold: float | None
    offers: list[Offer]
    kept: int
    filled: int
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
) -> FillOutcome:
    """Writes the sure predictions for unlabelled products to `output`, and the rest to `review`.

    Args:
        threshold: The least confidence to fill in; None takes the model's own.
        whole_file: Write every row and column, and not only what the shop's importer needs.
    """
    check_read_options(predictor, options)
    check_table_name(review.path)
    if threshold is None and predictor.assurance.point:
        threshold = predictor.assurance.point.threshold
    survey = _open(predictor, source, options)
    check_fillable(survey, output.path, whole_file)
    # Reading it all first finds a broken row now, and not after hours of predicting.
    to_predict = sum(1 for product in survey if not product.path)
    _log.info("Read %s", survey.describe())
    taxonomy = predictor.taxonomy
    filled = FilledFile(survey, output.path, taxonomy.classes, taxonomy.official_ids, whole_file)
    unwritten: Counter[str] = Counter()
    confidences: Counter[float] = Counter()  # They are rounded, so this stays small.

    def left_for_review(advance: Callable[[int], object]) -> Iterator[pd.DataFrame]:
        unlabelled = (product for product in _open(predictor, source, options) if not product.path)
        for products, prediction in predict_in_chunks(predictor, unlabelled, advance):
            is_sure = prediction.confidence >= (np.inf if threshold is None else threshold)
            problems = _problems(filled, products, prediction.classes)
            confidences.update(prediction.confidence[problems == ""])
            unwritten.update(problems[is_sure & (problems != "")])
            is_filled = is_sure & (problems == "")
            filled.fills.add(products["place"][is_filled], prediction.classes[is_filled])
            candidates = candidate_columns(prediction, _CANDIDATES)
            yield products[["id", "name"]].assign(**candidates)[~is_filled]

    # Neither file is replaced until both are complete.
    with review.writing() as review_file, output.writing() as output_file:
        with progress_bar("predict", "products", to_predict) as advance:
            nothing = [pd.DataFrame(columns=["id", "name"])]
            parts = left_for_review(advance) if to_predict else nothing
            write_table(review_file, parts, style=CsvStyle.like(survey.table))
        filled.write(output_file)
    importer = survey.platform.importer
    return FillOutcome(
        threshold=threshold,
        offers=offers(predictor.assurance, confidences) if threshold is None else [],
        kept=survey.products - to_predict,
        filled=len(filled.fills),
        to_review=to_predict - len(filled.fills),
        unwritten=unwritten,
        is_whole=filled.is_whole,
        advice=importer.advice if importer else "",
    )


def _open(predictor: Predictor, source: Path, options: ReadOptions) -> ProductReader:
    manifest = predictor.manifest
    return ProductReader.open(source, options, manifest.columns, notation=manifest.notation)


def _problems(filled: FilledFile, products: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """For each product, why its class could not be written, or an empty string."""
    problems = [
        filled.problems.get(number, "") if filled.can_find(product_id) else _NO_ID
        for product_id, number in zip(products["id"], classes, strict=True)
    ]
    return np.array(problems, dtype=object)
