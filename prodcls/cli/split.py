"""Starts a run: saves the settings, products and folds, and prints each job's flags."""

from collections.abc import Sequence

from prodcls.cli.arguments import Arguments
from prodcls.config import ReadOptions, Settings
from prodcls.data.catalogue import read_catalogue, read_unlabelled
from prodcls.runs.layout import FolderKind, RunDir
from prodcls.workflows.splitting import RunRequest, check_request, start_run


def define(arguments: Arguments, resources: Sequence[str] = ()) -> None:
    arguments.add("train", (), "The labelled files.", required=True)
    arguments.add("test", (), "The files to predict; otherwise the rows with no label are.")
    arguments.add("run_dir", "", "The run's folder.", required=True)
    arguments.add_options(ReadOptions)
    arguments.add_recipe("paper", resources)


def read_request(arguments: Arguments) -> RunRequest:
    options = arguments.options(ReadOptions)
    settings = arguments.options(Settings)
    catalogue = read_catalogue(arguments.paths("train"), options)
    files = arguments.paths("test")
    test = read_unlabelled(files, options, catalogue.columns) if files else catalogue.unlabelled
    request = RunRequest(FolderKind.RUN, catalogue, test, settings)
    check_request(request)
    return request


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("run_dir"))
    request = read_request(arguments)
    with folder.locked():
        started = start_run(folder, request)
    for round in range(1, started.settings.rounds + 1):
        for job in started.jobs(round):
            print(f"--round={job.round} --member={job.member} --fold={job.fold}")
