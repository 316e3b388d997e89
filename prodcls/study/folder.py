"""A study on disk: its design, its sample, and the trials that it is made of."""

import dataclasses
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prodcls.config import Options, ReadOptions, Settings, StudyDesign, trial_setting_names
from prodcls.data.formats import require_file
from prodcls.errors import UserError
from prodcls.members.base import MemberSpec
from prodcls.members.kinds import KINDS, kind_of
from prodcls.pretrained.hub import pin_encoder
from prodcls.recipes import parse_settings
from prodcls.runs import versioned
from prodcls.runs.layout import FolderKind, StudyDir, Trial
from prodcls.study.sampling import draw_sample
from prodcls.taxonomy import Taxonomy

# These leave the sample and the finished trials as they are, so a study may be extended by them.
_MAY_CHANGE = ("encoders", "seeds")
# These decide the sample or the split, which all encoders share.
_SHARED_SETTINGS = ("seed", "input_mode")
_PARTS: dict[str, type[Options]] = {
    "design": StudyDesign,
    "settings": Settings,
    "reading": ReadOptions,
}


def split_entry(entry: str) -> tuple[str, dict[str, Any]]:
    """Splits `NAME:batch_size=8` into an encoder and the settings of its own."""
    name, *pairs = re.split(r":(?=\w+=)", entry)
    own = parse_settings([f"--{pair}" for pair in pairs], f"--encoders={entry}")
    if strays := own.keys() - set(trial_setting_names()).difference(_SHARED_SETTINGS):
        raise UserError(f"--encoders={entry}: one encoder cannot have its own {min(strays)}.")
    return name, own


def _member_of(name: str, design: StudyDesign) -> str:
    """An entry of --encoders may name a member that needs no encoder."""
    return name if name in KINDS and not KINDS[name].uses_encoder else design.representation


class Study:
    """Opens a folder that `start_study` has prepared."""

    def __init__(self, folder: StudyDir) -> None:
        if not folder.manifest.exists():
            raise UserError(f"{folder.path} holds no study. Start one with `prodcls study`.")
        self.folder = folder
        manifest = versioned.read_json(folder.manifest)
        self.design = StudyDesign.from_dict(manifest["design"])
        self.settings = Settings.from_dict(manifest["settings"])
        self._pinned_encoders: dict[str, str] = manifest["pinned_encoders"]
        self.classes: list[str] = manifest["classes"]
        self.per_class: int = manifest["per_class"]
        wanted = round(self.per_class * self.design.test_share)
        self.tested_per_class = min(max(wanted, 1), self.per_class - 1)

    def trials(self) -> list[Trial]:
        """Returns a trial for each seed, number of classes and encoder."""
        seeds = range(self.settings.seed, self.settings.seed + self.design.seeds)
        counts = range(1, len(self.classes) + 1)
        return [
            Trial(e, count, seed)
            for seed in seeds
            for count in counts
            for e in self.design.encoders
        ]

    def label(self, entry: str) -> str:
        """Returns an encoder's name, with its own settings only if they tell it from another."""
        names = [split_entry(other)[0] for other in self.design.encoders]
        return name if names.count(name := split_entry(entry)[0]) == 1 else entry

    def trial_settings(self, trial: Trial) -> Settings:
        """Returns the study's settings with the trial's encoder, seed and own settings."""
        name, own = split_entry(trial.encoder)
        member = _member_of(name, self.design)
        encoder = self._pinned_encoders.get(name, name)
        return dataclasses.replace(
            self.settings, members=(member,), encoder=encoder, seed=trial.seed, **own
        )

    def split(self, trial: Trial) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Returns the training and the test products. A class's split depends on the seed alone."""
        sample = versioned.read_frame(self.folder.sample)
        sample = sample[sample["class"] < trial.classes].reset_index(drop=True)
        sample["path"] = [(self.classes[number],) for number in sample["class"]]
        rngs = (np.random.default_rng([trial.seed, number]) for number in range(trial.classes))
        is_test = (
            np.concatenate([r.permutation(self.per_class) for r in rngs]) < self.tested_per_class
        )
        return sample[~is_test].reset_index(drop=True), sample[is_test].reset_index(drop=True)


def _digest(path: Path) -> str:
    require_file(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _differences(stored: dict[str, Any], request: dict[str, Any]) -> list[str]:
    found = [] if stored["inputs"] == request["inputs"] else ["the input files have changed"]
    for part, kind in _PARTS.items():
        given = {name: value for name, value in request[part].items() if name not in _MAY_CHANGE}
        found += kind.from_dict(stored[part]).differences(given)
    return found


def start_study(
    folder: StudyDir,
    files: Sequence[Path],
    options: ReadOptions,
    design: StudyDesign,
    settings: Settings,
) -> Study:
    """Draws the sample once. The caller holds the folder's lock."""
    folder.refuse_if_foreign()
    stored = versioned.read_json(folder.manifest) if folder.manifest.exists() else {}
    pinned_encoders = stored.get("pinned_encoders", {})
    for name, own in map(split_entry, design.encoders):
        member = _member_of(name, design)
        if kind_of(member).uses_encoder and name not in pinned_encoders:
            pinned_encoders[name] = pin_encoder(name)
        own_settings = dataclasses.replace(settings, encoder=pinned_encoders.get(name, ""), **own)
        kind_of(member).check(MemberSpec(member, Taxonomy([]), own_settings))
    request = {
        "kind": FolderKind.STUDY,
        "pinned_encoders": pinned_encoders,
        "inputs": list(map(_digest, files)),
        "design": dataclasses.asdict(design),
        "settings": dataclasses.asdict(settings),
        "reading": dataclasses.asdict(options),
    }
    if stored:
        if differences := _differences(stored, request):
            raise UserError(
                f"{folder.path} was started with other data or settings: {'; '.join(differences)}. "
                "Use another folder."
            )
        versioned.write_json(folder.manifest, stored | request)
    if not folder.sample.exists():
        classes, sample = draw_sample(files, options, design, settings)
        drawn = {"classes": classes, "per_class": len(sample) // len(classes)}
        versioned.write_json(folder.manifest, request | drawn)
        versioned.write_frame(folder.sample, sample)
    return Study(folder)
