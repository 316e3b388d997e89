"""Writes one self-contained HTML page about a model or a finished run."""

from prodcls.cli.arguments import Arguments
from prodcls.report.page import render_report
from prodcls.runs.layout import RunDir
from prodcls.workflows.outputs import Output
from prodcls.workflows.reporting import gather_evidence


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add("output", "", "The .html file to write; else report.html in the model's folder.")
    arguments.add("overwrite", False, "Replace the output even if it is not an untouched report.")


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("model_dir"))
    path = arguments.path("output") if arguments["output"] else folder.report
    if path.suffix.lower() not in (".html", ".htm"):
        raise arguments.error("--output must end in .html")
    is_models_own = path.resolve() == folder.report.resolve()
    output = Output(path, "a report", arguments["overwrite"] or is_models_own)
    output.check(folder.contents())
    page = render_report(gather_evidence(folder))
    with output.writing() as temporary:
        temporary.write_bytes(page.encode())
    print(f"Report: {path}")
