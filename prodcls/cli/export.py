"""Exports a model for TensorFlow Serving, or its fine-tuned encoder as a TF1 checkpoint."""

from prodcls.cli.arguments import Arguments
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.exporting import export_checkpoint, export_saved_model, pick_job


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a run.", required=True)
    arguments.add("output_dir", "", "A SavedModel goes into it as the next version.", required=True)
    arguments.add("format", "saved_model", "`saved_model` or `checkpoint`.")
    arguments.add("member", "", "Export this member alone.")
    arguments.add("fold", 0, "With --member, which of a run's folds.")
    arguments.add("exact", False, "Make it run every member on every product, which is slower.")


def run(arguments: Arguments) -> None:
    if arguments["format"] not in ("saved_model", "checkpoint"):
        raise arguments.error("--format is `saved_model` or `checkpoint`")
    if arguments.given("fold") and not arguments["member"]:
        raise arguments.error("--fold needs a --member")
    if arguments["exact"] and arguments["format"] == "checkpoint":
        raise arguments.error("--exact is for a SavedModel")
    model = Run(RunDir(arguments.path("model_dir")))
    output = arguments.path("output_dir")
    fold = arguments["fold"] if arguments.given("fold") else None
    only = pick_job(model, arguments["member"], fold) if arguments["member"] else None
    if arguments["format"] == "checkpoint":
        print(f"The encoder of {export_checkpoint(model, output, only)}: {output}")
    else:
        version, inputs = export_saved_model(model, output, only, arguments["exact"])
        print(f"SavedModel: {version}\nInputs of serving_default: {', '.join(inputs)}")
