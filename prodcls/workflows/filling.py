"""`predict --fill`: fills in a catalogue's empty categories, and lists the unsure products."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.categories import Notation
from prodcls.data.reader import ProductReader
from prodcls.data.writing import fill
from prodcls.data.writing.tables import write_table
from prodcls.ensemble.decoding import candidate_columns
from prodcls.evaluation.confidence import TARGET_ACCURACY
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar
from prodcls.workflows.outputs import Output
from prodcls.workflows.prediction import check_read_options, predict_in_chunks

_log = logging.getLogger(__name__)
_CANDIDATES = 3


@dataclasses.dataclass(frozen=True)
class FillOutcome:
    threshold: float
    kept: int
    filled: int
    to_review: int


def fill_file(
    predictor: Predictor,
    source: Path,
    output: Output,
    review: Output,
    options: ReadOptions,
    threshold: float | None,
) -> FillOutcome:
    """With no `threshold`, takes the one at which held-out products were 95% right."""
    check_read_options(predictor, options)
    if threshold is None:
        point = predictor.assurance.point
        threshold = point.threshold if point else TARGET_ACCURACY
    survey, reader = (
        ProductReader.open(source, options, predictor.manifest.columns) for _ in range(2)
    )
    fill.check_fillable(survey, output.path)
    official_ids = predictor.taxonomy.official_ids
    known_ids = set(official_ids.values())
    has_ids = False
    to_predict = 0
    for product in survey:
        to_predict += not product.path
        has_ids |= len(product.path) == 1 and product.path[0] in known_ids
    _log.info("Read %s", survey.describe())

    notation = Notation(as_id=True) if has_ids else survey.notation
    if notation is None:  # The file has no path to copy. Perhaps it is laid out like the first.
        same_layout = survey.columns.category == predictor.manifest.columns.category
        notation = predictor.manifest.notation if same_layout else Notation()
    fills = fill.Fills(
        [
            fill.category_cells(survey, path, notation, official_ids.get(path, ""))
            for path in predictor.taxonomy.classes
        ]
    )

    def unsure(advance: Callable[[int], object]) -> Iterator[pd.DataFrame]:
        unlabelled = (product for product in reader if not product.path)
        for products, prediction in predict_in_chunks(predictor, unlabelled, advance):
            is_sure = prediction.confidence >= threshold
            fills.add(products["place"][is_sure], prediction.classes[is_sure])
            candidates = candidate_columns(prediction, _CANDIDATES)
            yield products[["id", "name"]].assign(**candidates)[~is_sure]

    with progress_bar("predict", "products", to_predict) as advance, review.writing() as temporary:
        write_table(
            temporary, unsure(advance) if to_predict else [pd.DataFrame(columns=["id", "name"])]
        )
    with output.writing() as temporary:
        fill.write_filled(survey, fills, temporary)
    return FillOutcome(threshold, survey.products - to_predict, len(fills), to_predict - len(fills))
