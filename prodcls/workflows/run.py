"""A run on disk: its settings, products, folds and jobs."""

import dataclasses
import functools
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prodcls.config import Options, Settings
from prodcls.data.catalogue import TEXT_COLUMNS, Catalogue, fingerprint
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.data.folds import assign_folds, text_keys
from prodcls.errors import UserError
from prodcls.modeling.pretrained import find_encoder, pin_encoder
from prodcls.runs import atomic, versioned
from prodcls.runs.layout import Job, RunDir
from prodcls.taxonomy import Taxonomy, format_path

_log = logging.getLogger(__name__)
_FEWEST_PRODUCTS = 10
_MOST_AUTOMATIC_FOLDS = 20


class Run:
    """Opens a folder that `start_run` has prepared."""

    def __init__(self, folder: RunDir) -> None:
        if not folder.manifest.exists() or not folder.labelled.exists():
            raise UserError(f"{folder.path} holds no run. Start one with `prodcls split`.")
        self.folder = folder
        manifest = versioned.read_json(folder.manifest)
        self.kind: str = manifest["kind"]
        self.settings = Settings.from_dict(manifest["settings"])
        # The encoder as it was fetched at the start, so that every job has the same weights.
        self.pinned_encoder: str = manifest.get("pinned_encoder") or self.settings.encoder
        self.columns = Columns.from_dict(manifest["columns"])
        self.notation = Notation(**manifest["notation"])
        self.taxonomy = Taxonomy.from_json(versioned.read_json(folder.taxonomy))

    @functools.cached_property
    def labelled(self) -> pd.DataFrame:
        return self.read_labelled(self.folder.labelled)

    @functools.cached_property
    def test(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder.test)

    def read_labelled(self, path: Path) -> pd.DataFrame:
        products = pd.read_parquet(path)
        paths = [self.taxonomy.classes[end] for end in products["end"]]
        return products.assign(path=pd.Series(paths, dtype=object))

    @functools.cached_property
    def folds(self) -> range:
        """The folds to train."""
        held_out = np.cumsum(np.bincount(self.labelled["fold"]))
        enough = np.searchsorted(held_out, self.settings.min_held_out or held_out[-1]) + 1
        return range(min(int(enough), len(held_out)))

    @functools.cached_property
    def held_out(self) -> pd.DataFrame:
        return self.labelled[self.labelled["fold"] < len(self.folds)].reset_index(drop=True)

    def jobs(self, round: int) -> list[Job]:
        return [Job(member, fold, round) for member in self.settings.members for fold in self.folds]

    def check_member(self, member: str) -> None:
        if member not in self.settings.members:
            members = ", ".join(self.settings.members)
            raise UserError(f"{self.folder.path} has no member {member!r}. Choose from: {members}.")

    def check_round(self, round: int) -> None:
        if not 1 <= round <= self.settings.rounds:
            raise UserError(f"This run has no round {round}; it has {self.settings.rounds}.")


def write_products(path: Path, products: pd.DataFrame) -> None:
    with atomic.replacing(path) as temporary:
        stored = products.filter(["id", *TEXT_COLUMNS, "end", "fold"])
        stored.to_parquet(temporary, index=False)


@dataclasses.dataclass(frozen=True)
class RunRequest:
    """What a run is to be.

    Attributes:
        kind: `run` keeps every fold's model; `model` ends by learning from all products.
        test: The products to predict, and to pseudo-label in a second round.
    """

    kind: str
    catalogue: Catalogue
    test: pd.DataFrame
    settings: Settings

    @functools.cached_property
    def manifest(self) -> dict[str, Any]:
        settings = self.settings
        if settings.needs_encoder and Path(settings.encoder).expanduser().is_dir():
            # Jobs may start in another working directory.
            encoder = Path(settings.encoder).expanduser().resolve()
            settings = dataclasses.replace(settings, encoder=str(encoder))
        parts = {"labelled": self.catalogue.labelled, "unlabelled": self.test}
        return {
            "kind": self.kind,
            "settings": dataclasses.asdict(settings),
            "data": {k: f"{len(part):,} ({fingerprint(part)})" for k, part in parts.items()},
            "columns": dataclasses.asdict(self.catalogue.columns),
            "notation": dataclasses.asdict(self.catalogue.notation),
        }

    def differences(self, folder: RunDir) -> list[str]:
        """How the run already in `folder`, if any, differs."""
        folder.refuse_if_foreign()
        if not folder.manifest.exists():
            return []
        stored = versioned.read_json(folder.manifest)
        if stored["kind"] != self.kind:
            return [f"it is a {stored['kind']}, not a {self.kind}"]
        changed_data = [
            f"the {part} products were {stored['data'][part]} and are now {now}"
            for part, now in self.manifest["data"].items()
            if stored["data"][part] != now
        ]
        old = Settings.from_dict(stored["settings"])
        return changed_data + setting_differences(old, self.manifest["settings"])


def setting_differences(stored: Options, given: dict[str, Any]) -> list[str]:
    def spell(value: Any) -> str:
        return ",".join(value) if isinstance(value, list | tuple) else str(value)

    pairs = {name: (spell(getattr(stored, name)), spell(new)) for name, new in given.items()}
    return [
        f"--{name} was {old} and is now {new}" for name, (old, new) in pairs.items() if old != new
    ]


def check_request(request: RunRequest) -> None:
    """Refuses what cannot be trained, before anything is written."""
    check_labels(request.catalogue.labelled, request.settings.folds)
    if request.settings.rounds > 1 and request.test.empty:
        flag = "--test" if request.kind == "run" else "--unlabelled"
        raise UserError(
            f"A second round needs products to pseudo-label. Pass {flag} or --rounds=1."
        )


def check_labels(labelled: pd.DataFrame, folds: int) -> None:
    distinct = text_keys(labelled).nunique()
    needed = max(_FEWEST_PRODUCTS, folds)
    if distinct < needed:
        raise UserError(
            f"Only {distinct} different products have a category, and training needs at least "
            f"{needed}. Label more, or check --category_columns with `prodcls inspect`."
        )
    sizes = labelled["path"].value_counts()
    if len(sizes) < 2:
        raise UserError(
            f"Every labelled product is in one category, {format_path(sizes.index[0])!r}. "
            "Training needs at least two."
        )
    if (sizes == 1).sum() > len(labelled) / 2:
        _log.warning("Most products are alone in their category. --max_depth would merge them.")


def start_run(folder: RunDir, request: RunRequest) -> Run:
    """Saves the products and their folds once. The caller holds the folder's lock."""
    if differences := request.differences(folder):
        cure = "Use another folder" + (", or --overwrite." if request.kind == "model" else ".")
        state = "finished" if folder.model.exists() else "started"
        raise UserError(f"{folder.path} was {state} otherwise: {'; '.join(differences)}. {cure}")
    if not folder.labelled.exists():
        settings = request.settings
        labelled = request.catalogue.labelled
        pinned_encoder = ""
        if settings.needs_encoder:
            pinned_encoder = pin_encoder(settings.encoder)
            find_encoder(pinned_encoder).check_suits(settings.members)
            _log.info("Encoder: %s", pinned_encoder)
        taxonomy = Taxonomy(labelled["path"], request.catalogue.official_ids)
        classes = taxonomy.class_numbers(labelled["path"])
        wanted = math.ceil(len(labelled) / settings.max_fold_size) if settings.max_fold_size else 0
        count = max(settings.folds, min(wanted, _MOST_AUTOMATIC_FOLDS))
        folds = assign_folds(labelled, classes, count, settings.seed)
        versioned.write_json(folder.manifest, request.manifest | {"pinned_encoder": pinned_encoder})
        versioned.write_json(folder.taxonomy, taxonomy.to_json())
        write_products(folder.test, request.test)
        write_products(folder.labelled, labelled.assign(end=classes, fold=folds))
    return Run(folder)
