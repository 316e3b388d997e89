"""`predict`: from a file of products to a file of predictions."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.catalogue import product_frame
from prodcls.data.product import Product
from prodcls.data.reader import ProductReader
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.data.writing.tables import check_table_name, write_table
from prodcls.ensemble.decoding import Prediction, candidate_columns, prediction_table
from prodcls.errors import UserError
from prodcls.inference.explanation import Explainer, reason_columns
from prodcls.inference.predictor import Predictor
from prodcls.progress import progress_bar
from prodcls.runs.answers import KEPT_CHARACTERS
from prodcls.taxonomy import format_path
from prodcls.threads import in_background, read_ahead
from prodcls.workflows.outputs import Output

_log = logging.getLogger(__name__)
Predict = Callable[[pd.DataFrame], Prediction]
_CANDIDATES = 3


def check_read_options(predictor: Predictor, options: ReadOptions) -> None:
    """Refuses the flags for reading that a finished model could not act on."""
    if options.extra_columns and not predictor.manifest.columns.extra:
        raise UserError(
            "The model was trained without --extra_columns, so it cannot use them. "
            "Leave the flag out, or train with it."
        )
    if 0 < options.max_depth < predictor.taxonomy.depth:
        raise UserError(
            f"The model predicts {predictor.taxonomy.depth} levels, and --max_depth cannot cut "
            "them. Leave the flag out, or train with it."
        )
    if options.taxonomy:
        _check_taxonomy(predictor, TaxonomyFile(options.taxonomy))


def _check_taxonomy(predictor: Predictor, taxonomy: TaxonomyFile) -> None:
    for path in predictor.members.taxonomy.classes:
        has_same_id = taxonomy.official_ids.get(path) == predictor.taxonomy.official_ids.get(path)
        if path not in taxonomy or not has_same_id:
            raise UserError(
                f"The model was not trained with the taxonomy {taxonomy.source}: they differ on "
                f"{format_path(path)!r}. Leave --taxonomy out, or train with it."
            )


def predict_in_chunks(
    predictor: Predictor,
    products: Iterable[Product],
    advance: Callable[[int], object],
    predict: Predict | None = None,
) -> Iterator[tuple[pd.DataFrame, Prediction]]:
    """Yields products and their predictions, a chunk at a time, and tells `advance` how many."""
    remaining = iter(products)
    chunks = iter(lambda: list(itertools.islice(remaining, predictor.chunk_size)), [])
    for frame in read_ahead(map(product_frame, chunks)):
        yield frame, (predict or predictor.predict)(frame)
        advance(len(frame))


def question_table(products: pd.DataFrame, prediction: Prediction) -> pd.DataFrame:
    """Returns the rows of a review file, which `learn` reads back once they have an `answer`."""
    candidates = candidate_columns(prediction.most_likely(), _CANDIDATES)
    return products[["id", "name"]].assign(**candidates, **answer_columns(products))


def answer_columns(products: pd.DataFrame) -> dict[str, object]:
    """Returns an empty `answer`, and the rest of the text that `learn` needs with it."""
    texts = {name: products[name].str[:KEPT_CHARACTERS] for name in ("description", "extra")}
    return {"answer": "", **texts}


class Shard(NamedTuple):
    """One of several stretches of a file's products. End to end, they are the file."""

    number: int = 0
    parts: int = 1

    def of(self, products: int) -> range:
        """Returns the numbers of this shard's products, given how many the file has."""
        start = products * self.number // self.parts
        stop = products * (self.number + 1) // self.parts
        return range(start, stop)


class OutputForm(NamedTuple):
    """Which columns a file of predictions has."""

    top_k: int = 1
    min_confidence: float = 0.0
    as_submission: bool = False  # MWPD's format.
    explainer: Explainer | None = None

    def table(self, prediction: Prediction, products: pd.DataFrame) -> pd.DataFrame:
        """Returns the rows to write for some products."""
        table = prediction_table(prediction, self.top_k, self.min_confidence, products["id"])
        if self.explainer:
            paths = prediction.candidate_paths(self.top_k)
            table = table.assign(**reason_columns(self.explainer, products, paths))
        return table.filter(regex=r"^(id|level_\d+)$") if self.as_submission else table


def predict_file(
    predictor: Predictor,
    source: Path,
    output: Output,
    options: ReadOptions,
    form: OutputForm,
    shard: Shard,
) -> int:
    """Writes a prediction for each product of the shard, and returns their number."""
    check_table_name(output.path)
    check_read_options(predictor, options)
    counter, reader = (
        ProductReader.open(source, options, predictor.manifest.columns, wanted="text")
        for _ in range(2)
    )
    counter.require_columns("category_columns", options.category_columns)
    # Counting first also finds a broken row now, and not after hours of predicting.
    with in_background(counter.count) as counted:
        predictor.members.load()
    span = shard.of(counted.result())
    _log.info("Read %s", counter.describe())
    with progress_bar("predict", "products", len(span)) as advance:
        chunks = predict_in_chunks(predictor, reader.between(span.start, span.stop), advance)
        tables: Iterable[pd.DataFrame] = (form.table(v, products) for products, v in chunks)
        if not span:  # There are more shards than products.
            tables = [form.table(Prediction.of_nothing(predictor.taxonomy), product_frame([]))]
        with output.writing() as temporary:
            write_table(temporary, tables, header=not form.as_submission)
    return len(span)
