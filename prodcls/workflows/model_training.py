"""`train`: hold products out to fit the blend, then learn from all of them."""

import dataclasses
import logging
import shutil

import pandas as pd

from prodcls.config import Resources, Settings
from prodcls.data.catalogue import Catalogue
from prodcls.errors import UserError
from prodcls.members.kinds import kind_of, tree_member
from prodcls.plurals import counted
from prodcls.runs.layout import FolderKind, Job, RunDir
from prodcls.runs.replacement import commit_replacement, drop_replacement, move_incoming
from prodcls.runs.run import Run
from prodcls.workflows.forecast import Forecast
from prodcls.workflows.jobs import run_job
from prodcls.workflows.merging import MergedRound, pseudo_label
from prodcls.workflows.splitting import RunRequest, can_hold_out, check_request, start_run

_log = logging.getLogger(__name__)
_MOST_UNLABELLED = 20_000
_MOST_PREDICTED = 1000  # The folds predict these, to see how they differ from the labelled ones.


def model_request(
    catalogue: Catalogue, settings: Settings, more_unlabelled: pd.DataFrame | None = None
) -> RunRequest:
    """Describes the model of a catalogue.

    Unlabelled products serve a second round, and show where in a whole tree the shop sells.
    """
    unlabelled = pd.concat([catalogue.unlabelled, more_unlabelled], ignore_index=True)
    # Their ids may come from different files, and nothing is reported under them.
    unlabelled["id"] = unlabelled.index.astype(str)
    has_tree = bool(catalogue.tree and tree_member(settings.members))
    if has_tree and not can_hold_out(catalogue.labelled):
        settings = dataclasses.replace(settings, rounds=1)  # No fold could give pseudo labels.
    sample = unlabelled.sample(min(len(unlabelled), _MOST_UNLABELLED), random_state=settings.seed)
    test = unlabelled if settings.rounds > 1 else sample[: _MOST_PREDICTED * has_tree]
    return RunRequest(FolderKind.MODEL, catalogue, test, settings, sample if has_tree else None)


def train_model(
    folder: RunDir, request: RunRequest, resources: Resources, overwrite: bool = False
) -> MergedRound:
    """Trains or resumes a model. With `overwrite`, the old one stays until the new is whole."""
    check_request(request)
    with folder.locked():
        move_incoming(folder)
        folder.refuse_if_foreign(request.kind)
        is_replaced = folder.model.exists() or folder.replacement.exists()
        if overwrite and (is_replaced or not _can_resume(folder, request)):
            replacement = RunDir(folder.replacement)
            if not _can_resume(replacement, request):
                drop_replacement(folder)
            _train(start_run(replacement, request), resources)
            commit_replacement(folder)
        else:
            run = start_run(folder, request)
            if folder.model.exists():
                _log.info("%s is already finished. --overwrite trains it again.", folder.path)
            _train(run, resources)
    return MergedRound(Run(folder), request.settings.rounds)


def _can_resume(folder: RunDir, request: RunRequest) -> bool:
    """Whether the folder is new, or holds this very request undamaged."""
    try:
        return not request.differences(folder) and (
            not folder.labelled.exists() or "fold" in Run(folder).labelled
        )
    except UserError:
        return False


def _train(run: Run, resources: Resources) -> None:
    rounds = range(1, run.settings.rounds + 1)
    if not run.folder.model.exists():
        forecast = Forecast(run)
        for round in rounds:
            if round > 1:
                _log.info("Pseudo-labelled %s", counted(pseudo_label(run), "product"))
            # Fine-tuning comes first, so that the forecast is early.
            for job in sorted(run.jobs(round), key=lambda job: not kind_of(job.member).fine_tunes):
                run_job(run, job, resources, take_pace=forecast.take_pace)
        merged = MergedRound(run, rounds[-1])
        final_jobs = [Job(member, None, merged.round) for member in merged.ensemble.members]
        for job in final_jobs:
            run_job(run, job, resources, take_pace=forecast.take_pace)
        merged.write_manifest(final_jobs)
    for job in (job for round in rounds for job in run.jobs(round)):
        shutil.rmtree(run.folder.job(job).member.path, ignore_errors=True)
