"""Amazon's product metadata, as published for research."""

from prodcls.data.platforms.base import Platform, having

# The 2018 metadata lists some products twice.
PLATFORM = Platform("amazon", "Amazon", having("title", "asin"), ids_repeat=True)
