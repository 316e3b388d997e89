"""What can be said of a lexical member before TensorFlow loads."""

import pandas as pd

from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.members.base import MemberSpec

# From MWPD and the Russian catalogue, on two Zen 5 cores.
_SECONDS_FOR_A_PRODUCT = 1e-4
_SECONDS_FOR_A_CHARACTER = 4e-7


def estimate_seconds(spec: MemberSpec, products: pd.DataFrame, jobs: int) -> float:
    """Estimates the time of that many jobs."""
    characters = sum(products[column].str.len().sum() for column in TEXT_COLUMNS)
    return jobs * (len(products) * _SECONDS_FOR_A_PRODUCT + characters * _SECONDS_FOR_A_CHARACTER)
