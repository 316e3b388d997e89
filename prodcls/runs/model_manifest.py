"""The record that makes a folder a finished model."""

import dataclasses

from prodcls.config import Settings
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.ensemble.cascade import Cascade
from prodcls.ensemble.merger import Merger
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
        cascade: When one member may answer alone, if ever.
        assurance, exact_assurance: The thresholds of the default path, and of --exact.
    """

    kind: FolderKind
    settings: Settings
    columns: Columns
    notation: Notation
    jobs: list[Job]
    merger: Merger
    cascade: Cascade | None
    assurance: Assurance
    exact_assurance: Assurance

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
                Merger.from_json(stored["merger"]),
                cascade and Cascade(Merger.from_json(cascade["merger"]), cascade["threshold"]),
                Assurance.from_json(stored["assurance"]),
                Assurance.from_json(stored["exact_assurance"]),
            )
