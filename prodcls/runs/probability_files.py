"""The file in which a job stores its probabilities."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.ensemble.probabilities import Probabilities
from prodcls.errors import UserError
from prodcls.runs import atomic
from prodcls.runs.migrations import FORMAT_VERSION, migrate
from prodcls.taxonomy import Taxonomy


def write_probabilities(
    path: Path, ids: Sequence[str], probabilities: Probabilities, taxonomy: Taxonomy
) -> None:
    """Stores a member's probabilities for the products with these ids."""
    arrays = vars(probabilities) | {"features": None}
    with atomic.replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            taxonomy=taxonomy.fingerprint,
            # An array of strings would pad every id to the longest.
            ids=np.array(json.dumps(list(ids)).encode()),
            **{name: values for name, values in arrays.items() if values is not None},
        )


def read_probabilities(path: Path, ids: Sequence[str], taxonomy: Taxonomy) -> Probabilities:
    """Reads a file that must cover exactly `ids`, and returns its rows in their order."""
    cure = "Delete that job's folder and train it again."
    try:
        with np.load(path) as file:
            arrays = migrate(path, dict(file), int(file["format_version"]))
            fingerprint = str(arrays["taxonomy"])
            stored_ids = json.loads(arrays["ids"].item())
            optional = map(arrays.get, ("evidence", "whole_tree", "name_scores"))
            stored = Probabilities(arrays["conditionals"], arrays["familiarity"], *optional)
    except UserError:
        raise
    except Exception as error:  # NumPy and zipfile have many errors for broken bytes.
        raise UserError(f"{path} is missing or damaged. {cure}") from error
    if fingerprint != taxonomy.fingerprint:
        raise UserError(f"{path} was made for another taxonomy. {cure}")
    if strays := set(stored_ids).symmetric_difference(ids):
        raise UserError(f"{path} holds other products, as id {min(strays)!r} shows. {cure}")
    return stored[pd.Index(stored_ids).get_indexer(list(ids))]
