"""What can be said of an embedding member before TensorFlow loads."""

import pandas as pd

from prodcls.members.base import MemberSpec
from prodcls.pretrained.hub import find_encoder

# The kernel's memory grows with the square of this, and the solver's time with its cube.
MOST_EXAMPLES = 8000
_CHARACTERS_PER_TOKEN = 4
_SECONDS_FOR_A_TOKEN = 5e-11  # Times the layers and the width squared, on two Zen 5 cores.


def estimate_seconds(spec: MemberSpec, products: pd.DataFrame, jobs: int) -> float:
    """Estimates the time of any number of jobs, which embed each text once between them."""
    config = find_encoder(spec.settings.encoder).config
    names, descriptions = (products[c][:MOST_EXAMPLES].str.len() for c in ("name", "description"))
    characters = names + (names + descriptions).where(descriptions > 0, 0)
    tokens = (characters / _CHARACTERS_PER_TOKEN).clip(upper=spec.settings.max_length).sum()
    return tokens * config.layer_count * config.width**2 * _SECONDS_FOR_A_TOKEN
