"""From a file of products to a file of predictions, or to the same file filled in."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data import fill
from prodcls.data.catalogue import product_frame
from prodcls.data.categories import Notation
from prodcls.data.reader import Product, ProductReader
from prodcls.data.writers import refuse_to_overwrite, write_table
from prodcls.ensemble.decoding import Verdict, candidate_columns, prediction_table
from prodcls.evaluation.confidence import TARGET_ACCURACY
from prodcls.inference.predictor import Predictor
from prodcls.progress import Progress
from prodcls.taxonomy import CategoryPath

_log = logging.getLogger(__name__)
_CANDIDATES = 3


def judge_in_chunks(
    predictor: Predictor, products: Iterable[Product]
) -> Iterator[tuple[pd.DataFrame, Verdict]]:
    remaining, progress = iter(products), Progress("predict", "products")
    while chunk := list(itertools.islice(remaining, predictor.chunk_size)):
        frame = product_frame(chunk)
        yield frame, predictor.judge(frame)
        progress.advance(len(frame))


def predict_file(
    predictor: Predictor,
    source: Path,
    output: Path,
    options: ReadOptions,
    top_k: int,
    min_confidence: float,
    as_submission: bool,
) -> int:
    """Returns the number of products. `as_submission` writes MWPD's format."""
    refuse_to_overwrite(output, [source])
    reader = ProductReader.open(source, options, predictor.card.columns, wanted="text")
    tables: Iterable[pd.DataFrame] = (
        prediction_table(verdict, top_k, min_confidence, products["id"])
        for products, verdict in judge_in_chunks(predictor, reader)
    )
    if as_submission:
        tables = (table.filter(regex=r"^(id|level_\d+)$") for table in tables)
    write_table(output, tables, header=not as_submission)
    _log.info("Read %s", reader.describe())
    return reader.products


@dataclasses.dataclass(frozen=True)
class FillOutcome:
    threshold: float
    kept: int
    filled: int
    to_review: int


def fill_file(
    predictor: Predictor,
    source: Path,
    output: Path,
    review: Path,
    options: ReadOptions,
    threshold: float | None,
) -> FillOutcome:
    """With no `threshold`, takes the one at which held-out products were 95% right."""
    for written in (output, review):
        refuse_to_overwrite(written, [source])
    if threshold is None:
        point = predictor.card.operating_point
        threshold = point.threshold if point else TARGET_ACCURACY
    reader = ProductReader.open(source, options, predictor.card.columns)
    fill.check_fillable(reader, output)
    official_ids = predictor.taxonomy.official_ids
    known_ids, plain_labels = set(official_ids.values()), set()

    def unlabelled() -> Iterator[Product]:
        for product in reader:
            if len(product.path) == 1:
                plain_labels.add(product.path[0])
            elif not product.path:
                yield product

    sure_paths: dict[int, CategoryPath] = {}
    unsure = []
    for products, verdict in judge_in_chunks(predictor, unlabelled()):
        is_sure = verdict.confidence >= threshold
        sure_paths |= itertools.compress(
            zip(products["place"], verdict.paths, strict=True), is_sure
        )
        candidates = candidate_columns(verdict, _CANDIDATES)
        unsure.append(products[["id", "name"]].assign(**candidates)[~is_sure])
    _log.info("Read %s", reader.describe())

    notation = Notation(as_id=True) if plain_labels & known_ids else reader.notation
    if notation is None:  # The file has no path to copy. Perhaps it is laid out like the first.
        same_layout = reader.columns.category == predictor.card.columns.category
        notation = predictor.card.notation if same_layout else Notation()
    changes: dict[int, dict[str, Any]] = {
        place: fill.category_cells(reader, path, notation, official_ids.get(path, ""))
        for place, path in sure_paths.items()
    }
    write_table(review, unsure or [pd.DataFrame(columns=["id", "name"])])
    fill.write_filled(reader, changes, output)
    to_review = sum(map(len, unsure))
    return FillOutcome(
        threshold, reader.products - len(changes) - to_review, len(changes), to_review
    )
