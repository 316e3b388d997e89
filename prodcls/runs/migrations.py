"""Brings what an earlier release stored up to today's format, in memory, as it is read.

Nothing on disk changes, so a read-only folder opens too. Each file carries its own version,
because a run that is resumed holds files from both releases.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prodcls.data.folds import EVERY_FOLD
from prodcls.errors import NewerFormatError


def _from_1_to_2(name: str, content: Any) -> Any:
    match name:
        case "run.json":
            content["pinned_encoder"] = content["settings"]["encoder"]
        case "model.json":
            is_model = all(job["fold"] is None for job in content["jobs"])
            content["kind"] = "model" if is_model else "run"
            content["cascade"] = content.pop("shortcut", None)
            for owner in filter(None, (content, content["cascade"])):
                owner["merger"]["trust_model"] = None
            assurance = {"point": content.pop("operating_point"), "error_rates": []}
            content |= {"assurance": assurance, "exact_assurance": assurance, "whole_tree": None}
        case "classes.json":
            content["feature_names"] = None
        case "study.json":
            content |= {"kind": "study", "pinned_encoders": {}}
        case "taxonomy.json":
            content["classes"] = content.pop("ends")
        case "result.json" if "history" in content:
            content.setdefault("best_epoch", 0)
        case "labelled.parquet":
            added = {"group": range(len(content)), "other_labels": [[]] * len(content)}
            content = content.rename(columns={"end": "label"}).assign(**added)
        case "pseudo_labels.parquet":
            content = content.rename(columns={"end": "label"}).assign(fold=EVERY_FOLD)
    return content


def _from_2_to_3(name: str, content: Any) -> Any:
    """Version 3 also lists n-grams in any order, which version 2 would have misread."""
    if name == "model.json" and content["cascade"]:
        content["cascade"]["quick_threshold"] = content["cascade"]["threshold"]
    return content


# The N-th function takes a file's name and its content in version N, and returns version N + 1.
_MIGRATIONS: list[Callable[[str, Any], Any]] = [_from_1_to_2, _from_2_to_3]
FORMAT_VERSION = len(_MIGRATIONS) + 1


def migrate(path: Path, content: Any, version: object) -> Any:
    """Returns the content of a JSON file, a table or an archive as today's format has it."""
    if not isinstance(version, int) or version < 1:
        raise ValueError("it states no format version")
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format version {version}, and this prodcls reads up to version "
            f"{FORMAT_VERSION}. Upgrade prodcls."
        )
    for migration in _MIGRATIONS[version - 1 :]:
        content = migration(path.name, content)
    return content
