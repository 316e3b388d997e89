"""Works out which columns hold a product's id, name, description and category."""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from prodcls.config import Options, ReadOptions
from prodcls.errors import UserError

# Usual names, without case, spaces or punctuation. An earlier group wins over a later one;
# two columns from one group are ambiguous.
_IDS = ("id", "productid itemid uniqid", "asin", "parentasin", "handle urlhandle", "sku", "pid")
_NAMES = ("name title productname producttitle itemname itemtitle posttitle", "product item")
_DESCRIPTIONS = (
    "description productdescription itemdescription bodyhtml descriptionhtml desc",
    "longdescription body postcontent",
    "shortdescription summary",
)
_OWN_CATEGORIES = (
    "category categories categorypath productcategory productcategories productcategorytree "
    "categorytree categoryname breadcrumb breadcrumbs",
    "label path",
)
_FEED_TYPE = "producttype"
_CATEGORY_IDS = "googleproductcategory categoryid"
_LEVEL = re.compile(r"(?:(?:category|cat)(?:level|lvl|l)?|level|lvl|l)(\d{1,2})(?:name|category)?")
_NAMED_LEVELS = ("category maincategory", "subcategory", "subsubcategory")
_USUAL = frozenset(
    " ".join(
        (
            *_IDS,
            *_NAMES,
            *_DESCRIPTIONS,
            *_OWN_CATEGORIES,
            *_NAMED_LEVELS,
            _FEED_TYPE,
            _CATEGORY_IDS,
        )
    ).split()
)
_MOST_LISTED = 40

Wanted = Literal["all", "text", "labels"]


@dataclasses.dataclass(frozen=True)
class Columns(Options):
    """The column or columns for each part of a product."""

    id: str = ""
    name: str = ""
    description: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()


def column_key(name: str) -> str:
    """`Product Name`, `product_name` and `productName` are one name, as are `g:id` and `id`."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold().strip().removeprefix("g:")
    return re.sub(r"[\W_]+", "", folded)


def header_score(cells: Sequence[str], options: ReadOptions, remembered: Columns) -> int:
    """How many different cells are names of columns that we look for."""
    wanted = [options.id_column, options.name_column, options.description_column]
    wanted += [*options.category_columns, *options.extra_columns]
    wanted += [remembered.id, remembered.name, *remembered.description, *remembered.category]
    named = set(map(column_key, wanted)) - {""}
    keys = set(map(column_key, cells))
    return sum(1 for key in keys if key in _USUAL or key in named or _LEVEL.fullmatch(key))


class ColumnFinder:
    """Finds columns in one header: by flag, then as a model remembers them, then by usual name."""

    def __init__(self, source: str, header: Sequence[str]) -> None:
        self._source = source
        self._header = header
        self._keys = {name: column_key(name) for name in header}

    def error(self, problem: str, flag: str) -> UserError:
        listed = ", ".join(str(name)[:60] for name in self._header[:_MOST_LISTED] if name)
        if len(self._header) > _MOST_LISTED:
            listed += f" and {len(self._header) - _MOST_LISTED} more"
        return UserError(f"{self._source}: {problem}. Pass --{flag}.\nIts columns: {listed}")

    def has(self, *keys: str) -> bool:
        return set(keys) <= set(self._keys.values())

    def usual(self, groups: Sequence[str], flag: str) -> str:
        for group in groups:
            found = [name for name, key in self._keys.items() if key in group.split()]
            # A repeated heading is as ambiguous as two usual names.
            found += [f"{name}.1" for name in found if f"{name}.1" in self._keys]
            if len(found) > 1:
                raise self.error(f"{found[0]!r} and {found[1]!r} could both be meant", flag)
            if found:
                return found[0]
        return ""

    def named(self, name: str, flag: str) -> str:
        found = name if name in self._keys else self.usual([column_key(name)], flag)
        if not found:
            raise self.error(f"there is no column {name!r}", f"{flag} with one that exists")
        return found

    def _stated(
        self, given: Sequence[str], remembered: Sequence[str], flag: str
    ) -> tuple[str, ...]:
        if not any(given) and self.has(*map(column_key, remembered)):
            given = remembered
        return tuple(self.named(name, flag) for name in given if name)

    def find(self, options: ReadOptions, remembered: Columns, wanted: Wanted) -> Columns:
        def one(given: str, known: str, groups: Sequence[str], flag: str) -> str:
            stated = self._stated([given], [known], flag)
            return stated[0] if stated else self.usual(groups, flag)

        name = ""
        description: tuple[str, ...] = ()
        if wanted != "labels":
            name = one(options.name_column, remembered.name, _NAMES, "name_column")
            if not name:
                raise self.error("no column of product names was found", "name_column")
            description = (
                self._stated(
                    [options.description_column], remembered.description, "description_column"
                )
                or self._usual_description()
            )
        category: tuple[str, ...] = ()
        if wanted != "text":
            category = self._stated(
                options.category_columns, remembered.category, "category_columns"
            ) or self._usual_category(has_taxonomy=bool(options.taxonomy))
        extra = (options.extra_columns or remembered.extra) if wanted != "labels" else ()
        columns = Columns(
            id=one(options.id_column, remembered.id, _IDS, "id_column"),
            name=name,
            description=description,
            category=category,
            extra=tuple(self.named(column, "extra_columns") for column in extra),
        )
        if leaked := set(columns.extra) & set(columns.category):
            raise UserError(f"{leaked.pop()!r} holds the labels. Take it out of --extra_columns.")
        return columns

    def _usual_description(self) -> tuple[str, ...]:
        main = self.usual(_DESCRIPTIONS, "description_column")
        # Shops fill in the short description, the long one or both.
        short = self.usual(["shortdescription"], "description_column")
        return tuple(dict.fromkeys(column for column in (short, main) if column))

    def _usual_category(self, has_taxonomy: bool) -> tuple[str, ...]:
        flag = "category_columns"
        if self.has("subcategory") and (top := self.usual(_NAMED_LEVELS[:1], flag)):
            return (top, *filter(None, (self.usual([level], flag) for level in _NAMED_LEVELS[1:])))
        feed = (_CATEGORY_IDS, _FEED_TYPE) if has_taxonomy else (_FEED_TYPE, _CATEGORY_IDS)
        matches = {name: _LEVEL.fullmatch(key) for name, key in self._keys.items()}
        numbered = sorted((int(match[1]), name) for name, match in matches.items() if match)
        if not numbered:
            return tuple(filter(None, [self.usual((*_OWN_CATEGORIES, *feed), flag)]))
        numbers, levels = zip(*numbered, strict=True)
        whole = self.usual(_OWN_CATEGORIES[:1], flag)
        if whole and numbers[0] == 2:  # Category, Category 2, Category 3
            return (whole, *levels)
        if whole and self.has("confidence"):  # Our own predictions have both forms.
            return (whole,)
        if whole or len(set(numbers)) < len(numbers):
            raise self.error(f"{whole or levels[1]!r} and {levels[0]!r} could both be meant", flag)
        return levels
