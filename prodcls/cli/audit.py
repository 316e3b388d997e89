"""Ranks the labels that are probably wrong, checking each with a model that never saw it."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue
from prodcls.data.columns import Columns
from prodcls.data.writing.tables import check_table_name, write_table
from prodcls.runs.answers import read_answers
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.auditing import audit_products, audit_run, without_answered
from prodcls.workflows.outputs import Output, input_files

_SHOWN = 10


def define(arguments: Arguments) -> None:
    arguments.add("input", (), "The labelled files.")
    arguments.add("model_dir", "", "Without --input: audit what this model or run learned from.")
    arguments.add("output", "", "The file for the whole list: .csv, .tsv, .xlsx or .jsonl.")
    arguments.add("overwrite", False, "Replace the output even if it is not an untouched audit.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    sources = arguments.paths("input")
    output = Output(arguments.path("output"), "an audit", arguments["overwrite"])
    if arguments["output"]:
        check_table_name(output.path)
        folder = RunDir(arguments.path("model_dir")) if arguments["model_dir"] else None
        output.check(input_files(sources, arguments.options(ReadOptions), folder))
    if not sources and (reading_flags := list(arguments.given_options(ReadOptions))):
        raise arguments.error(
            f"--{reading_flags[0]} describes the files of --input, so it needs one"
        )
    model = Run(RunDir(arguments.path("model_dir"))) if arguments["model_dir"] else None
    if sources:
        columns = model.columns if model else Columns()
        labelled = read_catalogue(sources, arguments.options(ReadOptions), columns).labelled
        suspects = audit_products(labelled)
    elif model:
        labelled = model.labelled
        suspects = audit_run(model)
    else:
        raise arguments.error("--input or --model_dir is required")
    if model:
        suspects = without_answered(suspects, read_answers(model.folder))

    likely = (suspects["suspicion"] >= 0.5).sum()
    print(
        f"Of {len(labelled):,} labels, {len(suspects):,} differ from the prediction, and "
        f"{likely:,} are more likely wrong than right."
    )
    for row in suspects.head(_SHOWN).itertuples():
        lines = f"\n{row.suspicion:.2f}  {row.name[:80]} (id {row.id})\n"
        print(printable(f"{lines}      is in:   {row.category}\n      suggest: {row.suggestion}"))
    if arguments["output"]:
        with output.writing() as temporary:
            write_table(temporary, [suspects])
        print(f"\nThe whole list: {output.path}")
    elif len(suspects) > _SHOWN:
        print("\n--output=FILE writes the whole list.")
