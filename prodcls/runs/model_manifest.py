"""The record that makes a folder a finished model."""

import dataclasses

from prodcls.config import Settings
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.ensemble.cascade import Cascade
from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.whole_tree import WholeTree
from prodcls.errors import UserError
from prodcls.evaluation.confidence import Assurance
from prodcls.runs import versioned
from prodcls.runs.layout import FolderKind, Job, RunDir
from prodcls.runs.replacement import finish_replacement


@dataclasses.dataclass(frozen=True)
class ModelManifest:
    """All that prediction needs besides the taxonomy and the weights.

    Attributes:
        columns, notation: How the training file was laid out.
        jobs: The trained members. Those of one name are averaged.
        merger: None if no product was held out to fit one.
        cascade: When one member may answer alone, if ever.
        assurance, exact_assurance: The thresholds of `--fill`, by default and with --exact.
        whole_tree: How it predicts the categories that had no label, if it does.
    """

    kind: FolderKind
    settings: Settings
    columns: Columns
    notation: Notation
    jobs: list[Job]
    merger: Merger | None
    cascade: Cascade | None
    assurance: Assurance
    exact_assurance: Assurance
    whole_tree: WholeTree | None

    def ensemble(self, folder: RunDir) -> Ensemble:
        """Reads the folder's taxonomies, and returns what merges its members."""
        tree = versioned.read_taxonomy(folder.tree) if self.whole_tree else None
        return Ensemble(
            versioned.read_taxonomy(folder.taxonomy), self.merger, tree, self.whole_tree
        )

    def write(self, folder: RunDir) -> None:
        """Writes the manifest, which marks the folder as finished."""
        versioned.write_json(folder.model, dataclasses.asdict(self))

    @classmethod
    def read(cls, folder: RunDir) -> "ModelManifest":
        """Reads the manifest of a finished model or run."""
        finish_replacement(folder)
        if not folder.model.exists():
            raise UserError(
                f"{folder.path} is not finished. Repeat the command that started it."
                if folder.manifest.exists()
                else f"{folder.path} holds no model. Make one with `prodcls train`."
            )
        stored = versioned.read_json(folder.model)
        with versioned.reading(folder.model):
            cascade = stored["cascade"]
            return cls(
                FolderKind(stored["kind"]),
                Settings.from_dict(stored["settings"]),
                Columns.from_dict(stored["columns"]),
                Notation(**stored["notation"]),
                [Job(**job) for job in stored["jobs"]],
                stored["merger"] and Merger.from_json(stored["merger"]),
                cascade and Cascade(**cascade | {"merger": Merger.from_json(cascade["merger"])}),
                Assurance.from_json(stored["assurance"]),
                Assurance.from_json(stored["exact_assurance"]),
                stored["whole_tree"] and WholeTree(**stored["whole_tree"]),
            )
