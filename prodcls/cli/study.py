"""Measures accuracy against the number of classes. The same command resumes after a stop."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions, Resources, Settings, StudyDesign
from prodcls.runs.layout import StudyDir
from prodcls.study.folder import start_study
from prodcls.study.trials import run_study


def define(arguments: Arguments) -> None:
    arguments.add("input", (), "The labelled files.", required=True)
    arguments.add("output_dir", "", "The study's folder.", required=True)
    arguments.add_options(ReadOptions)
    arguments.add_recipe("study_small", ["checkpoint_seconds", "cpu_jobs"], for_study=True)


def run(arguments: Arguments) -> None:
    folder = StudyDir(arguments.path("output_dir"))
    files = arguments.paths("input")
    design = arguments.options(StudyDesign)
    settings = arguments.options(Settings)
    options = arguments.options(ReadOptions)
    resources = arguments.options(Resources)
    with folder.locked():
        findings = run_study(start_study(folder, files, options, design, settings), resources)

    results = findings.results
    fits = findings.fits.set_index(["metric", "encoder"]).loc["accuracy"]
    largest = results[results["classes"] == results["classes"].max()]
    summary = {
        f"accuracy at {results['classes'].max()}": 100
        * largest.groupby("encoder")["accuracy"].mean(),
        "points for each class": 100 * fits["slope"],
        "R²": fits["r_squared"],
    }
    table = fits[[]].assign(**summary).rename_axis(None)
    print(printable(table.to_string(float_format="{:.2f}".format, na_rep="-")))
    print(f"\nResults: {folder.results}\nPage: {folder.report}")
