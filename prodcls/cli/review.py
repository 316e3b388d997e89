"""Asks about the products whose answers settle the most others: on a page, or in a file."""

from prodcls.cli.arguments import Arguments
from prodcls.config import ReadOptions
from prodcls.data.writing.tables import check_table_name
from prodcls.inference.predictor import Predictor
from prodcls.plurals import counted
from prodcls.runs.layout import RunDir
from prodcls.server.listening import listen
from prodcls.server.review_app import run_review_page
from prodcls.workflows.outputs import Output, input_files
from prodcls.workflows.reviewing import MOST_QUESTIONS, Review


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add("input", "", "The products.", required=True)
    arguments.add("output", "", "Write the questions into this file, and open no page.")
    arguments.add("count", 20, "With --output, how many questions.")
    arguments.add("overwrite", False, "Replace the output even if it has been edited.")
    arguments.add("min_confidence", 0.0, "From here a product is settled; else the model's own.")
    arguments.add("host", "127.0.0.1", "The address that the page listens on.")
    arguments.add("port", 0, "Its port; 0 takes a free one.")
    arguments.add("browser", True, "In a terminal, open the page in a browser.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    _check_flags(arguments)
    predictor = Predictor(RunDir(arguments.path("model_dir")), for_fills=True)
    options = arguments.options(ReadOptions)
    source = arguments.path("input")
    threshold = arguments["min_confidence"] if arguments.given("min_confidence") else None
    if not arguments["output"]:
        with listen(arguments["host"], arguments["port"]) as listener:
            review = Review(predictor, source, options, threshold)
            run_review_page(review, listener, arguments["browser"])
        return
    output = Output(arguments.path("output"), "a review file", arguments["overwrite"])
    check_table_name(output.path)
    output.check(input_files([source], options, predictor.folder))
    count = Review(predictor, source, options, threshold).write_questions(
        output, arguments["count"]
    )
    print(f"{counted(count, 'question')}: {output.path}")
    print(
        "Write a candidate's number or a category under `answer`, then run `prodcls learn`."
        if count
        else "Every product is settled. `prodcls predict --fill` writes the file to import."
    )


def _check_flags(arguments: Arguments) -> None:
    if not 0 <= arguments["min_confidence"] <= 1 or not 1 <= arguments["count"] <= MOST_QUESTIONS:
        raise arguments.error(
            f"--min_confidence goes from 0 to 1, and --count from 1 to {MOST_QUESTIONS:,}"
        )
    for flag in ("host", "port") if arguments["output"] else ("count", "overwrite"):
        if arguments.given(flag):
            need = "is for the page, so it takes no" if arguments["output"] else "needs an"
            raise arguments.error(f"--{flag} {need} --output")
