"""Training examples beyond the products themselves."""

import re

import numpy as np
import pandas as pd

from prodcls.config import Settings
from prodcls.taxonomy import CategoryPath, Taxonomy

_SWAP_BELOW_SHARE = 0.1
_LEADING_CODE = re.compile(r"^\d{3,}[\W_]+")


def readable_steps(path: CategoryPath) -> list[str]:
    """Returns a path's steps as words, without the codes that some taxonomies put first."""
    return [_LEADING_CODE.sub("", step).replace("_", " ") for step in path]


def category_name_examples(taxonomy: Taxonomy) -> pd.DataFrame:
    """Makes a product of each class, named after it. Some folds know no more of a rare one."""
    paths = list(map(readable_steps, taxonomy.classes))
    return pd.DataFrame(
        {
            "name": [steps[-1] for steps in paths],
            "description": [", ".join(steps[-2::-1]) for steps in paths],
            "extra": "",
            "path": list(taxonomy.classes),
        }
    )


def encoder_examples(
    products: pd.DataFrame, taxonomy: Taxonomy, settings: Settings
) -> pd.DataFrame:
    """Returns the products, followed by the further examples that the settings ask for."""
    parts = [products]
    if settings.swap_augmentation:
        shares = products.groupby("path")["name"].transform("size") / len(products)
        rare = products[(shares < _SWAP_BELOW_SHARE) & (products["description"] != "")]
        parts.append(rare.assign(name=rare["description"], description=rare["name"]))
    if settings.learn_category_names:
        parts.append(category_name_examples(taxonomy))
    return pd.concat(parts, ignore_index=True)


def example_weights(examples: pd.DataFrame) -> np.ndarray:
    """Returns how much each example counts: its `weight` if it has one, and else 1."""
    return examples.reindex(columns=["weight"])["weight"].fillna(1).to_numpy(np.float32)
