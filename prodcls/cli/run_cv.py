"""Runs the paper's pipeline as separate jobs. The same command resumes after a stop."""

from prodcls.cli import split
from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import print_held_out, score_table
from prodcls.config import ReadOptions, Resources
from prodcls.data.labels import pair_labels, read_gold
from prodcls.evaluation.metrics import score_paths
from prodcls.plurals import counted
from prodcls.runs.layout import RunDir
from prodcls.workflows.cross_validation import cross_validate
from prodcls.workflows.splitting import start_run


def define(arguments: Arguments) -> None:
    arguments.add("gold", "", "The test products' true categories, used only for the last score.")
    split.define(arguments, ["checkpoint_seconds", "cpu_jobs"])


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("run_dir"))
    request = split.read_request(arguments)
    gold = None
    if arguments["gold"]:
        gold = read_gold(arguments.path("gold"), arguments.options(ReadOptions))
        pair_labels(gold, dict.fromkeys(request.test["id"], ()), "--test")  # Fails now, if ever.
    with folder.locked():
        rounds = cross_validate(start_run(folder, request), arguments.options(Resources))
    for merged in rounds:
        print_held_out(merged)
    if gold:
        predicted = dict(zip(request.test["id"], rounds[-1].test.paths, strict=True))
        print(f"\nWeighted F1 on {counted(len(gold), 'test product')}:")
        print(score_table({"test": score_paths(*pair_labels(gold, predicted, "--test"))}))
    if len(request.test):
        print(f"\nPredictions: {folder.predictions}")
