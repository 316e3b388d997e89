"""Trains and tests one encoder on one number of classes. `prodcls study` runs this for each."""

from prodcls.cli.arguments import Arguments
from prodcls.config import Resources
from prodcls.runs.layout import StudyDir, Trial
from prodcls.study.folder import Study
from prodcls.study.trials import run_trial


def define(arguments: Arguments) -> None:
    arguments.add("output_dir", "", "A folder that `prodcls study` has started.", required=True)
    arguments.add("encoder", "", "One entry of its --encoders.", required=True)
    arguments.add("classes", 0, "The number of classes.", required=True)
    arguments.add("seed", 0, "One of its seeds.", required=True)
    arguments.add_options(Resources, ["checkpoint_seconds"])


def run(arguments: Arguments) -> None:
    trial = Trial(arguments["encoder"], arguments["classes"], arguments["seed"])
    run_trial(Study(StudyDir(arguments.path("output_dir"))), trial, arguments.options(Resources))
