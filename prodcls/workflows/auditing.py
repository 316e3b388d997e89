"""`audit`: checks every label with a model that never saw it."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from prodcls.config import Settings
from prodcls.data.folds import assign_folds
from prodcls.data.variants import variant_groups
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import closest_classes
from prodcls.ensemble.merger import Merger
from prodcls.evaluation.audit import suspicion, weigh_labels
from prodcls.members.base import MemberSpec, TrainingTask
from prodcls.members.kinds import baseline_member, kind_of
from prodcls.runs.answers import Answer, AnswerIndex
from prodcls.runs.layout import JobDir
from prodcls.runs.run import Run
from prodcls.taxonomy import Taxonomy, format_path
from prodcls.workflows.held_out import HeldOutScores
from prodcls.workflows.merging import MergedRound
from prodcls.workflows.prediction import answer_columns
from prodcls.workflows.splitting import check_labels

_QUICK_FOLDS = 3
_DISTRUSTED_FROM = 0.3
_CALIBRATED_PRODUCTS = 1500  # In each fold. They are plenty for three parameters.


def audit_products(labelled: pd.DataFrame) -> pd.DataFrame:
    """Ranks the doubtful labels. A quick pass finds the worst, and a second learns without them."""
    check_labels(labelled, Settings.folds)
    taxonomy = Taxonomy(labelled["path"])
    labelled = labelled.assign(label=taxonomy.class_numbers(labelled["path"]))
    if "other_paths" in labelled:  # A catalogue, and not a run's stored products.
        labelled["other_labels"] = list(map(taxonomy.known_class_numbers, labelled["other_paths"]))
        labelled["group"] = variant_groups(labelled)
    first = _rank(taxonomy, _out_of_fold(labelled, taxonomy, _QUICK_FOLDS, set()))
    distrusted = set(first["id"][first["suspicion"] >= _DISTRUSTED_FROM])
    return _rank(taxonomy, _out_of_fold(labelled, taxonomy, Settings.folds, distrusted))


def audit_run(run: Run) -> pd.DataFrame:
    """Uses the run's own held-out predictions, if they cover every product."""
    if not run.folds or len(run.held_out) < len(run.labelled):
        return audit_products(run.labelled)
    # In a second round, pseudo labels could carry a label back to its own product.
    held_out = HeldOutScores(
        run, 1, MergedRound(run, 1).held_out.names, run.folds, every_variant=True
    )
    merger = Merger.fit(run.settings.merge, run.taxonomy, held_out.members, held_out.labels.classes)
    return _rank(run.taxonomy, [(held_out.products, merger.merge(run.taxonomy, held_out.members))])


def without_answered(suspects: pd.DataFrame, answers: Sequence[Answer]) -> pd.DataFrame:
    """Drops the suspects that the user has already accepted or dismissed."""
    return suspects[AnswerIndex(answers).find(suspects) < 0]


def _out_of_fold(
    labelled: pd.DataFrame, taxonomy: Taxonomy, count: int, distrusted: set[str]
) -> Iterator[tuple[pd.DataFrame, Prediction]]:
    spec = MemberSpec(baseline_member(), taxonomy, Settings())
    folds = assign_folds(
        labelled["group"].to_numpy(), labelled["label"].to_numpy(), count, Settings.seed
    )
    is_trusted = ~labelled["id"].isin(distrusted)
    for fold in np.unique(folds):
        held_out = labelled[folds == fold]
        training = labelled[(folds != fold) & is_trusted]
        with tempfile.TemporaryDirectory() as scratch:
            label = f"audit, fold {fold + 1} of {count}"
            task = TrainingTask(spec, training, held_out, JobDir(Path(scratch)), label)
            member, _ = kind_of(spec.name).member_class.fit(task)
        scores = {spec.name: member.score(held_out)}
        classes = held_out["label"].to_numpy()
        merger = Merger.fit("blend", taxonomy, scores, classes, _CALIBRATED_PRODUCTS)
        yield held_out, merger.merge(taxonomy, scores)


def _rank(taxonomy: Taxonomy, predicted: Iterable[tuple[pd.DataFrame, Prediction]]) -> pd.DataFrame:
    """The products for which the model prefers another category, most suspect first."""
    parts = []
    weighed = []
    for products, prediction in predicted:
        labels = products["label"].to_numpy()
        # A product that is in several categories is right in any of them.
        labels = closest_classes(labels, products["other_labels"], prediction.classes)
        weighed.append(weigh_labels(taxonomy, prediction.probabilities, labels, prediction.classes))
        part = products[["id", "name"]].assign(
            category=list(map(format_path, taxonomy.paths(labels))),
            suggestion=list(map(format_path, prediction.paths)),
            suspicion=prediction.trust,  # Scaled below, once all folds are in.
            category_confidence=prediction.confidence_in(labels),
            suggestion_confidence=prediction.confidence,
            **answer_columns(products),
        )
        parts.append(part)
    table = pd.concat(parts)
    table["suspicion"] *= suspicion(pd.concat(weighed, ignore_index=True))
    doubted = table[table["category"] != table["suggestion"]]
    ranked = doubted.sort_values("suspicion", ascending=False, kind="stable")
    return ranked.round({"suspicion": 4}).reset_index(drop=True)
