"""A run on disk: its settings, products, folds and jobs."""

import dataclasses
import functools
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.config import Settings
from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.data.folds import EVERY_FOLD
from prodcls.errors import UserError
from prodcls.runs import versioned
from prodcls.runs.layout import FolderKind, Job, RunDir
from prodcls.runs.replacement import finish_replacement


class Run:
    """A run or a model that has been started, finished or not.

    Attributes:
        taxonomy: The tree of the labelled products' paths.
        tree: The whole of --taxonomy, if the model predicts all its nodes.
        pinned_settings: The settings with the encoder as it was fetched at the start, so that
            every job has the same weights.

    Example:
        run = Run(RunDir("checkpoints/demo"))
        run.labelled[["name", "path", "fold"]]
    """

    def __init__(self, folder: RunDir) -> None:
        finish_replacement(folder)
        if not folder.manifest.exists() or not folder.labelled.exists():
            raise UserError(
                f"{folder.path} holds no model or run. Make one with `prodcls train` or `split`."
            )
        self.folder = folder
        manifest = versioned.read_json(folder.manifest)
        with versioned.reading(folder.manifest):
            self.kind = FolderKind(manifest["kind"])
            self.settings = Settings.from_dict(manifest["settings"])
            self.pinned_settings = dataclasses.replace(
                self.settings, encoder=manifest["pinned_encoder"]
            )
            self.columns = Columns.from_dict(manifest["columns"])
            self.notation = Notation(**manifest["notation"])
        self.taxonomy = versioned.read_taxonomy(folder.taxonomy)
        self.tree = versioned.read_taxonomy(folder.tree) if folder.tree.exists() else None

    @functools.cached_property
    def labelled(self) -> pd.DataFrame:
        """The labelled products, each with its `path`, class number (`label`) and `fold`.

        Variants of one product share a `group`, and `other_labels` are its further classes.
        """
        return self.read_labelled(self.folder.labelled)

    @functools.cached_property
    def test(self) -> pd.DataFrame:
        """The products to predict."""
        return versioned.read_frame(self.folder.test)

    @functools.cached_property
    def unlabelled(self) -> pd.DataFrame | None:
        """The shop's other products, if the model has a whole tree."""
        return versioned.read_frame(self.folder.unlabelled) if self.tree else None

    def read_labelled(self, path: Path) -> pd.DataFrame:
        """Reads stored products that have labels or pseudo labels."""
        products = versioned.read_frame(path)
        with versioned.reading(path):
            return products.assign(
                path=pd.Series(self.taxonomy.paths(products["label"]), dtype=object)
            )

    @functools.cached_property
    def folds(self) -> range:
        """The folds to train. A model of a whole tree has none, if it has few labels."""
        if (self.labelled["fold"] == EVERY_FOLD).all():
            return range(0)
        held_out = np.cumsum(np.bincount(self.labelled["fold"]))
        enough = np.searchsorted(held_out, self.settings.min_held_out or held_out[-1]) + 1
        return range(min(int(enough), len(held_out)))

    @functools.cached_property
    def held_out(self) -> pd.DataFrame:
        """The labelled products that some trained fold holds out."""
        return self.labelled[self.labelled["fold"].isin(self.folds)].reset_index(drop=True)

    def jobs(self, round: int) -> list[Job]:
        """Returns a round's jobs: every member on every trained fold."""
        return [Job(member, fold, round) for member in self.settings.members for fold in self.folds]

    def check_member(self, member: str) -> None:
        """Refuses a member that this run lacks."""
        if member not in self.settings.members:
            members = ", ".join(self.settings.members)
            raise UserError(f"{self.folder.path} has no member {member!r}. Choose from: {members}.")

    def require_folds(self, purpose: str) -> None:
        """Refuses a model that held no product out. `purpose` is as in "A report"."""
        if not self.folds:
            raise UserError(
                f"{purpose} needs held-out products, and {self.folder.path} had too few labels to "
                "hold any out. `prodcls review` shows its answers."
            )

    def check_round(self, round: int) -> None:
        """Refuses a round that this run lacks."""
        if not 1 <= round <= self.settings.rounds:
            raise UserError(f"This run has no round {round}; it has {self.settings.rounds}.")


def write_products(path: Path, products: pd.DataFrame) -> None:
    """Stores products with their texts and, where they have them, labels and folds."""
    labelling = ["label", "other_labels", "weight", "group", "fold"] if "label" in products else []
    versioned.write_frame(path, products.filter(["id", *TEXT_COLUMNS, *labelling]))
