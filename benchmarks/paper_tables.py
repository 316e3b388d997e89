"""The paper's two tables at the size of `paper_tiny`. Finished jobs in --work are used again.

As in the paper, all scores are on MWPD's test set. Nothing is chosen by them.
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls.config import Resources
from prodcls.ensemble.voting import descend
from prodcls.evaluation.metrics import Comparison, interval
from prodcls.inference.members import load_member
from prodcls.members.base import MemberSpec
from prodcls.runs.layout import Job
from prodcls.runs.run import Run
from prodcls.runs.scheduler import find_slots, run_tasks
from prodcls.taxonomy import CategoryPath
from prodcls.workflows.cross_validation import cross_validate, job_task
from prodcls.workflows.merging import MergedRound, folds_averaged

RECIPE = "paper_tiny"
FIRST_SEED = 42
SINGLE = Job("hidden_2", 0)  # What hidden_5 comes to, with BERT-Tiny's two layers.
ABLATIONS = {
    "pair": {},
    "name": {"input_mode": "name"},
    "description": {"input_mode": "description"},
    "sentence": {"input_mode": "sentence"},
    "no_mask": {"mask": False},
}
PUBLISHED = {
    "pair": 87.30,
    "name": 86.33,
    "description": 85.13,
    "sentence": 86.61,
    "no_mask": 86.93,
    "single": 87.30,
    "vote": 88.08,
    "vote_after_pseudo_labels": 88.62,
}


class Answers(NamedTuple):
    """One model's paths for the test products, and the row of a table that it counts towards."""

    row: str
    model: str
    run: Run
    paths: list[CategoryPath]


def averaged_paths(run: Run, jobs: list[Job]) -> list[CategoryPath]:
    classes = descend(run.taxonomy, [folds_averaged(run, jobs).conditionals])
    return run.taxonomy.paths(classes)


def unmasked_paths(run: Run, job: Job) -> list[CategoryPath]:
    """Each level's own best label, which need not lie below the one before."""
    taxonomy = run.taxonomy
    labels = []
    member = load_member(MemberSpec(job.member, taxonomy, run.settings), run.folder.job(job))
    vectors = member.network.vectors(member.tokenizer(run.test))
    for level, logits in enumerate(member.network.heads.level_logits(vectors)):
        nodes = taxonomy.edge_nodes[taxonomy.edge_levels == level]
        labels.append([taxonomy.nodes[node][-1] for node in nodes[np.argmax(logits, axis=1)]])
    return list(zip(*labels, strict=True))


def ablation_answers(name: str, run: Run) -> Iterator[Answers]:
    if not run.settings.mask:
        yield Answers(name, str(SINGLE), run, unmasked_paths(run, SINGLE))
        name = "no_mask_in_training"  # What --nomask predicts: it still follows the tree.
    yield Answers(name, str(SINGLE), run, averaged_paths(run, [SINGLE]))


def ensemble_answers(first: MergedRound, second: MergedRound) -> Iterator[Answers]:
    run = first.run
    for job in run.jobs(1):
        yield Answers("single", str(job), run, averaged_paths(run, [job]))
    for member in run.settings.members:
        folds = [job for job in run.jobs(1) if job.member == member]
        yield Answers("fold_average", f"round 1, {member}", run, averaged_paths(run, folds))
    yield Answers("vote", "round 1", run, first.test.paths)
    yield Answers("vote_after_pseudo_labels", "round 2", run, second.test.paths)


def score(answers: Answers, gold: pd.Series) -> dict[str, object]:
    comparison = Comparison(gold.loc[answers.run.test["id"]], answers.paths)
    scores = comparison.scores()
    possible = set(answers.run.taxonomy.classes)
    return {
        "row": answers.row,
        "model": answers.model,
        "seed": answers.run.settings.seed,
        **{f"level_{level.level}": 100 * level.weighted_f1 for level in scores.levels},
        "f1": 100 * scores.mean_weighted_f1,
        "impossible_percent": 100 * np.mean([path not in possible for path in answers.paths]),
        "resampled": 100 * comparison.resampled_f1(),
    }


def summarise(scores: pd.DataFrame, is_stepwise: bool) -> list[dict[str, object]]:
    """A row's change is against the first row or, if stepwise, against the one above."""
    rows = []
    baseline = None
    for name, models in scores.groupby("row", sort=False):
        f1 = models["f1"]
        resampled = np.mean(models["resampled"].tolist(), axis=0)
        row = {
            "": name,
            "paper": PUBLISHED.get(name),
            "F1": round(f1.mean(), 2),
            "models": len(f1),
            "range": f"{f1.min():.2f} to {f1.max():.2f}",
            "impossible paths": f"{models['impossible_percent'].mean():.1f}%",
        }
        if baseline is not None:
            row["change, 95% interval"] = "{:+.1f} to {:+.1f}".format(
                *interval(resampled - baseline)
            )
        if baseline is None or is_stepwise:
            baseline = resampled
        rows.append(row)
    return rows


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="For the single models.")
    parser.add_argument("--ensemble_seeds", type=int, default=1, help="Each takes 18 jobs.")
    parser.add_argument("--cpu_jobs", type=int, default=2)
    flags = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("prodcls").setLevel(logging.INFO)
    resources = Resources(cpu_jobs=flags.cpu_jobs)

    def start(name: str, number: int, **changes: object) -> Run:
        seed = FIRST_SEED + number
        path = flags.work / "paper_tables" / f"{name}_{seed}"
        return common.mwpd_run(flags.data, path, RECIPE, seed=seed, **changes)

    alone = {"members": SINGLE.member, "min_held_out": 1, "rounds": 1}
    singles = [
        (name, start(name, number, **alone, **changes))
        for name, changes in ABLATIONS.items()
        for number in range(flags.seeds)
    ]
    run_tasks([job_task(run, SINGLE) for _, run in singles], find_slots(resources), resources)
    ensembles = [
        cross_validate(start("ensemble", number), resources)
        for number in range(flags.ensemble_seeds)
    ]

    gold = common.read_mwpd(flags.data, common.MWPD_TEST_LABELS).set_index("id")["path"]
    first = pd.DataFrame(score(a, gold) for single in singles for a in ablation_answers(*single))
    second = pd.DataFrame(score(a, gold) for rounds in ensembles for a in ensemble_answers(*rounds))
    common.show("Single models", summarise(first, is_stepwise=False))
    common.show("From one model to the ensemble", summarise(second, is_stepwise=True))
    output = flags.work / "paper_tables.csv"
    pd.concat([first, second]).drop(columns="resampled").round(2).to_csv(output, index=False)
    print(f"\nEvery model's scores: {output}")


if __name__ == "__main__":
    main()
