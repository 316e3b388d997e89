"""Labels the test products with the first round's predictions, for the second round."""

from prodcls.cli.arguments import Arguments
from prodcls.plurals import counted
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.merging import pseudo_label


def define(arguments: Arguments) -> None:
    arguments.add("run_dir", "", "A run whose first round has finished.", required=True)


def run(arguments: Arguments) -> None:
    count = pseudo_label(Run(RunDir(arguments.path("run_dir"))))
    print(f"Pseudo-labelled {counted(count, 'test product')}. Next: `train_fold --round=2`.")
