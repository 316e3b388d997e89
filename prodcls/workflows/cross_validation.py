"""The paper's pipeline: every member on every fold, a vote, pseudo labels, and all again."""

import logging
import shutil

from prodcls.config import LEXICAL, REPRESENTATIONS, Resources
from prodcls.modeling.pretrained import find_encoder
from prodcls.runs.layout import Job
from prodcls.runs.scheduler import Task, find_slots, run_tasks
from prodcls.workflows.merging import MergedRound, pseudo_label, vote
from prodcls.workflows.run import Run

_log = logging.getLogger(__name__)
_LEXICAL_BYTES_PER_PRODUCT = 2500
_SEQUENCE_LAYER_WIDTHS_SQUARED = 6
# Weights and Adam's two moments, twice over while saving, and two sets of best weights.
_COPIES_WHILE_TRAINING = 8


def disk_needed(run: Run, jobs: list[Job], at_once: int) -> int:
    if not jobs:
        return 0
    sizes = {LEXICAL: _LEXICAL_BYTES_PER_PRODUCT * len(run.labelled)}
    if run.settings.needs_encoder:
        shape = find_encoder(run.pinned_encoder).shape
        width = shape.hidden_size
        for name, spec in REPRESENTATIONS.items():
            sequence = len(spec.sequence_layers) * _SEQUENCE_LAYER_WIDTHS_SQUARED * width**2
            heads = max(4, spec.class_tokens + 1) * width * run.taxonomy.edge_count
            sizes[name] = 4 * (shape.parameter_count + sequence + heads)
    scored = len(run.test) + len(run.held_out) // len(run.folds)
    weights = [sizes[job.member] for job in jobs]
    kept = sum(weights) + len(jobs) * 4 * scored * run.taxonomy.edge_count
    return kept + at_once * _COPIES_WHILE_TRAINING * max(weights)


def job_task(run: Run, job: Job) -> Task:
    flags = {"run_dir": run.folder.path, **vars(job)}
    return Task(str(job), run.folder.job(job), "train_fold", flags)


def cross_validate(run: Run, resources: Resources) -> list[MergedRound]:
    slots = find_slots(resources)
    rounds = range(1, run.settings.rounds + 1)
    jobs = [job for round in rounds for job in run.jobs(round)]
    to_do = [job for job in jobs if not run.folder.job(job).is_finished]
    _log.info(
        "%d jobs (%d members x %d folds x %d rounds), %d finished, %d at a time. "
        "Disk needed: about %.1f GB, of %.0f GB free.",
        *(len(jobs), len(run.settings.members), len(run.folds), len(rounds)),
        *(len(jobs) - len(to_do), len(slots)),
        disk_needed(run, to_do, len(slots)) / 1e9,
        shutil.disk_usage(run.folder.path).free / 1e9,
    )
    merged = []
    for round in rounds:
        if round > 1:
            _log.info("%d test products have pseudo labels", pseudo_label(run))
        run_tasks([job_task(run, job) for job in run.jobs(round)], slots, resources)
        merged.append(vote(run, round))
    return merged
