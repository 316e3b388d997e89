"""Trains a finished model on a catalogue. The same command resumes after a stop."""

import dataclasses

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import print_held_out
from prodcls.config import ReadOptions, Resources, Settings
from prodcls.data.catalogue import read_catalogue, read_unlabelled
from prodcls.recipes import recipe_names
from prodcls.runs.layout import RunDir
from prodcls.workflows.model_training import model_request, train_model
from prodcls.workflows.recipe_choice import choose_settings


def define(arguments: Arguments) -> None:
    arguments.add("train", (), "The files to learn from.", required=True)
    arguments.add("model_dir", "", "The model's folder.", required=True)
    arguments.add("unlabelled", (), "More products to pseudo-label; it sets --rounds=2.")
    arguments.add("overwrite", False, "Replace a model in the folder, once the new one is ready.")
    arguments.add_options(ReadOptions)
    arguments.add_recipe("default", ["checkpoint_seconds"])


def run(arguments: Arguments) -> None:
    options = arguments.options(ReadOptions)
    settings = arguments.options(Settings)
    folder = RunDir(arguments.path("model_dir"))
    catalogue = read_catalogue(arguments.paths("train"), options)
    if arguments["recipe"] in recipe_names():  # The user's own file is taken as it is.
        to_resume = None if arguments["overwrite"] else folder
        settings = choose_settings(arguments["recipe"], arguments.overrides, catalogue, to_resume)
    more = None
    if arguments["unlabelled"]:
        more = read_unlabelled(arguments.paths("unlabelled"), options, catalogue.columns)
        if arguments.overrides.get("rounds") == 1:
            raise arguments.error("--unlabelled serves a second round, which --rounds=1 rules out")
        settings = dataclasses.replace(settings, rounds=2)
    request = model_request(catalogue, settings, more)
    print_held_out(
        train_model(folder, request, arguments.options(Resources), arguments["overwrite"])
    )
    print(f"\nModel: {folder.path}")
