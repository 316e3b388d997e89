"""The names that tables usually give their columns."""

import re
from collections.abc import Sequence

from prodcls.data.headings import column_key
from prodcls.data.platforms import PLATFORMS

# Usual names, without case, spaces or punctuation. An earlier group wins over a later one;
# two columns from one group are ambiguous.
IDS = ("id", "productid itemid uniqid", "asin", "parentasin", "handle urlhandle", "sku", "pid")
NAMES = ("name title productname producttitle itemname itemtitle posttitle", "product item")
DESCRIPTIONS = (
    "description productdescription itemdescription bodyhtml descriptionhtml desc",
    "longdescription body postcontent",
    "shortdescription summary",
)
OWN_CATEGORIES = (
    "category categories categorypath productcategory productcategories productcategorytree "
    "categorytree categoryname breadcrumb breadcrumbs",
    "label path",
)
FEED_TYPE = "producttype"
# The columns that a table gains when it is mapped to a taxonomy.
GOOGLE_CATEGORY = "google_product_category"
TAXONOMY_CATEGORY = "taxonomy_category"
CATEGORY_IDS = "googleproductcategory categoryid"
LEVEL = re.compile(r"(?:(?:category|cat)(?:level|lvl|l)?|level|lvl|l)(\d{1,2})(?:name|category)?")
NAMED_LEVELS = ("category maincategory", "subcategory", "subsubcategory")
USUAL = frozenset(
    " ".join(
        (
            *IDS,
            *NAMES,
            *DESCRIPTIONS,
            *OWN_CATEGORIES,
            *NAMED_LEVELS,
            FEED_TYPE,
            CATEGORY_IDS,
        )
    ).split()
)
_PLATFORM_HEADINGS = frozenset(
    column_key(heading)
    for platform in PLATFORMS
    for headings in (platform.id, platform.title, *(c.headings for c in platform.categories))
    for heading in headings.split(",")
) - {""}


def count_known(cells: Sequence[str], named: Sequence[str]) -> int:
    """Returns how many different cells are usual names, a platform's, or among `named`."""
    known = (USUAL | set(map(column_key, named))) - {""}
    keys = set(map(column_key, cells))
    usual = sum(1 for key in keys if key in known or LEVEL.fullmatch(key))
    # Some platforms' headings are everyday words, such as "Type", so one alone does not count.
    of_platforms = len(keys & _PLATFORM_HEADINGS)
    return max(usual, of_platforms if of_platforms > 1 else 0)
