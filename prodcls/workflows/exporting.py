"""`export`: a model as a SavedModel, or one of its encoders as a TF1 checkpoint."""

import re
from collections.abc import Sequence
from pathlib import Path

from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.merger import Merger
from prodcls.errors import UserError
from prodcls.inference.members import load_member
from prodcls.inference.predictor import Predictor
from prodcls.members.base import MemberSpec
from prodcls.pretrained.folder import open_encoder
from prodcls.runs import atomic
from prodcls.runs.checksums import verify_checksums
from prodcls.runs.layout import FolderKind, Job
from prodcls.runs.model_manifest import ModelManifest
from prodcls.runs.run import Run
from prodcls.workflows.held_out import HeldOutScores

# Exporting and serving hold every member in memory at once.
_MOST_WEIGHT_BYTES = 8 * 10**9


def pick_job(run: Run, member: str, fold: int | None) -> Job:
    """Returns the member's job that has weights, from the latest round that has one."""
    run.check_member(member)
    if fold is None and run.kind == FolderKind.RUN:
        fold = 0
    for round in range(run.settings.rounds, 0, -1):
        job = Job(member, fold, round)
        if run.folder.job(job).is_finished and run.folder.job(job).member.path.exists():
            return job
    raise UserError(f"{run.folder.path} has no finished weights for {job}.")


def input_names(extra_columns: Sequence[str]) -> list[str]:
    """Names a signature's inputs in lower-case ASCII, since TensorFlow would rename others."""
    names = ["name", "description"]
    for number, column in enumerate(extra_columns, 1):
        name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
        is_usable = name[:1].isalpha() and name not in names and not name.startswith("extra_")
        names.append(name if is_usable else f"extra_{number}")
    return names


def export_saved_model(
    run: Run, output: Path, only: Job | None, exact: bool
) -> tuple[Path, list[str]]:
    """Adds the next version under `output`, and returns its folder and the names of its inputs."""
    folder = run.folder
    predictor = None
    if only:
        run.require_folds("--member")
        jobs = [only]
        ensemble = Ensemble(run.taxonomy, _calibrate(run, only))
    else:
        predictor = Predictor(folder)
        jobs = predictor.manifest.jobs
        ensemble = predictor.members.ensemble
    if (size := folder.weight_bytes(jobs)) > _MOST_WEIGHT_BYTES:
        raise UserError(
            f"{folder.path} has {size / 1e9:.0f} GB of weights, and the limit for one export is "
            f"{_MOST_WEIGHT_BYTES / 1e9:.0f} GB. Choose a --member and a --fold."
        )
    # These load TensorFlow.
    from prodcls.export.answers import AnswersGraph
    from prodcls.export.saved_model import write_saved_model
    from prodcls.pretrained.file_errors import file_errors

    members: dict[str, list] = {}
    for job in jobs:
        spec = MemberSpec(job.member, run.taxonomy, run.settings, ensemble.tree)
        members.setdefault(job.member, []).append(load_member(spec, folder.job(job)))
    answers = None
    if predictor and predictor.learned:
        answers = AnswersGraph(predictor.answers, predictor.learned)
    versions = [int(path.name) for path in output.glob("*") if path.name.isdecimal()]
    version = output / str(max(versions, default=0) + 1)
    cascade = predictor.manifest.cascade if predictor and not exact else None
    inputs = input_names(run.columns.extra)
    with atomic.creating_folder(version) as temporary, file_errors(version):
        write_saved_model(temporary, inputs, ensemble, members, answers, cascade)
    return version, inputs


def _calibrate(run: Run, job: Job) -> Merger:
    """Calibrates one job alone: on its fold or, for a model's last job, on every fold."""
    folds = run.folds if job.fold is None else [job.fold]
    held_out = HeldOutScores(run, job.round, [job.member], folds)
    return Merger.calibrate(run.settings.merge, run.taxonomy, held_out.members, held_out.labels)


def export_checkpoint(run: Run, output: Path, only: Job | None) -> Job:
    """Writes the one fine-tuned encoder as a TF1 checkpoint, and returns its job."""
    folder = run.folder
    candidates = [only] if only else ModelManifest.read(folder).jobs
    jobs = [job for job in candidates if folder.job(job).member.encoder.exists()]
    if not jobs:
        raise UserError(
            f"The {candidates[0].member} member has no encoder. Use --format=saved_model."
        )
    if len(jobs) > 1:
        raise UserError(
            f"{folder.path} has {len(jobs)} encoders. Choose one, as with "
            f"--member={jobs[0].member} --fold={jobs[0].fold or 0}."
        )
    member = folder.job(jobs[0]).member
    verify_checksums(member)
    with atomic.creating_folder(output) as temporary:
        from prodcls.pretrained.file_errors import file_errors
        from prodcls.pretrained.weights import load_backbone, save_tf1_backbone

        source = open_encoder(member.encoder)
        with file_errors(output):
            save_tf1_backbone(load_backbone(source), source, temporary)
    return jobs[0]
