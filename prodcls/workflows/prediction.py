"""From a file of products to a file of predictions, or to the same file filled in."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data import fill
from prodcls.data.catalogue import product_frame
from prodcls.data.categories import Notation
from prodcls.data.reader import Product, ProductReader
from prodcls.data.writers import check_table_name, refuse_to_overwrite, write_table
from prodcls.ensemble.decoding import Verdict, candidate_columns, prediction_table
from prodcls.evaluation.confidence import TARGET_ACCURACY
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar

_log = logging.getLogger(__name__)
_CANDIDATES = 3


def judge_in_chunks(
    predictor: Predictor, products: Iterable[Product], advance: Callable[[int], object]
) -> Iterator[tuple[pd.DataFrame, Verdict]]:
    remaining = iter(products)
    while chunk := list(itertools.islice(remaining, predictor.chunk_size)):
        frame = product_frame(chunk)
        yield frame, predictor.judge(frame)
        advance(len(frame))


class Shard(NamedTuple):
    """One of several stretches of a file's products. End to end, they are the file."""

    number: int = 0
    parts: int = 1

    def of(self, products: int) -> range:
        return range(*(products * n // self.parts for n in (self.number, self.number + 1)))


class OutputForm(NamedTuple):
    top_k: int = 1
    min_confidence: float = 0.0
    as_submission: bool = False  # MWPD's format.

    def table(self, verdict: Verdict, ids: pd.Series) -> pd.DataFrame:
        table = prediction_table(verdict, self.top_k, self.min_confidence, ids)
        return table.filter(regex=r"^(id|level_\d+)$") if self.as_submission else table


def predict_file(
    predictor: Predictor,
    source: Path,
    output: Path,
    options: ReadOptions,
    form: OutputForm,
    shard: Shard,
) -> int:
    """Returns the number of products written."""
    refuse_to_overwrite(output, [source])
    check_table_name(output)
    counter, reader = (
        ProductReader.open(source, options, predictor.card.columns, wanted="text") for _ in range(2)
    )
    # Counting first also finds a broken row now, and not after hours of predicting.
    span = shard.of(counter.count())
    _log.info("Read %s", counter.describe())
    with progress_bar("predict", "products", len(span)) as advance:
        chunks = judge_in_chunks(predictor, reader.between(span.start, span.stop), advance)
        tables: Iterable[pd.DataFrame] = (form.table(v, products["id"]) for products, v in chunks)
        if not span:  # There are more shards than products.
            tables = [form.table(Verdict.of_nothing(predictor.taxonomy), pd.Series([]))]
        write_table(output, tables, header=not form.as_submission)
    return len(span)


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
    survey, reader = (ProductReader.open(source, options, predictor.card.columns) for _ in range(2))
    fill.check_fillable(survey, output)
    official_ids = predictor.taxonomy.official_ids
    known_ids, has_ids, to_judge = set(official_ids.values()), False, 0
    for product in survey:
        to_judge += not product.path
        has_ids |= len(product.path) == 1 and product.path[0] in known_ids
    _log.info("Read %s", survey.describe())

    notation = Notation(as_id=True) if has_ids else survey.notation
    if notation is None:  # The file has no path to copy. Perhaps it is laid out like the first.
        same_layout = survey.columns.category == predictor.card.columns.category
        notation = predictor.card.notation if same_layout else Notation()
    fills = fill.Fills(
        [
            fill.category_cells(survey, path, notation, official_ids.get(path, ""))
            for path in predictor.taxonomy.ends
        ]
    )

    def unsure(advance: Callable[[int], object]) -> Iterator[pd.DataFrame]:
        unlabelled = (product for product in reader if not product.path)
        for products, verdict in judge_in_chunks(predictor, unlabelled, advance):
            is_sure = verdict.confidence >= threshold
            fills.add(products["place"][is_sure], verdict.ends[is_sure])
            candidates = candidate_columns(verdict, _CANDIDATES)
            yield products[["id", "name"]].assign(**candidates)[~is_sure]

    with progress_bar("predict", "products", to_judge) as advance:
        write_table(review, unsure(advance) if to_judge else [pd.DataFrame(columns=["id", "name"])])
    fill.write_filled(survey, fills, output)
    return FillOutcome(threshold, survey.products - to_judge, len(fills), to_judge - len(fills))
