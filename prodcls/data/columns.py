"""Works out which columns hold a product's id, name, description and category."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Literal

from prodcls.config import Options, ReadOptions
from prodcls.data.headings import Header, column_key
from prodcls.data.platforms import PLAIN_TABLE
from prodcls.data.platforms.base import Platform
from prodcls.data.usual_names import (
    CATEGORY_IDS,
    DESCRIPTIONS,
    FEED_TYPE,
    IDS,
    LEVEL,
    NAMED_LEVELS,
    NAMES,
    OWN_CATEGORIES,
    TAXONOMY_CATEGORY,
    USUAL,
    count_known,
)
from prodcls.errors import UserError

_MOST_LISTED = 40
_OWN_TEXT = "Type, Product Type, Tags"  # What a plain table may call its types and tags.

Wanted = Literal["all", "text", "labels"]


@dataclasses.dataclass(frozen=True)
class Columns(Options):
    """The column or columns for each part of a product."""

    id: str = ""
    name: str = ""
    description: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()


def header_score(cells: Sequence[str], options: ReadOptions, remembered: Columns) -> int:
    """Returns how many different cells are names of columns that we look for."""
    wanted = [options.id_column, options.name_column, options.description_column]
    wanted += [*options.category_columns, *options.extra_columns]
    wanted += [remembered.id, remembered.name, *remembered.description, *remembered.category]
    return count_known(cells, wanted)


class ColumnFinder:
    """Finds columns: by flag, as a model remembers them, by platform, and then by usual name.

    Args:
        source: The table's name, for messages.
        has_labels: Tells whether a column of categories has any.
    """

    def __init__(
        self,
        source: str,
        names: Sequence[str],
        platform: Platform = PLAIN_TABLE,
        has_labels: Callable[[str], bool] = lambda column: True,
    ) -> None:
        self._source = source
        self.header = Header(names)
        self._keys = self.header.keys
        self._platform = platform
        self._has_labels = has_labels

    def error(self, problem: str, flag: str) -> UserError:
        """Returns an error that names the flag to pass, and lists the columns."""
        names = self.header.names
        listed = ", ".join(str(name)[:60] for name in names[:_MOST_LISTED] if name)
        if len(names) > _MOST_LISTED:
            listed += f" and {len(names) - _MOST_LISTED} more"
        if USUAL.isdisjoint(self._keys.values()):
            problem += " (if the first row is a product, list the columns in --column_names)"
        return UserError(f"{self._source}: {problem}. Pass --{flag}.\nIts columns: {listed}")

    def _has(self, *keys: str) -> bool:
        return set(keys) <= set(self._keys.values())

    def usual(self, groups: Sequence[str], flag: str) -> str:
        """Returns the column whose key is in the earliest group of keys, or an empty string."""
        for group in groups:
            found = [name for name, key in self._keys.items() if key in group.split()]
            # A repeated heading is as ambiguous as two usual names.
            found += [f"{name}.1" for name in found if f"{name}.1" in self._keys]
            if len(found) > 1:
                raise self.error(f"{found[0]!r} and {found[1]!r} could both be meant", flag)
            if found:
                return found[0]
        return ""

    def named(self, names: Sequence[str], flag: str) -> tuple[str, ...]:
        """Returns the columns that a flag names. A list flag cuts a name at its commas."""
        remaining = list(filter(None, names))
        found = []
        while remaining:
            lengths = range(len(remaining), 1, -1)
            length = next((n for n in lengths if self._is_cut_name(remaining[:n])), 1)
            name = ",".join(remaining[:length])
            column = name if name in self._keys else self.usual([column_key(name)], flag)
            if not column:
                raise self.error(f"there is no column {name!r}", f"{flag} with one that exists")
            found.append(column)
            del remaining[:length]
        return tuple(found)

    def _is_cut_name(self, pieces: Sequence[str]) -> bool:
        wanted = column_key("".join(pieces))
        return any("," in name and key == wanted for name, key in self._keys.items())

    def _stated(
        self, given: Sequence[str], remembered: Sequence[str], flag: str
    ) -> tuple[str, ...]:
        if not any(given) and self._has(*map(column_key, remembered)):
            given = remembered
        return self.named(given, flag)

    def _one(self, given: str, known: str, headings: str, groups: Sequence[str], flag: str) -> str:
        stated = self._stated([given], [known], flag)
        return stated[0] if stated else self.header.first(headings) or self.usual(groups, flag)

    def find(self, options: ReadOptions, remembered: Columns, wanted: Wanted) -> Columns:
        """Returns the columns of the id and of the wanted parts."""
        platform = self._platform
        columns = Columns()
        if wanted != "text":
            columns = Columns(category=self._category_apart_from_text(options, remembered))
        if wanted != "labels":
            name = self._one(
                options.name_column, remembered.name, platform.title, NAMES, "name_column"
            )
            if not name:
                raise self.error("no column of product names was found", "name_column")
            description = self._description(options, remembered)
            extra = self._extra(options, remembered, columns.category)
            columns = dataclasses.replace(columns, name=name, description=description, extra=extra)
        if leaked := set(columns.extra) & set(columns.category):
            raise UserError(f"{leaked.pop()!r} holds the labels. Take it out of --extra_columns.")
        id_column = self._one(options.id_column, remembered.id, platform.id, IDS, "id_column")
        return dataclasses.replace(columns, id=id_column)

    def _description(self, options: ReadOptions, remembered: Columns) -> tuple[str, ...]:
        flag = "description_column"
        stated = self._stated([options.description_column], remembered.description, flag)
        own = tuple(filter(None, map(self.header.first, self._platform.descriptions)))
        return stated or own or self._usual_description()

    def _extra(
        self, options: ReadOptions, remembered: Columns, category: tuple[str, ...]
    ) -> tuple[str, ...]:
        own_text = self._platform.text_under_taxonomy
        if options.extra_columns:
            return self.named(options.extra_columns, "extra_columns")
        if remembered.name:
            # A feed's field is missing altogether when no product has it.
            optional = Header(remembered.extra).find_all(f"{own_text}, {_OWN_TEXT}")
            needed = [n for n in remembered.extra if n not in optional or self.header.has(n)]
            return self.named(needed, "extra_columns")
        if options.taxonomy:
            own_text = own_text if self._platform.name else _OWN_TEXT
            return tuple(name for name in self.header.find_all(own_text) if name not in category)
        return ()

    def _category_apart_from_text(
        self, options: ReadOptions, remembered: Columns
    ) -> tuple[str, ...]:
        """Where a shop's own categories are text, a taxonomy's go into a column of their own."""
        found = self._category(options, remembered)
        text = [*remembered.extra, *(options.extra_columns if options.taxonomy else ())]
        if options.category_columns or not Header(text).find_all(",".join(found)):
            return found
        target = remembered.category[0] if remembered.category else TAXONOMY_CATEGORY
        return (self.header.first(target) or target,)

    def _category(self, options: ReadOptions, remembered: Columns) -> tuple[str, ...]:
        flag = "category_columns"
        known = remembered.category if self._means_the_same(remembered.category) else ()
        if stated := self._stated(options.category_columns, known, flag):
            return stated
        official = self._platform.taxonomy_column
        if official and (options.taxonomy or Header(remembered.category).has(official)):
            # With no such column, every product is still to be labelled.
            return (self.header.first(official) or official.partition(",")[0],)
        own = self.platform_categories()
        if all(self._is_last_resort(column) for column in own):
            return self._usual_category(has_taxonomy=bool(options.taxonomy)) or tuple(own)
        return (next(filter(self._has_labels, own), own[0]),) if len(own) > 1 else (own[0],)

    def _is_last_resort(self, column: str) -> bool:
        declared = self._platform.category_column(column)
        return declared is not None and declared.last_resort

    def _means_the_same(self, remembered: tuple[str, ...]) -> bool:
        """Whether a model's column of categories would hold whole categories in this table too."""
        if len(remembered) != 1:
            return True
        key = column_key(remembered[0])
        if self._platform.categories and key in (FEED_TYPE, "type", "category"):
            return key in map(column_key, self.platform_categories())
        return not self._is_top_level(remembered[0])

    def _is_top_level(self, column: str) -> bool:
        return column_key(column) == "category" and self.header.has("subcategory, category 2")

    def platform_categories(self) -> list[str]:
        """Returns the table's columns in which its platform keeps categories."""
        found = (self.header.first(column.headings) for column in self._platform.categories)
        return [column for column in found if column and not self._is_top_level(column)]

    def _usual_description(self) -> tuple[str, ...]:
        main = self.usual(DESCRIPTIONS, "description_column")
        # Shops fill in the short description, the long one or both.
        short = self.usual(["shortdescription"], "description_column")
        return tuple(dict.fromkeys(column for column in (short, main) if column))

    def _usual_category(self, has_taxonomy: bool) -> tuple[str, ...]:
        flag = "category_columns"
        if self._has("subcategory") and (top := self.usual(NAMED_LEVELS[:1], flag)):
            return (top, *filter(None, (self.usual([level], flag) for level in NAMED_LEVELS[1:])))
        feed = (CATEGORY_IDS, FEED_TYPE) if has_taxonomy else (FEED_TYPE, CATEGORY_IDS)
        if self._platform.categories:  # There, `product_type` says whether it is a download.
            feed = ("", "")
        matches = {name: LEVEL.fullmatch(key) for name, key in self._keys.items()}
        numbered = sorted((int(match[1]), name) for name, match in matches.items() if match)
        if not numbered:
            return tuple(filter(None, [self.usual((*OWN_CATEGORIES, *feed), flag)]))
        numbers, levels = zip(*numbered, strict=True)
        whole = self.usual(OWN_CATEGORIES[:1], flag)
        if whole and numbers[0] == 2:  # Category, Category 2, Category 3
            return (whole, *levels)
        if whole and self._has("confidence"):  # Our own predictions have both forms.
            return (whole,)
        if whole or len(set(numbers)) < len(numbers):
            raise self.error(f"{whole or levels[1]!r} and {levels[0]!r} could both be meant", flag)
        return levels
