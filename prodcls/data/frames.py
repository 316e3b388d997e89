"""Products and labels that a Python program holds in memory."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.catalogue import Catalogue, gather, require_labels
from prodcls.data.categories import path_key
from prodcls.data.columns import Columns
from prodcls.data.formats.columnar import read_frame
from prodcls.data.reader import ProductReader
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath


def as_frame(products: Any) -> pd.DataFrame:
    """Texts with no column names are names, or names and descriptions."""
    if isinstance(products, str):
        raise UserError("X is one string. Pass a DataFrame, or a list of names.")
    frame = pd.DataFrame(products)
    if isinstance(products, pd.Series) or list(frame.columns) in ([0], [0, 1]):
        return frame.set_axis(["name", "description"][: frame.shape[1]], axis=1)
    return frame


def read_texts(products: Any, options: ReadOptions, remembered: Columns) -> ProductReader:
    """Returns a reader of the products' texts, by the columns that a model was trained on."""
    return ProductReader("X", read_frame(as_frame(products)), options, remembered, wanted="text")


def _label_frame(labels: Any, rows: int) -> pd.DataFrame:
    is_table = getattr(labels, "ndim", 1) == 2
    frame = pd.DataFrame(labels if is_table else pd.Series(list(labels), dtype=object))
    if len(frame) != rows:
        raise UserError(f"X has {rows:,} rows, but y has {len(frame):,}.")
    names = [f"y[{level}]" for level in range(frame.shape[1])]
    return frame.set_axis(names, axis=1).reset_index(drop=True)


def read_labelled(
    products: Any, labels: Any, options: ReadOptions, weights: Any = None
) -> tuple[Catalogue, dict[CategoryPath, Any]]:
    """Returns the catalogue and, if the labels are strings or numbers, each path's usual one."""
    frame = as_frame(products).reset_index(drop=True)
    weights = None if weights is None else _checked_weights(weights, len(frame))
    if labels is not None:
        given = _label_frame(labels, len(frame))
        frame = pd.concat([frame, given], axis=1)
        options = dataclasses.replace(options, category_columns=tuple(given.columns))
    reader = ProductReader("X", read_frame(frame), options)
    require_labels(reader)
    catalogue = gather([reader])
    if labels is not None:  # They were no column of the caller's, so there is none to remember.
        columns = dataclasses.replace(catalogue.columns, category=())
        catalogue = dataclasses.replace(catalogue, columns=columns)
    paths = catalogue.products["path"]
    if weights is not None:
        kept = catalogue.products.assign(weight=weights / weights[weights > 0].mean())[weights > 0]
        catalogue = dataclasses.replace(catalogue, products=kept.reset_index(drop=True))
    if len(reader.columns.category) != 1 or not any(paths):
        return catalogue, {}
    cells = frame.iloc[:, reader.table.columns.index(reader.columns.category[0])]
    return catalogue, _usual_labels(paths, cells)


def read_labels(labels: Any, rows: int) -> tuple[list[CategoryPath], dict[CategoryPath, Any]]:
    """Returns each label's path and, for strings or numbers, each path's usual label."""
    frame = _label_frame(labels, rows)
    options = ReadOptions(category_columns=tuple(frame.columns))
    paths = [row.path for row in ProductReader("y", read_frame(frame), options, wanted="labels")]
    return paths, _usual_labels(pd.Series(paths), frame.iloc[:, 0]) if frame.shape[1] == 1 else {}


def _checked_weights(given: Any, rows: int) -> np.ndarray:
    weights = np.asarray(given, np.float64)
    if (
        weights.shape != (rows,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or not weights.any()
    ):
        raise UserError(
            f"sample_weight needs a number from 0 up for each row of X ({rows:,}), and not all 0."
        )
    return weights


def _usual_labels(paths: pd.Series, cells: pd.Series) -> dict[CategoryPath, Any]:
    pairs = [
        (path, cell.item() if isinstance(cell, np.generic) else cell)
        for path, cell in zip(paths, cells, strict=True)
        if path
    ]
    if not all(isinstance(cell, str | Real) for _, cell in pairs):
        return {}
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def matches(labels: Any, predicted: Sequence[CategoryPath], taxonomy: str) -> np.ma.MaskedArray:
    """Returns whether each label names the predicted path, masked where there is no label."""
    frame = _label_frame(labels, len(predicted))
    options = ReadOptions(category_columns=tuple(frame.columns), taxonomy=taxonomy)
    gold = list(ProductReader("y", read_frame(frame), options, wanted="labels"))
    same = [
        path_key(guess) in map(path_key, (product.path, *product.other_paths))
        for product, guess in zip(gold, predicted, strict=True)
    ]
    return np.ma.array(same, mask=[not product.path for product in gold])
