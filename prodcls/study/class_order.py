"""Which classes a study takes, and in what order."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from prodcls.data.categories import path_key, read_cell, unify_spellings
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

# Table 1 of Liu and Wangperawong, 2019, each with the other names that Amazon's metadata of 2014,
# 2018 and 2023 has for it. Case, punctuation and "&" for "and" need no entry.
_PAPER_CLASSES = (
    ("Musical Instruments",),
    ("Baby", "Baby Products"),
    ("Patio, Lawn and Garden",),
    ("Grocery and Gourmet Food", "Grocery"),
    ("Automotive",),
    ("Pet Supplies",),
    ("Office Products",),
    ("Beauty", "All Beauty", "Beauty and Personal Care"),
    ("Tools and Home Improvement",),
    ("Toys and Games",),
    ("Health and Personal Care", "Health and Household"),
    ("Cell Phones and Accessories",),
    ("Sports and Outdoors",),
    ("Kindle Store",),
    ("Home and Kitchen",),
    ("Clothing, Shoes and Accessories", "Clothing, Shoes and Jewelry"),
    ("CDs and Vinyl",),
    ("Movies and TV",),
    ("Electronics",),
    ("Books",),
)


class StudyClass(NamedTuple):
    """A class, and the paths that count as it."""

    name: str
    paths: frozenset[CategoryPath]


def loose_key(path: CategoryPath) -> CategoryPath:
    """Returns a key that is equal for `Toys & Games` and `Toys_and_Games`."""
    return tuple(re.sub(r"[\W_]+", "", step.replace("&", "and")) for step in path_key(path))


def paper_classes() -> list[StudyClass]:
    """Returns the paper's twenty classes, with loose keys as their paths."""
    return [
        StudyClass(names[0], frozenset(loose_key((name,)) for name in names))
        for names in _PAPER_CLASSES
    ]


def classes_by_size(counts: Counter[CategoryPath]) -> list[StudyClass]:
    """Returns the classes, largest first. Spellings of one category are one class."""
    usual = unify_spellings(counts)
    sizes = Counter[CategoryPath]()
    for path, count in counts.items():
        sizes[usual[path]] += count
    ranked = sorted(sizes, key=lambda path: (-sizes[path], path))
    return [StudyClass(format_path(path), frozenset([path_key(path)])) for path in ranked]


def named_classes(names: Sequence[str], known: Sequence[StudyClass]) -> list[StudyClass]:
    """Finds each class by its whole path, or by its last steps if only one class has those."""
    paths = {known_class: next(iter(known_class.paths)) for known_class in known}
    chosen = []
    for name in names:
        steps = path_key(read_cell(name).path)
        found = [c for c, path in paths.items() if path == steps] or [
            c for c, path in paths.items() if loose_key(path[-len(steps) :]) == loose_key(steps)
        ]
        if not found:
            nearest = difflib.get_close_matches(name, [c.name for c in known], 1, 0)[0]
            raise UserError(
                f"--class_order: there is no class {name!r}. The nearest is {nearest!r}."
            )
        if len(found) > 1:
            raise UserError(
                f"--class_order: {name!r} could be {found[0].name!r} or {found[1].name!r}."
            )
        if found[0] in chosen:
            raise UserError(f"--class_order names {found[0].name!r} twice.")
        chosen.append(found[0])
    return chosen
