"""Finds the categories that say little of what a product is, such as "Shop All" and "Sale"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from prodcls.data.categories import deepest
from prodcls.taxonomy import CategoryPath

# Those of one product.
Categories = tuple[CategoryPath, ...]

_NEARLY_ALL = 0.8
_USUALLY = 0.5
_RARELY = 0.1


def find_catch_alls(products: Iterable[Categories]) -> dict[CategoryPath, int]:
    """Returns 2 for a category of nearly all products, and 1 for one that cuts across others.

    Example:
        find_catch_alls([(("All",), ("Mugs",)), (("All",), ("Pans",))])  # {("All",): 2}
    """
    counts = Counter(filter(None, products))
    totals, alone = _tally(counts)
    universal = {
        path
        for path, total in totals.items()
        if total >= _NEARLY_ALL * counts.total() and alone[path] < _USUALLY * total
    }
    remaining: Counter[Categories] = Counter()
    for paths, count in counts.items():
        remaining[deepest([path for path in paths if path not in universal])] += count
    return dict.fromkeys(_cutting_across(remaining), 1) | dict.fromkeys(universal, 2)


def _cutting_across(counts: Mapping[Categories, int]) -> list[CategoryPath]:
    """Those that rarely stand alone, and go with several siblings that usually do."""
    totals, alone = _tally(counts)
    companions: dict[CategoryPath, set[CategoryPath]] = defaultdict(set)
    for paths in counts:
        independent = [path for path in paths if alone[path] >= _USUALLY * totals[path]]
        for path in paths:
            if alone[path] <= _RARELY * totals[path]:
                companions[path].update(other for other in independent if other[:-1] == path[:-1])
    return [path for path, others in companions.items() if len(others) > 1]


def _tally(counts: Mapping[Categories, int]) -> tuple[Counter[CategoryPath], Counter[CategoryPath]]:
    """How many products each category has, and how many of those have no other."""
    totals: Counter[CategoryPath] = Counter()
    alone: Counter[CategoryPath] = Counter()
    for paths, count in counts.items():
        for path in paths:
            totals[path] += count
            alone[path] += count if len(paths) == 1 else 0
    return totals, alone
