"""Measures accuracy against the number of classes. The same command goes on after a stop."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions, Resources, Settings, StudyDesign
from prodcls.run_dir import StudyDir
from prodcls.workflows.study import start_study
from prodcls.workflows.study_trials import run_study


def define(arguments: Arguments) -> None:
    arguments.add("input", (), "The labelled files.", required=True)
    arguments.add("output_dir", "", "The study's folder.", required=True)
    arguments.add_options(ReadOptions)
    arguments.add_recipe("study_small", ["checkpoint_seconds", "cpu_jobs"], for_study=True)


def run(arguments: Arguments) -> None:
    folder, files = StudyDir(arguments.path("output_dir")), arguments.paths("input")
    design, settings = arguments.options(StudyDesign), arguments.options(Settings)
    options, resources = arguments.options(ReadOptions), arguments.options(Resources)
    with folder.locked():
        findings = run_study(start_study(folder, files, options, design, settings), resources)

    results, fits = findings.results, findings.fits.set_index(["metric", "encoder"]).loc["accuracy"]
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
