"""Averages each member's folds and merges the members. The last round finishes the run."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import print_held_out
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.merging import vote


def define(arguments: Arguments) -> None:
    arguments.add("run_dir", "", "The run's folder.", required=True)
    arguments.add("round", 0, "The round to merge; 0 takes the latest that has begun.")


def run(arguments: Arguments) -> None:
    started = Run(RunDir(arguments.path("run_dir")))
    round = arguments["round"] or (2 if started.folder.round(2).exists() else 1)
    print_held_out(vote(started, round))
    if len(started.test):
        print(f"\nPredictions: {started.folder.round_predictions(round)}")
