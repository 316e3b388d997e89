"""Writes one self-contained HTML page about a model or a finished run."""

from prodcls.cli.arguments import Arguments
from prodcls.report.page import render_report
from prodcls.runs import atomic
from prodcls.runs.layout import RunDir
from prodcls.workflows.reporting import gather_evidence


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add("output", "", "The .html file to write; else report.html in the model's folder.")


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("model_dir"))
    output = arguments.path("output") if arguments["output"] else folder.report
    if output.suffix.lower() not in (".html", ".htm"):  # So that no catalogue is written over.
        raise arguments.error("--output must end in .html")
    page = render_report(gather_evidence(folder))
    atomic.write_bytes(output, page.encode())
    print(f"Report: {output}")
