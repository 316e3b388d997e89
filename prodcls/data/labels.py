"""Reads true and predicted categories, and pairs them by id."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from prodcls.config import ReadOptions
from prodcls.data.catalogue import require_labels
from prodcls.data.categories import unify_spellings
from prodcls.data.formats.table import Record
from prodcls.data.reader import ProductReader
from prodcls.data.text import cell_text, unescape_formula
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

Labels = Mapping[str, CategoryPath]


def read_gold(path: Path, options: ReadOptions) -> Labels:
    """The labelled products' paths, by id."""
    reader = ProductReader.open(path, options, wanted="labels")
    gold = {product.id: product.path for product in reader if product.path}
    require_labels(reader)
    if not gold:
        raise UserError(f"{path} has no labelled products to score against.")
    return gold


def read_predictions(path: Path, options: ReadOptions) -> Labels:
    """Column flags describe the gold file, so here only the usual names count."""
    own = ReadOptions(taxonomy=options.taxonomy, max_depth=options.max_depth)
    reader = ProductReader.open(path, own, wanted="labels")
    require_labels(reader)
    reader.table.records = _with_exact_steps(reader.table.records)
    return {product.id: product.path for product in reader}


def _with_exact_steps(records: Iterator[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    """Takes steps from our own level columns, since a name may contain a separator."""
    for place, record in records:
        cells = (v for k, v in record.items() if k.removeprefix("level_").isdigit())
        steps = [unescape_formula(cell_text(cell)) for cell in cells if cell]
        if steps and format_path(steps) == unescape_formula(cell_text(record.get("category"))):
            record = {**record, "category": [tuple(steps)]}
        yield place, record


def pair_labels(
    gold: Labels, predicted: Labels, source: object
) -> tuple[list[CategoryPath], list[CategoryPath]]:
    if missing := [product for product in gold if product not in predicted]:
        raise UserError(
            f"{source} lacks {len(missing):,} of the {len(gold):,} gold products, such as id "
            f"{missing[0]!r}. Check that both files cover the same products."
        )
    true = list(gold.values())
    guessed = [predicted[product] for product in gold]
    usual = unify_spellings(Counter(true + guessed))
    return [usual[path] for path in true], [usual[path] for path in guessed]
