"""Trains one member on one fold, on all visible GPUs or else the CPU. It resumes if stopped.

The settings are the run's. Any that are given here are only checked against them.
With TF_CONFIG set, the same command on each of its workers trains one member together.
"""

from prodcls.cli.arguments import Arguments
from prodcls.config import Resources, Settings
from prodcls.errors import UserError
from prodcls.runs.layout import Job, RunDir
from prodcls.runs.run import Run
from prodcls.workflows.jobs import run_job
from prodcls.workflows.workers import role_from_environment


def define(arguments: Arguments) -> None:
    arguments.add("run_dir", "", "A folder made by `prodcls split`.", required=True)
    arguments.add("member", "", "One of the run's members.", required=True)
    arguments.add("fold", 0, "The fold to hold out, from 0.", required=True)
    arguments.add("round", 1, "1, or 2 after `prodcls pseudo_label`.")
    arguments.add_recipe("", ["checkpoint_seconds"])


def run(arguments: Arguments) -> None:
    started = Run(RunDir(arguments.path("run_dir")))
    if differences := started.settings.differences(arguments.given_options(Settings)):
        raise UserError(
            f"{started.folder.path} was started with other settings: {'; '.join(differences)}. "
            "Split again into another folder."
        )
    job = Job(arguments["member"], arguments["fold"], arguments["round"])
    run_job(started, job, arguments.options(Resources), role_from_environment())
