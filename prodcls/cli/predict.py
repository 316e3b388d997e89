"""Categorises products with a model or a finished run."""

from pathlib import Path

from prodcls.cli.arguments import Arguments
from prodcls.config import ReadOptions
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from prodcls.workflows.filling import fill_file
from prodcls.workflows.outputs import Output, input_files
from prodcls.workflows.prediction import OutputForm, Shard, predict_file


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add("input", "", "The products.", required=True)
    arguments.add("output", "", "The file to write: .csv, .tsv, .xlsx or .jsonl.", required=True)
    arguments.add("output_format", "table", "`mwpd` writes the challenge's format instead.")
    arguments.add("top_k", 1, "Add this many candidates, if more than 1.")
    arguments.add(
        "min_confidence",
        0.0,
        "Below it, back off to the deepest ancestor that is sure enough. With --fill: leave the "
        "product for review; there the default is the model's threshold for 95% accuracy.",
    )
    arguments.add("fill", False, "Write the input back with its empty categories filled in.")
    arguments.add("review", "", "With --fill, the list of unsure products; else OUTPUT_review.csv.")
    arguments.add(
        "overwrite", False, "Replace outputs that prodcls did not write, or that changed."
    )
    arguments.add("exact", False, "Run every member on every product in float32, which is slower.")
    arguments.add("shards", 1, "Cut the products into this many parts, in their order.")
    arguments.add("shard", 0, "The part to predict, from 0.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    min_confidence = arguments["min_confidence"]
    top_k = arguments["top_k"]
    if not 0 <= min_confidence <= 1 or top_k < 1:
        raise arguments.error("--min_confidence goes from 0 to 1, and --top_k from 1 up")
    if arguments["output_format"] not in ("table", "mwpd"):
        raise arguments.error("--output_format is `table` or `mwpd`")
    as_submission = arguments["output_format"] == "mwpd"
    if arguments["fill"] and (as_submission or top_k > 1):
        raise arguments.error("--fill keeps the input's columns, so it takes no other format")
    shard = Shard(arguments["shard"], arguments["shards"])
    if not 0 <= shard.number < shard.parts or (shard.parts > 1 and not arguments.given("shard")):
        raise arguments.error("--shards=N needs a --shard from 0 to N - 1")
    if arguments["fill"] and shard.parts > 1:
        raise arguments.error("--fill writes the whole file back, so it takes no --shards")
    folder = RunDir(arguments.path("model_dir"))
    predictor = Predictor(folder, arguments["exact"])
    options = arguments.options(ReadOptions)
    source = arguments.path("input")
    inputs = input_files([source], options, folder)
    purpose = "a filled file" if arguments["fill"] else "a list of predictions"
    output = Output(arguments.path("output"), purpose, arguments["overwrite"])
    output.check(inputs)
    if not arguments["fill"]:
        form = OutputForm(top_k, min_confidence, as_submission)
        count = predict_file(predictor, source, output, options, form, shard)
        print(f"{count:,} predictions: {output.path}")
        return

    review = Output(_review_path(arguments), "a review file", arguments["overwrite"])
    review.check(inputs)
    threshold = min_confidence if arguments.given("min_confidence") else None
    outcome = fill_file(predictor, source, output, review, options, threshold)
    print(
        f"Kept {outcome.kept:,} categories and filled {outcome.filled:,} at confidence "
        f"{outcome.threshold:g} or more: {output.path}\n"
        f"Left {outcome.to_review:,} products for review: {review.path}"
    )


def _review_path(arguments: Arguments) -> Path:
    output = arguments.path("output")
    if not arguments["review"]:
        return output.with_name(f"{Path(output.name.removesuffix('.gz')).stem}_review.csv")
    if arguments.path("review").resolve() == output.resolve():
        raise arguments.error("--review and --output must be different files")
    return arguments.path("review")
