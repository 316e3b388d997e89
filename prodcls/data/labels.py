"""Reads true and predicted categories, and pairs them by id."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from prodcls.config import ReadOptions
from prodcls.data.catalogue import require_labels
from prodcls.data.categories import path_key, unify_spellings
from prodcls.data.reader import ProductReader
from prodcls.data.table import Record
from prodcls.data.text import cell_text, unescape_formula
from prodcls.errors import UserError
from prodcls.plurals import counted
from prodcls.taxonomy import CategoryPath, format_path

Labels = Mapping[str, CategoryPath]


class GoldLabels(dict[str, CategoryPath]):
    """Each labelled product's main category, by id.

    Attributes:
        other_paths: The further categories of the products that are in several, by id.
    """

    def __init__(self) -> None:
        super().__init__()
        self.other_paths: dict[str, tuple[CategoryPath, ...]] = {}


def read_gold(path: Path, options: ReadOptions, check_text_columns: bool = False) -> GoldLabels:
    """Reads the true categories to score against.

    Args:
        check_text_columns: Refuse a flag that names a column of text that the file lacks.
    """
    reader = ProductReader.open(path, options, wanted="labels")
    if check_text_columns:
        reader.require_columns("name_column", [options.name_column])
        reader.require_columns("description_column", [options.description_column])
    gold = GoldLabels()
    for product in reader:
        if product.path:
            gold[product.id] = product.path
        if product.other_paths:
            gold.other_paths[product.id] = product.other_paths
    require_labels(reader)
    if not gold:
        raise UserError(f"{path} has no labelled products to score against.")
    return gold


def read_predictions(path: Path, options: ReadOptions) -> Labels:
    """Reads predicted categories. Column flags describe the gold file, so they play no part."""
    own = ReadOptions(taxonomy=options.taxonomy, max_depth=options.max_depth)
    reader = ProductReader.open(path, own, wanted="labels")
    require_labels(reader)
    reader.table.rewrite(_with_exact_steps)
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
    """Returns the true and the predicted path of each gold product, spelled alike.

    A product in several categories is scored against the one nearest to its prediction.

    Args:
        source: The name of the predictions, for messages.
    """
    if missing := [product for product in gold if product not in predicted]:
        raise UserError(
            f"{source} lacks {len(missing):,} of the {counted(len(gold), 'gold product')}, such as "
            f"id {missing[0]!r}. Check that both files cover the same products."
        )
    nearest = dict(gold)
    if isinstance(gold, GoldLabels):
        for product, others in gold.other_paths.items():
            nearest[product] = _nearest([gold[product], *others], predicted[product])
    true = list(nearest.values())
    guessed = [predicted[product] for product in gold]
    usual = unify_spellings(Counter(true + guessed))
    return [usual[path] for path in true], [usual[path] for path in guessed]


def _nearest(paths: Sequence[CategoryPath], prediction: CategoryPath) -> CategoryPath:
    predicted = path_key(prediction)

    def agreement(path: CategoryPath) -> tuple[int, bool]:
        key = path_key(path)
        return len(os.path.commonprefix([key, predicted])), key == predicted

    return max(paths, key=agreement)
