"""The paper's pipeline: every member on every fold, a vote, pseudo labels, and all again."""

import logging
import shutil

from prodcls.config import Resources
from prodcls.members.base import MemberSpec
from prodcls.members.kinds import kind_of
from prodcls.plurals import counted
from prodcls.runs.layout import Job
from prodcls.runs.run import Run
from prodcls.runs.scheduler import Task, find_slots, run_tasks
from prodcls.workflows.merging import MergedRound, pseudo_label, vote

_log = logging.getLogger(__name__)
# Weights and Adam's two moments, twice over while saving, and two sets of best weights.
_COPIES_WHILE_TRAINING = 8


def disk_needed(run: Run, jobs: list[Job], at_once: int) -> int:
    """Estimates the bytes that these jobs will keep, and those that they need meanwhile."""
    if not jobs:
        return 0
    specs = (MemberSpec(name, run.taxonomy, run.pinned_settings) for name in run.settings.members)
    sizes = {s.name: kind_of(s.name).estimate_bytes(s, len(run.labelled)) for s in specs}
    scored = len(run.test) + len(run.held_out) // len(run.folds)
    weights = [sizes[job.member] for job in jobs]
    kept = sum(weights) + len(jobs) * 4 * scored * run.taxonomy.edge_count
    return kept + at_once * _COPIES_WHILE_TRAINING * max(weights)


def job_task(run: Run, job: Job) -> Task:
    """Returns the `train_fold` command of a job, for the scheduler."""
    flags = {"run_dir": run.folder.path, **vars(job)}
    return Task(str(job), run.folder.job(job), "train_fold", flags)


def cross_validate(run: Run, resources: Resources) -> list[MergedRound]:
    """Runs every unfinished job and each round's vote, and returns the rounds."""
    slots = find_slots(resources)
    rounds = range(1, run.settings.rounds + 1)
    jobs = [job for round in rounds for job in run.jobs(round)]
    to_do = [job for job in jobs if not run.folder.job(job).is_finished]
    _log.info(
        "%s (%s x %s x %s), %d finished, %d at a time. "
        "Disk needed: about %.1f GB, of %.0f GB free.",
        counted(len(jobs), "job"),
        counted(len(run.settings.members), "member"),
        counted(len(run.folds), "fold"),
        counted(len(rounds), "round"),
        len(jobs) - len(to_do),
        len(slots),
        disk_needed(run, to_do, len(slots)) / 1e9,
        shutil.disk_usage(run.folder.path).free / 1e9,
    )
    merged = []
    for round in rounds:
        if round > 1:
            _log.info("Pseudo-labelled %s", counted(pseudo_label(run), "test product"))
        run_tasks([job_task(run, job) for job in run.jobs(round)], slots, resources)
        merged.append(vote(run, round))
    return merged
