"""`train`: hold products out to fit the blend, then learn from all of them."""

import logging
import shutil

import pandas as pd

from prodcls.config import Resources, Settings
from prodcls.data.catalogue import Catalogue
from prodcls.plurals import counted
from prodcls.runs.layout import FolderKind, Job, RunDir
from prodcls.runs.run import Run
from prodcls.workflows.jobs import run_job
from prodcls.workflows.merging import MergedRound, pseudo_label
from prodcls.workflows.splitting import RunRequest, check_request, start_run

_log = logging.getLogger(__name__)


def model_request(
    catalogue: Catalogue, settings: Settings, more_unlabelled: pd.DataFrame | None = None
) -> RunRequest:
    """Describes the model of a catalogue. Unlabelled products serve only a second round."""
    unlabelled = pd.concat([catalogue.unlabelled, more_unlabelled], ignore_index=True)
    # Their ids may come from different files, and nothing is reported under them.
    unlabelled["id"] = unlabelled.index.astype(str)
    return RunRequest(
        FolderKind.MODEL, catalogue, unlabelled[: None if settings.rounds > 1 else 0], settings
    )


def train_model(
    folder: RunDir, request: RunRequest, resources: Resources, overwrite: bool = False
) -> MergedRound:
    """Trains or resumes a model. With `overwrite`, the old one stays until the new is whole."""
    check_request(request)
    with folder.locked():
        differs = bool(request.differences(folder))
        if overwrite and (differs or folder.model.exists() or folder.replacement.exists()):
            replacement = RunDir(folder.replacement)
            if request.differences(replacement):
                folder.drop_replacement()
            _train(start_run(replacement, request), resources)
            folder.copy_from(replacement)
            folder.drop_replacement()
        else:
            run = start_run(folder, request)
            if folder.model.exists():
                _log.info("%s is already finished. --overwrite trains it again.", folder.path)
            _train(run, resources)
    return MergedRound(Run(folder), request.settings.rounds)


def _train(run: Run, resources: Resources) -> None:
    rounds = range(1, run.settings.rounds + 1)
    if not run.folder.model.exists():
        for round in rounds:
            if round > 1:
                _log.info("Pseudo-labelled %s", counted(pseudo_label(run), "product"))
            for job in run.jobs(round):
                run_job(run, job, resources)
        merged = MergedRound(run, rounds[-1])
        final_jobs = [Job(member, None, merged.round) for member in merged.merger.weights]
        for job in final_jobs:
            run_job(run, job, resources)
        merged.write_manifest(final_jobs)
    for job in (job for round in rounds for job in run.jobs(round)):
        shutil.rmtree(run.folder.job(job).member.path, ignore_errors=True)
