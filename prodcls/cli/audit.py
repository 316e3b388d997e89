"""Ranks the labels that are probably wrong, checking each with a model that never saw it."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue
from prodcls.data.columns import Columns
from prodcls.data.writing.tables import check_table_name, refuse_to_overwrite
from prodcls.runs.atomic import save_table
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.auditing import audit_products, audit_run

_SHOWN = 10


def define(arguments: Arguments) -> None:
    arguments.add("input", (), "The labelled files.")
    arguments.add("model_dir", "", "Without --input: audit what this model or run learned from.")
    arguments.add("output", "", "The file for the whole list: .csv, .tsv, .xlsx or .jsonl.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    sources = arguments.paths("input")
    output = arguments.path("output")
    if arguments["output"]:
        check_table_name(output)
        refuse_to_overwrite(output, sources)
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

    likely = (suspects["suspicion"] >= 0.5).sum()
    print(
        f"Of {len(labelled):,} labels, {len(suspects):,} differ from the prediction, and "
        f"{likely:,} are more likely wrong than right."
    )
    for row in suspects.head(_SHOWN).itertuples():
        lines = f"\n{row.suspicion:.2f}  {row.name[:80]} (id {row.id})\n"
        print(printable(f"{lines}      is in:   {row.category}\n      suggest: {row.suggestion}"))
    if arguments["output"]:
        save_table(output, [suspects])
        print(f"\nThe whole list: {output}")
    elif len(suspects) > _SHOWN:
        print("\n--output=FILE writes the whole list.")
