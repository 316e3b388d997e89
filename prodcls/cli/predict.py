"""Categorises products with a model or a finished run."""

from pathlib import Path

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import GENERAL_ESTIMATE, printable
from prodcls.config import ReadOptions
from prodcls.evaluation.confidence import TARGET_ACCURACY
from prodcls.inference.explanation import Explainer
from prodcls.inference.predictor import Predictor
from prodcls.plurals import counted
from prodcls.runs.layout import RunDir
from prodcls.workflows.filling import FillOutcome, fill_file
from prodcls.workflows.outputs import Output, input_files
from prodcls.workflows.prediction import OutputForm, Shard, predict_file

_SHOWN_PROBLEMS = 5
_WHOLE_FILE_HINT = "--whole_file writes every row and column."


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
    arguments.add(
        "fill", False, "Fill in empty categories, and write a file for the shop to import."
    )
    arguments.add("explain", False, "Add the words that counted, and similar labelled products.")
    arguments.add("whole_file", False, "With --fill, write every row and column of the input.")
    arguments.add("review", "", "With --fill, the list of unsure products; else OUTPUT_review.csv.")
    arguments.add(
        "overwrite", False, "Replace outputs that prodcls did not write, or that changed."
    )
    arguments.add("exact", False, "Run every member on every product in float32, which is slower.")
    arguments.add("shards", 1, "Cut the products into this many parts, in their order.")
    arguments.add("shard", 0, "The part to predict, from 0.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    _check_flags(arguments)
    folder = RunDir(arguments.path("model_dir"))
    predictor = Predictor(folder, arguments["exact"], for_fills=arguments["fill"])
    options = arguments.options(ReadOptions)
    source = arguments.path("input")
    inputs = input_files([source], options, folder)
    purpose = "a filled file" if arguments["fill"] else "a list of predictions"
    output = Output(arguments.path("output"), purpose, arguments["overwrite"])
    output.check(inputs)
    if arguments["fill"]:
        review = Output(_review_path(arguments), "a review file", arguments["overwrite"])
        review.check(inputs)
        threshold = arguments["min_confidence"] if arguments.given("min_confidence") else None
        outcome = fill_file(
            predictor, source, output, review, options, threshold, arguments["whole_file"]
        )
        _print_outcome(outcome, output.path, review.path)
        if predictor.assurance.is_general:
            print(f"The model has few labels or none. {GENERAL_ESTIMATE}")
    else:
        as_submission = arguments["output_format"] == "mwpd"
        explainer = Explainer(predictor) if arguments["explain"] else None
        form = OutputForm(arguments["top_k"], arguments["min_confidence"], as_submission, explainer)
        shard = Shard(arguments["shard"], arguments["shards"])
        count = predict_file(predictor, source, output, options, form, shard)
        print(f"{counted(count, 'prediction')}: {output.path}")


def _check_flags(arguments: Arguments) -> None:
    if not 0 <= arguments["min_confidence"] <= 1 or arguments["top_k"] < 1:
        raise arguments.error("--min_confidence goes from 0 to 1, and --top_k from 1 up")
    if arguments["output_format"] not in ("table", "mwpd"):
        raise arguments.error("--output_format is `table` or `mwpd`")
    if arguments["explain"] and (arguments["fill"] or arguments["output_format"] != "table"):
        raise arguments.error("--explain adds columns, which --fill and `mwpd` have no room for")
    is_sharded = arguments["shards"] > 1
    is_in_range = 0 <= arguments["shard"] < arguments["shards"]
    if not is_in_range or (is_sharded and not arguments.given("shard")):
        raise arguments.error("--shards=N needs a --shard from 0 to N - 1")
    if not arguments["fill"]:
        for flag in ("review", "whole_file"):
            if arguments[flag]:
                raise arguments.error(f"--{flag} needs --fill")
    elif arguments["output_format"] != "table" or arguments["top_k"] > 1:
        raise arguments.error("--fill keeps the input's columns, so it takes no other format")
    elif is_sharded:
        raise arguments.error("--fill writes one file to import, so it takes no --shards")


def _print_outcome(outcome: FillOutcome, output: Path, review: Path) -> None:
    kept = counted(outcome.kept, "category", "categories")
    if outcome.threshold is None:
        answered = f"only {counted(outcome.filled, 'answered product')}"
        print(f"Kept {kept} and filled {answered if outcome.filled else 'none'}: {output}")
        print(
            f"The model's labels cannot vouch for {TARGET_ACCURACY:.0%} accuracy at any confidence."
        )
        for offer in outcome.offers:
            print(
                f"  --min_confidence={offer.threshold:g} would fill {offer.filled:,}, with about "
                f"{max(1, round(offer.wrong)):,} of them wrong"
            )
        if outcome.to_review and not outcome.offers:
            print("  No --min_confidence from 0.5 up would fill any. Label more, and train again.")
    else:
        print(
            f"Kept {kept} and filled {outcome.filled:,} at confidence {outcome.threshold:g} or "
            f"more: {output}"
        )
    if outcome.broader:
        print(
            f"Of those, {outcome.broader:,} got a broader category, and are listed for review too."
        )
    if outcome.corrected:
        print(f"Your answers corrected {counted(outcome.corrected, 'category', 'categories')}.")
    if outcome.is_whole:
        print("That is the whole file. Importing it also sets stock and prices to those in it.")
    elif outcome.filled or outcome.corrected:
        print(f"It holds only the changed products. {outcome.advice or _WHOLE_FILE_HINT}")
    print(f"Left {counted(outcome.to_review, 'product')} for review: {review}")
    for problem, count in outcome.unwritten.most_common(_SHOWN_PROBLEMS):
        print(printable(f"  {counted(count, 'sure product')} left because {problem}"))
    if (hidden := len(outcome.unwritten) - _SHOWN_PROBLEMS) > 0:
        print(f"  and more in {counted(hidden, 'other such category', 'other such categories')}")


def _review_path(arguments: Arguments) -> Path:
    output = arguments.path("output")
    if not arguments["review"]:
        return output.with_name(f"{Path(output.name.removesuffix('.gz')).stem}_review.csv")
    if arguments.path("review").resolve() == output.resolve():
        raise arguments.error("--review and --output must be different files")
    return arguments.path("review")
