"""What each shop system means by its export. A platform is one declaration, and a row below."""

from prodcls.data.headings import Header
from prodcls.data.platforms import (
    akeneo,
    amazon,
    bigcommerce,
    magento,
    magento_1,
    merchant,
    open_food_facts,
    prestashop,
    shopify,
    squarespace,
    wix,
    woocommerce,
    wp_all_export,
    yandex,
)
from prodcls.data.platforms.base import Platform
from prodcls.data.table import Table
from prodcls.errors import UserError

PLAIN_TABLE = Platform()
# The first to recognise a table wins, so those with vaguer signs come later.
PLATFORMS = (
    yandex.PLATFORM,
    wix.PLATFORM,
    wix.NEWER,
    squarespace.PLATFORM,
    shopify.PLATFORM,
    magento_1.PLATFORM,
    magento.PLATFORM,
    bigcommerce.MODERN,
    bigcommerce.DEFAULT_TEMPLATE,
    bigcommerce.LEGACY,
    prestashop.IMPORT_LAYOUT,
    prestashop.PRODUCT_LIST,
    akeneo.PLATFORM,
    open_food_facts.PLATFORM,
    wp_all_export.PLATFORM,
    wp_all_export.WEBTOFFEE,
    woocommerce.REST,
    woocommerce.EXPORT,
    merchant.PLATFORM,
    amazon.PLATFORM,
    woocommerce.FEW_COLUMNS,
    merchant.FEW_COLUMNS,
    PLAIN_TABLE,
)


def find_platform(table: Table, key: str = "") -> Platform:
    """Returns the platform that `key` names or, without one, the first that knows the table."""
    if not key:
        header = Header(table.columns)
        return next(platform for platform in PLATFORMS if platform.recognises(header, table))
    for platform in PLATFORMS:
        if platform.key == key.lower():
            return platform
    known = ", ".join(sorted({platform.key for platform in PLATFORMS}))
    raise UserError(f"--platform cannot be {key!r}. Choose from: {known}.")
