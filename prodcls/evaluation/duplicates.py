"""Finds categories that look like two spellings, or two places, of one."""

import difflib
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from prodcls.taxonomy import CategoryPath

_LEAST_LIKENESS = 0.9
_MOST_COMPARED = 200
_LEAST_CONFUSED = 3
_LEAST_CONFUSED_SHARE = 0.5


class Duplicate(NamedTuple):
    """Two categories, of which `smaller` has no more products than `larger`."""

    smaller: CategoryPath
    larger: CategoryPath
    reason: str


def find_duplicates(
    sizes: Mapping[CategoryPath, int], confused: Iterable[tuple[CategoryPath, CategoryPath]] = ()
) -> list[Duplicate]:
    """Compares the categories' names, and what an audit makes of their products.

    Args:
        confused: For each of an audit's suspects, its label and the suggestion.
    """
    reasons = dict.fromkeys(map(frozenset, _alike_names(sizes)), "Their names are nearly the same.")
    for (label, suggestion), count in Counter(confused).items():
        is_most = count >= max(_LEAST_CONFUSED, _LEAST_CONFUSED_SHARE * sizes.get(label, 0))
        if is_most and label in sizes and suggestion in sizes:
            reason = "Most products of one look like the other's."
            reasons.setdefault(frozenset((label, suggestion)), reason)
    ordered = ((sorted(pair, key=lambda p: (sizes[p], p)), why) for pair, why in reasons.items())
    return sorted(Duplicate(smaller, larger, why) for (smaller, larger), why in ordered)


def _plain(step: str) -> str:
    """Without case, accents, punctuation, plurals or the words' order."""
    letters = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", step.casefold()))
    words = (re.sub("e?s?$", "", word) or word for word in re.findall(r"\w+", letters))
    return " ".join(sorted(word for word in words if word != "and"))


def _alike_names(paths: Iterable[CategoryPath]) -> Iterator[tuple[CategoryPath, CategoryPath]]:
    plain = {path: tuple(map(_plain, path)) for path in paths}
    groups: dict[object, list[CategoryPath]] = {}
    for path, steps in plain.items():
        # A slip of the keyboard seldom hits the first letter, and "Women" is not "Men".
        siblings = (steps[:-1], steps[-1][:1], *re.findall(r"\d+", steps[-1]))
        for key in (steps[-1], siblings):
            groups.setdefault(key, []).append(path)
    for group in groups.values():
        for first, second in itertools.combinations(sorted(group[:_MOST_COMPARED], key=len), 2):
            *above_first, last_first = plain[first]
            *above_second, last_second = plain[second]
            likeness = difflib.SequenceMatcher(None, last_first, last_second).ratio()
            is_ancestor = second[: len(first)] == first
            if (
                likeness >= _LEAST_LIKENESS
                and set(above_first) <= set(above_second)
                and not is_ancestor
            ):
                yield first, second
