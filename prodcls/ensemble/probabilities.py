"""What every member says about products, and the file that holds it."""

import dataclasses
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from prodcls.errors import UserError
from prodcls.runs import atomic, versioned
from prodcls.taxonomy import Taxonomy


@dataclasses.dataclass(frozen=True)
class Probabilities:
    """One member's opinion of some products.

    Attributes:
        conditionals: [products, edges], each choice's probability given its parent.
        familiarity: [products], the share of the text that the member recognises.
    """

    conditionals: np.ndarray
    familiarity: np.ndarray

    def __len__(self) -> int:
        return len(self.familiarity)

    def __getitem__(self, rows: np.ndarray | slice) -> "Probabilities":
        return Probabilities(self.conditionals[rows], self.familiarity[rows])

    @classmethod
    def empty(cls, products: int, taxonomy: Taxonomy) -> "Probabilities":
        return cls(
            np.zeros((products, taxonomy.edge_count), np.float32), np.zeros(products, np.float32)
        )

    def fill(self, rows: np.ndarray | slice, part: "Probabilities") -> None:
        self.conditionals[rows] = part.conditionals
        self.familiarity[rows] = part.familiarity


class Member(Protocol):
    """Anything that scores products, given as a frame of `name`, `description` and `extra`."""

    def predict(self, products: pd.DataFrame) -> Probabilities: ...


def write_probabilities(
    path: Path, ids: Sequence[str], probabilities: Probabilities, taxonomy: Taxonomy
) -> None:
    with atomic.replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(
            file,
            format_version=versioned.FORMAT_VERSION,
            taxonomy=taxonomy.fingerprint,
            # An array of strings would pad every id to the longest.
            ids=np.array(json.dumps(list(ids)).encode()),
            conditionals=probabilities.conditionals,
            familiarity=probabilities.familiarity,
        )


def read_probabilities(path: Path, ids: Sequence[str], taxonomy: Taxonomy) -> Probabilities:
    """Reads a file that must cover exactly `ids`, and returns its rows in their order."""
    cure = "Delete that job's folder and train it again."
    try:
        with np.load(path) as file:
            versioned.check_version(int(file["format_version"]), path)
            fingerprint = str(file["taxonomy"])
            stored_ids = json.loads(file["ids"].item())
            stored = Probabilities(file["conditionals"], file["familiarity"])
    except UserError:
        raise
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is missing or damaged. {cure}") from error
    if fingerprint != taxonomy.fingerprint:
        raise UserError(f"{path} was made for another taxonomy. {cure}")
    if strays := set(stored_ids).symmetric_difference(ids):
        raise UserError(f"{path} holds other products, as id {min(strays)!r} shows. {cure}")
    return stored[pd.Index(stored_ids).get_indexer(list(ids))]
