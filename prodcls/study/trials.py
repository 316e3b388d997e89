"""Runs a study's trials, each as a process whose memory is its own, and sums them up."""

import logging
import re
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.config import Resources
from prodcls.errors import UserError
from prodcls.members.base import Member, MemberSpec, TrainingTask
from prodcls.members.kinds import kind_of
from prodcls.plurals import counted
from prodcls.runs import atomic, versioned
from prodcls.runs.atomic import save_table
from prodcls.runs.layout import Trial
from prodcls.runs.scheduler import Task, find_slots, run_tasks
from prodcls.study.folder import Study
from prodcls.study.page import render_study
from prodcls.study.scores import Findings, Outcome, gather_findings
from prodcls.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def run_study(study: Study, resources: Resources) -> Findings:
    """Runs every unfinished trial, and writes the tables and the page."""
    folder = study.folder
    trials = study.trials()
    _log.info(
        "%s of %s, %d of them for testing. %s, %d finished.",
        counted(len(study.classes), "class", "classes"),
        counted(study.per_class, "product"),
        study.tested_per_class,
        counted(len(trials), "trial"),
        sum(folder.trial(trial).is_finished for trial in trials),
    )
    tasks = [
        Task(str(t), folder.trial(t), "study_trial", {"output_dir": folder.path, **vars(t)})
        for t in trials
    ]
    run_tasks(tasks, find_slots(resources), resources)

    outcomes = [
        Outcome(study.label(t.encoder), t.seed, **versioned.read_json(folder.trial(t).result))
        for t in trials
    ]
    findings = gather_findings(study.classes, outcomes)
    save_table(folder.results, [findings.results])
    save_table(folder.per_class, [findings.per_class])
    save_table(folder.fits, [findings.fits])
    page = render_study(folder.path.resolve().name, findings, study.design, study.settings)
    atomic.write_bytes(folder.report, page.encode())
    return findings


def run_trial(study: Study, trial: Trial, resources: Resources) -> None:
    """Trains and tests one trial, unless it is finished."""
    if trial not in study.trials():
        raise UserError(f"{study.folder.path} has no trial of {trial}.")
    folder = study.folder.trial(trial)
    with folder.locked():
        if not folder.is_finished:
            training, test = study.split(trial)
            taxonomy = Taxonomy(training["path"])
            member, seconds = _fit(study, trial, training, taxonomy, resources)
            numbers = np.array([study.classes.index(name) for (name,) in taxonomy.classes])
            predicted = numbers[member.score(test).conditionals.argmax(axis=1)]
            confusion = np.zeros((trial.classes, trial.classes), int)
            np.add.at(confusion, (test["class"], predicted), 1)
            costs = {"seconds": seconds, "peak_memory_gb": _peak_memory_bytes() / 1e9}
            counts = {"training_products": len(training), "confusion": confusion.tolist()}
            versioned.write_json(folder.result, costs | counts)
            _log.info("%s: accuracy %.1f", trial, 100 * confusion.trace() / len(test))
        folder.tidy()


def _fit(
    study: Study, trial: Trial, training: pd.DataFrame, taxonomy: Taxonomy, resources: Resources
) -> tuple[Member, float]:
    """Also returns the seconds spent learning, over all starts. The test products have no say."""
    settings = study.trial_settings(trial)
    spec = MemberSpec(settings.members[0], taxonomy, settings)
    task = TrainingTask(
        spec, training, training[:0], study.folder.trial(trial), str(trial), resources
    )
    member_class = kind_of(spec.name).member_class
    started = time.perf_counter()
    member, record = member_class.fit(task)
    in_epochs = sum(epoch["seconds"] for epoch in record.history)
    return member, in_epochs or time.perf_counter() - started


def _peak_memory_bytes() -> int:
    if sys.platform == "linux":  # There, getrusage would count the parent's peak as this one's.
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
