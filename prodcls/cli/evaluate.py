"""Scores predictions against true categories, joining them by id."""

import dataclasses
import json

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import score_table
from prodcls.config import ReadOptions
from prodcls.data.labels import pair_labels, read_gold, read_predictions
from prodcls.evaluation.metrics import Comparison, interval
from prodcls.plurals import counted


def define(arguments: Arguments) -> None:
    arguments.add("gold", "", "A labelled catalogue; the column flags describe it.", required=True)
    arguments.add("predictions", "", "A table with `id` and `category`.", required=True)
    arguments.add("json", False, "Print JSON, with scores from 0 to 1.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    options = arguments.options(ReadOptions)
    if options.extra_columns:
        raise arguments.error("--extra_columns adds text to learn from, and scoring reads none")
    source = arguments.path("predictions")
    gold = read_gold(arguments.path("gold"), options, check_text_columns=True)
    comparison = Comparison(*pair_labels(gold, read_predictions(source, options), source))
    scores = comparison.scores()
    low, high = interval(sample.mean_weighted_f1 for sample in comparison.resampled_scores())
    if arguments["json"]:
        result = {**dataclasses.asdict(scores), "mean_weighted_f1_interval": [low, high]}
        print(json.dumps(result, indent=1))
    else:
        print(f"Weighted F1 on {counted(scores.products, 'product')}:")
        print(score_table({source.name: scores}))
        print(f"95% bootstrap interval of the mean F1: {100 * low:.2f} to {100 * high:.2f}")
