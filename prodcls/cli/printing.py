"""Tables of scores for the terminal."""

from collections.abc import Mapping

from prodcls.evaluation.confidence import ANCESTOR_ACCURACY, TARGET_ACCURACY
from prodcls.evaluation.metrics import Scores
from prodcls.plurals import counted
from prodcls.workflows.merging import MergedRound

GENERAL_ESTIMATE = (
    "Its confidence is a general estimate, from other shops, until you train it with 50 labels."
)


def printable(text: str) -> str:
    """Replaces control characters, which a product's name must not send to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def score_table(rows: Mapping[str, Scores]) -> str:
    """Formats each level's weighted F1 and their mean, macro F1 and whole-path accuracy."""
    levels = [f"level {level.level}" for level in next(iter(rows.values())).levels]
    width = max(map(len, rows))
    lines = [
        " " * width + "".join(f"{h:>12}" for h in (*levels, "mean F1", "macro F1", "whole path"))
    ]
    for name, scores in rows.items():
        values = [level.weighted_f1 for level in scores.levels]
        values += [scores.mean_weighted_f1, scores.mean_macro_f1, scores.path_accuracy]
        lines.append(name.ljust(width) + "".join(f"{100 * value:12.2f}" for value in values))
    return "\n".join(lines)


def print_held_out(merged: MergedRound) -> None:
    """Prints a round's held-out scores, and from which confidence to trust it."""
    if not merged.run.folds:
        nodes = counted(len(merged.ensemble.taxonomy.classes), "category", "categories")
        print(f"The model can predict any of the taxonomy's {nodes}. {GENERAL_ESTIMATE}")
        print("`prodcls review` asks the questions that improve it most.")
        return
    which = f", round {merged.round}" if merged.run.settings.rounds > 1 else ""
    count = len(merged.held_out.products)
    variants = len(merged.run.held_out) - count
    left_out = f", without their {counted(variants, 'variant')}" if variants else ""
    print(f"\nWeighted F1 on {counted(count, 'held-out product')}{left_out}{which}:")
    print(score_table(merged.scores()))
    if merged.merger.method == "blend" and len(merged.run.settings.members) > 1:
        weights = {name: merged.merger.weights.get(name, 0) for name in merged.run.settings.members}
        print("Blend weights: " + ", ".join(f"{name} {w:.2f}" for name, w in weights.items()))
    assurance = merged.assurance
    instead = "fill nothing unless it is given --min_confidence"
    if assurance.ancestor_threshold:
        instead = (
            f"write the deepest category that reaches {assurance.ancestor_threshold:g}. About "
            f"{ANCESTOR_ACCURACY:.0%} of those should be right, though many will be broad"
        )
    print(
        assurance.point
        or f"These labels cannot vouch for {TARGET_ACCURACY:.0%} accuracy at any confidence, so "
        f"`predict --fill` will {instead}."
    )
    if assurance.point and (quick := merged.quick_assurance()).threshold != assurance.threshold:
        needed = f"confidence {quick.threshold:.2f}" if quick.point else "--exact"
        print(f"That is with --fill. Without it `predict` is quicker, and needs {needed} for that.")
