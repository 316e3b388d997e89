"""`export`: a model as a SavedModel, or one of its encoders as a TF1 checkpoint."""

import re
from collections.abc import Sequence
from pathlib import Path

from prodcls.config import LEXICAL
from prodcls.ensemble.merger import Merger
from prodcls.errors import UserError
from prodcls.modeling.pretrained import open_encoder
from prodcls.runs import atomic
from prodcls.runs.layout import Job, RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.workflows.merging import held_out_opinion
from prodcls.workflows.run import Run

# Exporting and serving hold every member in memory at once.
_MOST_WEIGHT_BYTES = 8 * 10**9


def pick_job(folder: RunDir, member: str, fold: int | None) -> Job:
    """The member's job that has weights, from the latest round. A run need not be finished."""
    run = Run(folder)
    run.check_member(member)
    if fold is None and run.kind == "run":
        fold = 0
    for round in range(run.settings.rounds, 0, -1):
        stored = folder.job(job := Job(member, fold, round))
        if stored.is_finished and stored.member.path.exists():
            return job
    raise UserError(f"{folder.path} has no finished weights for {job}.")


def input_names(extra_columns: Sequence[str]) -> list[str]:
    """A signature's inputs are named in lower-case ASCII, as TensorFlow would rename them."""
    names = ["name", "description"]
    for number, column in enumerate(extra_columns, 1):
        name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
        is_usable = name[:1].isalpha() and name not in names and not name.startswith("extra_")
        names.append(name if is_usable else f"extra_{number}")
    return names


def export_saved_model(folder: RunDir, output: Path, only: Job | None) -> tuple[Path, list[str]]:
    """Adds the next version under `output`, and returns its folder and the names of its inputs."""
    if only:
        run = Run(folder)
        jobs = [only]
        merger = _calibrate(run, only)
    else:
        manifest = ModelManifest.read(folder)
        run = Run(folder)
        jobs = manifest.jobs
        merger = manifest.merger
    if (size := folder.weight_bytes(jobs)) > _MOST_WEIGHT_BYTES:
        raise UserError(
            f"{folder.path} has {size / 1e9:.0f} GB of weights, and the limit for one export is "
            f"{_MOST_WEIGHT_BYTES / 1e9:.0f} GB. Choose a --member and a --fold."
        )
    # Late, so that a refusal does not wait for TensorFlow.
    from prodcls.export.saved_model import write_saved_model
    from prodcls.inference.members import load_member

    members = {
        name: [load_member(folder, j, run.taxonomy, run.settings) for j in jobs if j.member == name]
        for name in merger.weights
    }
    versions = [int(path.name) for path in output.glob("*") if path.name.isdecimal()]
    version = output / str(max(versions, default=0) + 1)
    inputs = input_names(run.columns.extra)
    with atomic.creating_folder(version) as temporary:
        write_saved_model(temporary, inputs, run.taxonomy, merger, members)
    return version, inputs


def _calibrate(run: Run, job: Job) -> Merger:
    """For one job alone, on its fold. A model's last job stands on the first fold's."""
    fold = job.fold or 0
    opinion = {job.member: held_out_opinion(run, Job(job.member, fold, job.round))}
    classes = run.labelled["end"][run.labelled["fold"] == fold].to_numpy()
    return Merger.fit(run.settings.merge, run.taxonomy, opinion, classes)


def export_checkpoint(folder: RunDir, output: Path, only: Job | None) -> Job:
    """Returns the job whose encoder was written."""
    jobs = [
        job
        for job in ([only] if only else ModelManifest.read(folder).jobs)
        if job.member != LEXICAL
    ]
    if not jobs:
        raise UserError("The lexical member has no encoder. Use --format=saved_model.")
    if len(jobs) > 1:
        raise UserError(
            f"{folder.path} has {len(jobs)} encoders. Choose one, as with "
            f"--member={jobs[0].member} --fold={jobs[0].fold or 0}."
        )
    with atomic.creating_folder(output) as temporary:
        from prodcls.modeling.weights import load_encoder, save_tf1_encoder

        source = open_encoder(folder.job(jobs[0]).member.encoder)
        save_tf1_encoder(load_encoder(source), source, temporary)
    return jobs[0]
