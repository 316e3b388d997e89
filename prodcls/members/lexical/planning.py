"""What can be said of a lexical member before TensorFlow loads."""

import pandas as pd

from prodcls.members.base import MemberSpec

# From MWPD and the Russian catalogue, on two Zen 5 cores.
_SECONDS_FOR_A_PRODUCT = 5e-4
_SECONDS_FOR_A_PRODUCT_AND_CLASS = 2e-7


def estimate_seconds(spec: MemberSpec, products: pd.DataFrame, jobs: int) -> float:
    """Estimates the time of that many jobs."""
    each = _SECONDS_FOR_A_PRODUCT + _SECONDS_FOR_A_PRODUCT_AND_CLASS * len(spec.taxonomy.classes)
    return jobs * len(products) * each
