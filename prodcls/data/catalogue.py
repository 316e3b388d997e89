"""A whole catalogue in memory, from one file or several."""

import dataclasses
import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.categories import Notation, unify_spellings
from prodcls.data.columns import Columns
from prodcls.data.reader import NOTHING_REMEMBERED, Product, ProductReader
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath

_log = logging.getLogger(__name__)
TEXT_COLUMNS = ["name", "description", "extra"]


@dataclasses.dataclass(frozen=True)
class Catalogue:
    """Products, one a row, with the fields of `Product` as columns."""

    products: pd.DataFrame
    columns: Columns
    notation: Notation
    official_ids: dict[CategoryPath, str]

    @property
    def labelled(self) -> pd.DataFrame:
        return self.products[self.products["path"].map(bool)].reset_index(drop=True)

    @property
    def unlabelled(self) -> pd.DataFrame:
        return self.products[~self.products["path"].map(bool)].reset_index(drop=True)


def product_frame(products: Iterable[Product]) -> pd.DataFrame:
    return pd.DataFrame(list(products), columns=list(Product._fields))


def fingerprint(products: pd.DataFrame) -> str:
    """Changes with the products' ids, texts, labels or order, and not with the file's format."""
    digest = hashlib.sha256()
    for row in products.filter(["id", *TEXT_COLUMNS, "path"]).itertuples(index=False):
        digest.update(json.dumps(row).encode())
    return digest.hexdigest()[:16]


def read_catalogue(
    paths: Sequence[Path], options: ReadOptions, remembered: Columns = NOTHING_REMEMBERED
) -> Catalogue:
    """Reads files that must have labels."""
    readers = [ProductReader.open(path, options, remembered) for path in paths]
    catalogue = gather(readers)
    for reader in readers:
        require_labels(reader)
    return catalogue


def read_unlabelled(paths: Sequence[Path], options: ReadOptions, columns: Columns) -> pd.DataFrame:
    """Reads files for their text alone, by the columns of the labelled files if they have them."""
    readers = [ProductReader.open(path, options, columns, wanted="text") for path in paths]
    return gather(readers).products


def require_labels(reader: ProductReader) -> None:
    if not reader.columns.category:
        raise reader.finder.error("no column of categories was found", "category_columns")


def gather(readers: Sequence[ProductReader]) -> Catalogue:
    products: list[Product] = []
    sources: dict[str, str] = {}
    for number, reader in enumerate(readers, 1):
        for product in reader:
            if len(readers) > 1 and (not reader.columns.id or product.id.startswith("row ")):
                product = product._replace(id=f"file {number}, row {reader.products}")
            if product.id in sources:
                raise UserError(
                    f"{reader.source}, {reader.table.unit} {product.place}: the id {product.id!r} "
                    f"is also in {sources[product.id]}. Ids must differ across the files."
                )
            sources[product.id] = reader.source
            products.append(product)
        _log.info("Read %s", reader.describe())
    usual = unify_spellings(Counter(product.path for product in products))
    frame = product_frame(product._replace(path=usual[product.path]) for product in products)
    taxonomy = readers[0].taxonomy
    official_ids = taxonomy.official_ids if taxonomy else {}
    return Catalogue(frame, readers[0].columns, readers[0].notation or Notation(), official_ids)
