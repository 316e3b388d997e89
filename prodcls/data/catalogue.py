"""A whole catalogue in memory, from one file or several."""

import dataclasses
import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from prodcls.config import ReadOptions
from prodcls.data.categories import Notation, unify_spellings
from prodcls.data.columns import Columns
from prodcls.data.product import Product
from prodcls.data.reader import NOTHING_REMEMBERED, ProductReader
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath

_log = logging.getLogger(__name__)
TEXT_COLUMNS = ["name", "description", "extra"]


@dataclasses.dataclass(frozen=True)
class Catalogue:
    """Products, one a row, with the fields of `Product` as columns.

    Attributes:
        tree: Every node of --taxonomy, down to --max_depth; or none.
    """

    products: pd.DataFrame
    columns: Columns
    notation: Notation
    official_ids: dict[CategoryPath, str]
    tree: Sequence[CategoryPath] = ()

    @property
    def labelled(self) -> pd.DataFrame:
        """The products that have a category."""
        return self.products[self.products["path"].astype(bool)].reset_index(drop=True)

    @property
    def unlabelled(self) -> pd.DataFrame:
        """The products that have none."""
        return self.products[~self.products["path"].astype(bool)].reset_index(drop=True)


def product_frame(products: Iterable[Product]) -> pd.DataFrame:
    """Returns products as a table, with the fields of `Product` as columns."""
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
    """Reads files that must have a column of labels, unless there is a taxonomy."""
    readers = [ProductReader.open(path, options, remembered) for path in paths]
    catalogue = gather(readers)
    for reader in readers:
        require_labels(reader)
    if len(set(catalogue.products["path"]) - {()}) == 1 and not options.taxonomy:
        _offer_another_column(readers[0])
    return catalogue


def _offer_another_column(reader: ProductReader) -> None:
    if other := reader.other_category_column():
        raise UserError(
            f"{reader.source}: {reader.columns.category[0]!r} has only one category, so there is "
            f"nothing to learn. To learn {other!r} instead, pass --category_columns={other!r}."
        )


def read_unlabelled(paths: Sequence[Path], options: ReadOptions, columns: Columns) -> pd.DataFrame:
    """Reads files for their text alone, by the columns of the labelled files if they have them."""
    readers = [ProductReader.open(path, options, columns, wanted="text") for path in paths]
    return gather(readers).products


def require_labels(reader: ProductReader) -> None:
    """Refuses a table that has no column of categories."""
    if not reader.columns.category and not (reader.taxonomy and reader.columns.name):
        hint = " (`train --taxonomy` needs none)" if reader.columns.name else ""
        raise reader.finder.error(f"no column of categories was found{hint}", "category_columns")


def gather(readers: Sequence[ProductReader]) -> Catalogue:
    """Reads tables to their ends, and spells each category in one way."""
    products: list[Product] = []
    sources: dict[str, str] = {}
    for number, reader in enumerate(readers, 1):
        for row, product in enumerate(reader, 1):
            if len(readers) > 1 and not reader.has_own_id(product.id):
                product = product._replace(id=f"file {number}, row {row}")
            if product.id in sources:
                raise UserError(
                    f"{reader.source}, {reader.table.unit} {product.place}: the id {product.id!r} "
                    f"is also in {sources[product.id]}. Ids must differ across the files."
                )
            sources[product.id] = reader.source
            products.append(product)
        _log.info("Read %s", reader.describe())
    frame = product_frame(_harmonised(products))
    taxonomy = readers[0].taxonomy
    official_ids = taxonomy.official_ids if taxonomy else {}
    return Catalogue(frame, readers[0].columns, readers[0].notation, official_ids, readers[0].tree)


def _harmonised(products: Sequence[Product]) -> Iterator[Product]:
    """Gives each category its usual spelling, and drops the groups that have one member."""
    counts = Counter(product.path for product in products)
    # A further category has no say in the spelling of one that is learned.
    counts.update({path: 0 for product in products for path in product.other_paths})
    usual = unify_spellings(counts)
    group_sizes = Counter(product.group for product in products)
    for product in products:
        yield product._replace(
            path=usual[product.path],
            other_paths=tuple(usual[path] for path in product.other_paths),
            group=product.group if group_sizes[product.group] > 1 else "",
        )
