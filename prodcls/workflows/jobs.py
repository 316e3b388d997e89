"""`train_fold`: trains one member on one fold, or on all products."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from prodcls.config import Resources
from prodcls.data.folds import EVERY_FOLD, text_keys
from prodcls.errors import UserError
from prodcls.members.base import FinishedFold, MemberSpec, TrainingTask
from prodcls.members.kinds import kind_of
from prodcls.progress import TakePace, format_duration
from prodcls.runs import atomic, versioned
from prodcls.runs.checksums import verify_checksums, write_checksums
from prodcls.runs.layout import FolderKind, Job
from prodcls.runs.probability_files import write_probabilities
from prodcls.runs.run import Run
from prodcls.workflows.workers import Role

_log = logging.getLogger(__name__)


def split_products(run: Run, job: Job) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the products that a job learns from, and those that it holds out."""
    is_held_out = run.labelled["fold"] == job.fold
    training = run.labelled[~is_held_out]
    held_out = run.labelled[is_held_out]
    if job.round > 1:
        if not run.folder.pseudo_labels.exists():
            raise UserError(
                f"Round 2 needs `prodcls pseudo_label --run_dir={run.folder.path}` first."
            )
        pseudo = run.read_labelled(run.folder.pseudo_labels)
        is_own = pseudo["fold"].isin([EVERY_FOLD, job.fold])
        # Round 1 learned a held-out product's label, and would pass it on through a copy.
        is_copy = text_keys(pseudo).isin(set(text_keys(held_out)))
        training = pd.concat([training, pseudo[is_own & ~is_copy]], ignore_index=True)
    return training, held_out


def run_job(
    run: Run,
    job: Job,
    resources: Resources,
    role: Role = "alone",
    take_pace: TakePace | None = None,
) -> None:
    """Trains the job, resumes it, or skips it if it is finished."""
    run.check_round(job.round)
    run.check_member(job.member)
    if job.fold is not None and job.fold not in run.folds:
        raise UserError(f"This run has no fold {job.fold}. Choose from 0 to {run.folds[-1]}.")
    folder = run.folder.job(job)
    kind = kind_of(job.member)
    if role == "worker":
        if folder.is_finished or not kind.fine_tunes:
            _log.info("%s: nothing for this worker to do", job)
        else:
            with _training_task(run, job, resources, role) as task:
                kind.member_class.fit(task)
        return
    with folder.locked():
        if folder.is_finished:
            _log.info("%s: already finished", job)
        else:
            with _training_task(run, job, resources, role if kind.fine_tunes else "alone") as task:
                _train_and_write(run, job, dataclasses.replace(task, take_pace=take_pace))
        folder.tidy()


@contextlib.contextmanager
def _training_task(run: Run, job: Job, resources: Resources, role: Role) -> Iterator[TrainingTask]:
    """Yields the job's task, and keeps its workers together until the block ends."""
    training, held_out = split_products(run, job)
    first_fold = None
    if job.fold is None and kind_of(job.member).fine_tunes:
        finished = run.folder.job(Job(job.member, 0, job.round))
        unseen_rows = np.flatnonzero(training["fold"] == 0)
        best_epoch = versioned.read_json(finished.result)["best_epoch"]
        verify_checksums(finished.member)
        first_fold = FinishedFold(finished.member, unseen_rows, best_epoch)
    with contextlib.ExitStack() as stack:
        workers = None
        if role != "alone":
            from prodcls.training.worker_group import WorkerGroup  # It loads TensorFlow.

            workers = stack.enter_context(WorkerGroup.joined(is_chief=role == "chief"))
        spec = MemberSpec(job.member, run.taxonomy, run.pinned_settings, run.tree)
        folder = run.folder.job(job)
        yield TrainingTask(
            spec,
            training,
            held_out,
            folder,
            str(job),
            resources,
            first_fold,
            workers,
            run.unlabelled,
        )


def _train_and_write(run: Run, job: Job, task: TrainingTask) -> None:
    """Writes the weights, the probability files and last of all the result."""
    _log.info("%s: training", job)
    folder = task.folder
    started = time.monotonic()
    member, record = kind_of(job.member).member_class.fit(task)
    # Of a model's folds, only the first is read again: a warm start continues from it.
    is_continued = job.fold == 0 and kind_of(job.member).fine_tunes
    if run.kind == FolderKind.RUN or job.fold is None or is_continued:
        atomic.remove_partial_files(folder.path)
        folder.member.path.mkdir(exist_ok=True)
        member.save(folder.member, fast=job.fold is None)
        write_checksums(folder.member)
    for path, products in ((folder.held_out, task.held_out), (folder.test, run.test)):
        if len(products) and job.fold is not None:
            scores = member.score(products)
            if path == folder.test:  # Nothing reads these there, and they are large.
                scores = dataclasses.replace(scores, whole_tree=None, name_scores=None)
            write_probabilities(path, products["id"], scores, run.taxonomy)
    versioned.write_json(folder.result, {"products": len(task.products), **record._asdict()})
    _log.info("%s: finished in %s", job, format_duration(time.monotonic() - started))
