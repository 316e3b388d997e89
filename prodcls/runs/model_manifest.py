"""The record that makes a folder a finished model."""

import dataclasses

from prodcls.config import Settings
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.ensemble.cascade import Cascade
from prodcls.ensemble.merger import Merger
from prodcls.errors import UserError
from prodcls.evaluation.confidence import OperatingPoint
from prodcls.runs import versioned
from prodcls.runs.layout import FolderKind, Job, RunDir


@dataclasses.dataclass(frozen=True)
class ModelManifest:
    """All that prediction needs besides the taxonomy and the weights.

    Attributes:
        columns, notation: How the training file was laid out.
        jobs: The trained members. Those of one name are averaged.
        cascade: When one member may answer alone, if ever.
    """

    kind: FolderKind
    settings: Settings
    columns: Columns
    notation: Notation
    jobs: list[Job]
    merger: Merger
    operating_point: OperatingPoint | None
    cascade: Cascade | None

    def write(self, folder: RunDir) -> None:
        """Writes the manifest, which marks the folder as finished."""
        versioned.write_json(folder.model, dataclasses.asdict(self))

    @classmethod
    def read(cls, folder: RunDir) -> "ModelManifest":
        """Reads the manifest of a finished model or run."""
        if not folder.model.exists():
            raise UserError(
                f"{folder.path} is not finished. Repeat the command that started it."
                if folder.manifest.exists()
                else f"{folder.path} holds no model. Make one with `prodcls train`."
            )
        stored = versioned.read_json(folder.model)
        point = stored["operating_point"]
        cascade = stored["cascade"]
        return cls(
            FolderKind(stored["kind"]),
            Settings.from_dict(stored["settings"]),
            Columns.from_dict(stored["columns"]),
            Notation(**stored["notation"]),
            [Job(**job) for job in stored["jobs"]],
            Merger(**stored["merger"]),
            OperatingPoint(**point) if point else None,
            Cascade(Merger(**cascade["merger"]), cascade["threshold"]) if cascade else None,
        )
