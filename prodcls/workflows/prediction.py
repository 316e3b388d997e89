"""`predict`: from a file of products to a file of predictions."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.catalogue import product_frame
from prodcls.data.reader import Product, ProductReader
from prodcls.data.writing.tables import check_table_name, refuse_to_overwrite
from prodcls.ensemble.decoding import Prediction, prediction_table
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar
from prodcls.runs.atomic import save_table

_log = logging.getLogger(__name__)


def predict_in_chunks(
    predictor: Predictor, products: Iterable[Product], advance: Callable[[int], object]
) -> Iterator[tuple[pd.DataFrame, Prediction]]:
    remaining = iter(products)
    while chunk := list(itertools.islice(remaining, predictor.chunk_size)):
        frame = product_frame(chunk)
        yield frame, predictor.predict(frame)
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

    def table(self, prediction: Prediction, ids: pd.Series) -> pd.DataFrame:
        table = prediction_table(prediction, self.top_k, self.min_confidence, ids)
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
        ProductReader.open(source, options, predictor.manifest.columns, wanted="text")
        for _ in range(2)
    )
    # Counting first also finds a broken row now, and not after hours of predicting.
    span = shard.of(counter.count())
    _log.info("Read %s", counter.describe())
    with progress_bar("predict", "products", len(span)) as advance:
        chunks = predict_in_chunks(predictor, reader.between(span.start, span.stop), advance)
        tables: Iterable[pd.DataFrame] = (form.table(v, products["id"]) for products, v in chunks)
        if not span:  # There are more shards than products.
            tables = [form.table(Prediction.of_nothing(predictor.taxonomy), pd.Series([]))]
        save_table(output, tables, header=not form.as_submission)
    return len(span)
