"""Runs the paper's pipeline with BERT-Tiny on the bundled sample, in a minute or two."""

from pathlib import Path

import prodcls
from prodcls.cli import run_cv
from prodcls.cli.arguments import Arguments
from prodcls.config import ReadOptions
from prodcls.data.labels import read_predictions
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.taxonomy import format_path

_SAMPLE = Path(prodcls.__file__).parent / "sample"
_SHOWN = 8


def define(arguments: Arguments) -> None:
    arguments.add("run_dir", "checkpoints/demo", "The run's folder.")


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("run_dir"))
    pipeline = Arguments("run_cv")
    run_cv.define(pipeline)
    train = _SAMPLE / "train.csv"
    test = _SAMPLE / "test.csv"
    files = [f'--train="{train}"', f'--test="{test}"', f"--gold={test}"]
    pipeline.parse(["--recipe=demo", f"--run_dir={folder.path}", *files])
    run_cv.run(pipeline)

    predicted = read_predictions(folder.predictions, ReadOptions())
    for product in Run(folder).test.head(_SHOWN).itertuples():
        print(f"  {product.name[:44]:46}{format_path(predicted[product.id])}")
    print(
        "\nThat was the bundled sample, which is model-written and model-labelled. For your own:\n"
        "  prodcls train --train=export.csv --model_dir=checkpoints/labelled\n"
        "If its products have no categories yet, add --taxonomy=shopify. In a checkout, run "
        "`source .venv/bin/activate` first."
    )
