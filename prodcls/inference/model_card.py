"""The record that makes a folder a finished model."""

import dataclasses

from prodcls import storage
from prodcls.config import Settings
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.shortcut import Shortcut
from prodcls.errors import UserError
from prodcls.evaluation.confidence import OperatingPoint
from prodcls.run_dir import Job, RunDir


@dataclasses.dataclass(frozen=True)
class ModelCard:
    """All that prediction needs besides the taxonomy and the weights.

    Attributes:
        columns, notation: How the training file was laid out.
        jobs: The trained members. Those of one name are averaged.
        shortcut: When the lexical member may answer alone, if ever.
    """

    settings: Settings
    columns: Columns
    notation: Notation
    jobs: list[Job]
    merger: Merger
    operating_point: OperatingPoint | None
    shortcut: Shortcut | None = None

    def write(self, folder: RunDir) -> None:
        storage.write_json(folder.model, dataclasses.asdict(self))

    @classmethod
    def read(cls, folder: RunDir) -> "ModelCard":
        if not folder.model.exists():
            raise UserError(
                f"{folder.path} is not finished. Repeat the command that started it."
                if folder.manifest.exists()
                else f"{folder.path} holds no model. Make one with `prodcls train`."
            )
        stored = storage.read_json(folder.model)
        point, shortcut = stored["operating_point"], stored.get("shortcut")
        return cls(
            Settings.from_dict(stored["settings"]),
            Columns.from_dict(stored["columns"]),
            Notation(**stored["notation"]),
            [Job(**job) for job in stored["jobs"]],
            Merger(**stored["merger"]),
            OperatingPoint(**point) if point else None,
            Shortcut(Merger(**shortcut["merger"]), shortcut["threshold"]) if shortcut else None,
        )
