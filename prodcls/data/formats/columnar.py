"""Parquet files and DataFrames."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from prodcls.data.table import Record, Table, name_columns
from prodcls.errors import UserError

_ROWS_AT_ONCE = 4096


def read_parquet(path: Path) -> Table:
    """Streams the rows of a Parquet file."""
    try:
        file = parquet.ParquetFile(path)
    except pa.ArrowException as error:
        raise UserError(f"{path} is not a whole Parquet file: {error}") from error

    def records() -> Iterator[Record]:
        with file:
            batches = file.iter_batches(_ROWS_AT_ONCE)
            yield from itertools.chain.from_iterable(batch.to_pylist() for batch in batches)

    return Table("parquet", file.schema_arrow.names, enumerate(records(), 1), "row")


def read_frame(frame: pd.DataFrame) -> Table:
    """Streams the rows of a DataFrame, with None for each missing value."""
    columns = name_columns([str(column) for column in frame.columns])
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    records = (dict(zip(columns, row, strict=True)) for row in rows)
    return Table("frame", columns, enumerate(records, 1), "row")
