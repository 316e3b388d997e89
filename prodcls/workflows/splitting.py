"""`split`: starts a run or a model, by storing its settings, products and folds."""

import dataclasses
import functools
import logging
import math
from pathlib import Path
from typing import Any

import pandas as pd

from prodcls.config import Settings
from prodcls.data.catalogue import Catalogue, fingerprint
from prodcls.data.folds import EVERY_FOLD, assign_folds, text_keys
from prodcls.data.variants import variant_groups
from prodcls.errors import UserError
from prodcls.members.base import MemberSpec
from prodcls.members.kinds import kind_of
from prodcls.plurals import counted
from prodcls.pretrained.hub import pin_encoder
from prodcls.runs import versioned
from prodcls.runs.layout import FolderKind, RunDir
from prodcls.runs.run import Run, write_products
from prodcls.taxonomy import Taxonomy, format_path

_log = logging.getLogger(__name__)
_FEWEST_PRODUCTS = 10
_MOST_AUTOMATIC_FOLDS = 20
# With a whole tree, fewer labels than this say less about confidence than other shops do.
_FEWEST_TO_HOLD_OUT = 50


def _uses_encoder(settings: Settings) -> bool:
    return any(kind_of(member).uses_encoder for member in settings.members)


def can_hold_out(labelled: pd.DataFrame) -> bool:
    """Whether a model of a whole tree has the labels to measure and fit itself on."""
    is_enough = len(labelled) and text_keys(labelled).nunique() >= _FEWEST_TO_HOLD_OUT
    return bool(is_enough) and labelled["path"].nunique() > 1


@dataclasses.dataclass(frozen=True)
class RunRequest:
    """What a run is to be.

    Attributes:
        test: The products that the folds predict, and that a second round pseudo-labels.
        unlabelled: For a model of the catalogue's whole tree, the shop's other products.
    """

    kind: FolderKind
    catalogue: Catalogue
    test: pd.DataFrame
    settings: Settings
    unlabelled: pd.DataFrame | None = None

    @functools.cached_property
    def tree(self) -> Taxonomy | None:
        """The whole tree, if the model is to have one."""
        if self.unlabelled is None:
            return None
        return Taxonomy(self.catalogue.tree, self.catalogue.official_ids)

    @functools.cached_property
    def holds_out(self) -> bool:
        """Whether there are folds. Without, the member that needs no labels is the whole model."""
        is_alone = len(self.settings.members) == 1
        return not (self.tree and is_alone) or can_hold_out(self.catalogue.labelled)

    @functools.cached_property
    def manifest(self) -> dict[str, Any]:
        """What `run.json` is to hold, and what a resumed run is compared by."""
        settings = self.settings
        if _uses_encoder(settings) and Path(settings.encoder).expanduser().is_dir():
            # Jobs may start in another working directory.
            encoder = Path(settings.encoder).expanduser().resolve()
            settings = dataclasses.replace(settings, encoder=str(encoder))
        parts = {"labelled": self.catalogue.labelled, "unlabelled": self.test}
        if self.unlabelled is not None:
            parts["shop's other"] = self.unlabelled
        return {
            "kind": self.kind,
            "settings": dataclasses.asdict(settings),
            "data": {k: f"{len(part):,} ({fingerprint(part)})" for k, part in parts.items()},
            "columns": dataclasses.asdict(self.catalogue.columns),
            "notation": dataclasses.asdict(self.catalogue.notation),
        }

    @functools.cached_property
    def taxonomy(self) -> Taxonomy:
        """The tree of the labelled products' paths."""
        return Taxonomy(self.catalogue.labelled["path"], self.catalogue.official_ids)

    def differences(self, folder: RunDir) -> list[str]:
        """Says how the run that is already in `folder`, if any, differs from this one."""
        folder.refuse_if_foreign(self.kind)
        if not folder.manifest.exists():
            return []
        stored = versioned.read_json(folder.manifest)
        with versioned.reading(folder.manifest):
            if stored["kind"] != self.kind:
                return [f"it is a {stored['kind']}, not a {self.kind}"]
            found = [
                f"the {part} products were {stored['data'][part]} and are now {now}"
                for part, now in self.manifest["data"].items()
                if stored["data"].get(part, now) != now
            ]
            # A setting that did not exist when the run started cannot have changed.
            given = {k: v for k, v in self.manifest["settings"].items() if k in stored["settings"]}
            changed_settings = Settings.from_dict(stored["settings"]).differences(given)
        if not found and folder.taxonomy.exists():
            old_ids = versioned.read_taxonomy(folder.taxonomy).official_ids
            if old_ids != self.taxonomy.official_ids:
                found.append("--taxonomy gives the categories other ids than it did")
        if not found and folder.labelled.exists():
            old_tree = versioned.read_taxonomy(folder.tree) if folder.tree.exists() else None
            if (old_tree and old_tree.fingerprint) != (self.tree and self.tree.fingerprint):
                found.append("--taxonomy has other categories than it did")
        return found + changed_settings


def check_request(request: RunRequest) -> None:
    """Refuses what cannot be trained, before anything is written."""
    for member in request.settings.members:
        kind_of(member)
    if request.holds_out:
        check_labels(request.catalogue.labelled, request.settings.folds)
    elif len(request.catalogue.tree) < 2:
        raise UserError("--taxonomy has only one category. Training needs at least two.")
    if request.settings.rounds > 1 and request.test.empty:
        flag = "--test" if request.kind == FolderKind.RUN else "--unlabelled"
        raise UserError(
            f"A second round needs products to pseudo-label. Pass {flag} or --rounds=1."
        )


def check_labels(labelled: pd.DataFrame, folds: int) -> None:
    """Refuses products that are too few to train on, or that have only one category."""
    distinct = text_keys(labelled).nunique()
    needed = max(_FEWEST_PRODUCTS, folds)
    if distinct < needed:
        raise UserError(
            f"Only {counted(distinct, 'different product')} had a category, and training needs "
            f"{needed}. Label more, or check --category_columns with `prodcls inspect`. "
            "With --taxonomy, the default recipe of `train` needs no labels."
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
        cure = "Use another folder" + (
            ", or --overwrite." if request.kind == FolderKind.MODEL else "."
        )
        state = "finished" if folder.model.exists() else "started"
        listed = "; ".join(differences)
        raise UserError(f"{folder.path} was {state} with other data or settings: {listed}. {cure}")
    if not folder.labelled.exists():
        settings = request.settings
        labelled = request.catalogue.labelled
        taxonomy = request.taxonomy
        pinned_encoder = settings.encoder
        if _uses_encoder(settings):
            pinned_encoder = pin_encoder(settings.encoder)
            _log.info("Encoder: %s", pinned_encoder)
        pinned = dataclasses.replace(settings, encoder=pinned_encoder)
        for member in settings.members:
            kind_of(member).check(MemberSpec(member, taxonomy, pinned))
        labelled = _with_folds(labelled, taxonomy, settings, request.holds_out)
        versioned.write_json(folder.manifest, request.manifest | {"pinned_encoder": pinned_encoder})
        versioned.write_json(folder.taxonomy, taxonomy.to_json())
        if request.tree and request.unlabelled is not None:
            versioned.write_json(folder.tree, request.tree.to_json())
            write_products(folder.unlabelled, request.unlabelled)
        write_products(folder.test, request.test)
        write_products(folder.labelled, labelled)
    return Run(folder)


def _with_folds(
    labelled: pd.DataFrame, taxonomy: Taxonomy, settings: Settings, holds_out: bool
) -> pd.DataFrame:
    classes = taxonomy.class_numbers(labelled["path"])
    others = [taxonomy.known_class_numbers(paths) for paths in labelled["other_paths"]]
    labelled = labelled.assign(label=classes, other_labels=others)
    if not holds_out:
        return labelled.assign(group=range(len(labelled)), fold=EVERY_FOLD)
    wanted = math.ceil(len(labelled) / settings.max_fold_size) if settings.max_fold_size else 0
    count = max(settings.folds, min(wanted, _MOST_AUTOMATIC_FOLDS))
    groups = variant_groups(labelled, settings.group_variants)
    if not groups.any():
        raise UserError("Every labelled product is a variant of one product. Label more.")
    return labelled.assign(group=groups, fold=assign_folds(groups, classes, count, settings.seed))
