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
    arguments.add("baseline", "", "Another such table, to give the paired difference from it.")
    arguments.add("json", False, "Print JSON, with scores from 0 to 1.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    options = arguments.options(ReadOptions)
    if options.extra_columns:
        raise arguments.error("--extra_columns adds text to learn from, and scoring reads none")
    sources = [arguments.path(flag) for flag in ("predictions", "baseline") if arguments[flag]]
    gold = read_gold(arguments.path("gold"), options, check_text_columns=True)
    pairs = (pair_labels(gold, read_predictions(source, options), source) for source in sources)
    comparisons = [Comparison(*pair) for pair in pairs]
    scores = [comparison.scores() for comparison in comparisons]
    resampled = [comparison.resampled_f1() for comparison in comparisons]
    result, *baseline = (
        {**dataclasses.asdict(own), "mean_weighted_f1_interval": interval(samples)}
        for own, samples in zip(scores, resampled, strict=True)
    )
    if baseline:
        result["baseline"] = baseline[0]
        result["difference"] = scores[0].mean_weighted_f1 - scores[1].mean_weighted_f1
        result["difference_interval"] = interval(resampled[0] - resampled[1])
    if arguments["json"]:
        print(json.dumps(result, indent=1))
        return
    print(f"Weighted F1 on {counted(scores[0].products, 'product')}:")
    names = [sources[0].name, "baseline"]
    print(score_table(dict(zip(names, scores, strict=False))))
    low, high = result["mean_weighted_f1_interval"]
    print(f"95% bootstrap interval of the mean F1: {100 * low:.2f} to {100 * high:.2f}")
    if baseline:
        low, high = result["difference_interval"]
        print(
            f"Its mean F1 less the baseline's: {100 * result['difference']:+.2f}, with a paired "
            f"95% interval of {100 * low:+.2f} to {100 * high:+.2f}"
        )
