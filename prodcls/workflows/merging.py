"""Merges a round's probability files, and makes pseudo labels from the result."""

import dataclasses
import functools
import logging
from collections.abc import Iterable

import numpy as np

from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.data.folds import EVERY_FOLD, random_shares
from prodcls.ensemble.cascade import Cascade, fit_cascade
from prodcls.ensemble.decoding import Prediction, prediction_table
from prodcls.ensemble.ensemble import Ensemble
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average, descend
from prodcls.ensemble.whole_tree import GENERAL_TRUST, WholeTree, label_shift
from prodcls.errors import UserError
from prodcls.evaluation.confidence import GENERAL_THRESHOLD, Assurance, fit_ancestor_threshold
from prodcls.evaluation.metrics import Scores, score_paths
from prodcls.members.kinds import kind_of, tree_member
from prodcls.runs.atomic import save_table
from prodcls.runs.layout import FolderKind, Job
from prodcls.runs.model_manifest import ModelManifest
from prodcls.runs.probability_files import read_probabilities
from prodcls.runs.run import Run, write_products
from prodcls.workflows.held_out import HeldOutScores

_log = logging.getLogger(__name__)


def folds_averaged(run: Run, jobs: Iterable[Job]) -> Probabilities:
    """Returns the mean of these jobs' scores for the test products."""
    paths = (run.folder.job(job).test for job in jobs)
    return average(read_probabilities(path, run.test["id"], run.taxonomy) for path in paths)


@dataclasses.dataclass(frozen=True)
class MergedRound:
    """A round whose jobs have all finished."""

    run: Run
    round: int

    def __post_init__(self) -> None:
        self.run.check_round(self.round)
        missing = [j for j in self.run.jobs(self.round) if not self.run.folder.job(j).is_finished]
        if missing:
            others = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise UserError(f"A job is missing: {missing[0]}{others}. Train it, then try again.")

    @functools.cached_property
    def held_out(self) -> HeldOutScores:
        """The members' held-out scores, with each product once. The baseline comes first."""
        names = sorted(self.run.settings.members, key=lambda name: not kind_of(name).is_baseline)
        return HeldOutScores(self.run, self.round, names, self.run.folds)

    @functools.cached_property
    def _stored(self) -> ModelManifest | None:
        """A finished model is described by the merge that it predicts with, not by a new fit."""
        is_final = self.run.kind == FolderKind.MODEL and self.round == self.run.settings.rounds
        finished = is_final and self.run.folder.model.exists()
        return ModelManifest.read(self.run.folder) if finished else None

    @functools.cached_property
    def merger(self) -> Merger:
        """The merge that is fitted to the members' held-out scores."""
        if self._stored and self._stored.merger:
            return self._stored.merger
        held_out = self.held_out
        return Merger.calibrate(
            self.run.settings.merge, self.run.taxonomy, held_out.members, held_out.labels
        )

    @functools.cached_property
    def cascade(self) -> Cascade | None:
        """When a model's baseline member may answer alone, if ever."""
        if self._stored:
            return self._stored.cascade
        if self.run.tree:  # Any product may belong to a category that only one member knows.
            return None
        first, *others = self.merger.weights
        if self.run.kind != FolderKind.MODEL or not others or not kind_of(first).is_baseline:
            return None
        return fit_cascade(
            first, self.held_out.members, self.held_out.labels, self.exact_prediction
        )

    @functools.cached_property
    def ensemble(self) -> Ensemble:
        """The merger and, for a model of a whole tree, the way to all its nodes."""
        run = self.run
        if self._stored:
            return self._stored.ensemble(run.folder)
        if not run.tree:
            return Ensemble(run.taxonomy, self.merger)
        member = tree_member(run.settings.members)
        whole_tree = WholeTree(member, GENERAL_TRUST, bool(run.tree.official_ids))
        if not run.folds:
            return Ensemble(run.taxonomy, None, run.tree, whole_tree)
        if len(run.test):
            shift = label_shift(self.exact_prediction, self.test)
            whole_tree = dataclasses.replace(whole_tree, shift=shift)
        scores = self.held_out.members[member]
        labels = self.held_out.labels.in_tree(run.taxonomy, run.tree)
        fitted = whole_tree.fitted(run.tree, scores, self.exact_prediction, labels)
        return Ensemble(run.taxonomy, self.merger, run.tree, fitted)

    @functools.cached_property
    def exact_prediction(self) -> Prediction:
        """What all members together predict for the held-out products."""
        return self.merger.merge(self.run.taxonomy, self.held_out.members)

    @functools.cached_property
    def prediction(self) -> Prediction:
        """What `predict --fill` would answer for the held-out products, by default."""
        return self._through_cascade(for_fills=True)

    def _through_cascade(self, for_fills: bool) -> Prediction:
        if self.cascade is None:
            return self.exact_prediction
        members = self.held_out.members

        def blend(rows: np.ndarray) -> Prediction:
            return self.merger.merge(self.run.taxonomy, {k: v[rows] for k, v in members.items()})

        first = members[self.cascade.member]
        return self.cascade.predict(self.run.taxonomy, first, blend, for_fills)

    def quick_assurance(self) -> Assurance:
        """Returns from which confidence the answers of a plain `predict` can be trusted."""
        if self.cascade is None or self.cascade.quick_threshold == self.cascade.threshold:
            return self.assurance
        return self._assure(self._through_cascade(for_fills=False))

    @functools.cached_property
    def assurance(self) -> Assurance:
        """From which confidence the default answers can be filled in."""
        if self._stored:
            return self._stored.assurance
        return self._tree_assurance() if self.run.tree else self._assure(self.prediction)

    def _assure(self, prediction: Prediction) -> Assurance:
        return Assurance.fit(
            prediction.confidence, self.held_out.labels.is_right(prediction.classes)
        )

    def _tree_assurance(self) -> Assurance:
        tree = self.ensemble.taxonomy
        if not self.run.folds:
            return Assurance(None, [], True, GENERAL_THRESHOLD if tree.official_ids else None)
        prediction = self.ensemble.merge(self.held_out.members)
        labels = self.held_out.labels.in_tree(self.run.taxonomy, tree)
        assurance = Assurance.fit(prediction.confidence, labels.is_right(prediction.classes))
        if not tree.official_ids:
            return assurance
        true_paths = tree.paths(labels.closest_to(prediction.classes))

        def is_right_at(threshold: float) -> np.ndarray:
            pairs = zip(prediction.sure_ancestors(threshold), true_paths, strict=True)
            filled = [(tree.classes[number], path) for number, path in pairs if number >= 0]
            return np.array([node == path[: len(node)] for node, path in filled], bool)

        return dataclasses.replace(
            assurance, ancestor_threshold=fit_ancestor_threshold(is_right_at)
        )

    def scores(self) -> dict[str, Scores]:
        """Returns the held-out scores of each member alone, and last of the merge."""
        taxonomy = self.run.taxonomy
        predicted = {}
        for name in self.run.settings.members:
            conditionals = self.held_out.members[name].conditionals
            if self.merger.method == "vote":
                predicted[name] = descend(taxonomy, [conditionals])
            else:
                predicted[name] = taxonomy.class_log_probabilities(conditionals).argmax(axis=1)
        predicted[self.merger.method] = self.prediction.classes
        closest = self.held_out.labels.closest_to
        return {
            name: score_paths(taxonomy.paths(closest(classes)), taxonomy.paths(classes))
            for name, classes in predicted.items()
        }

    @functools.cached_property
    def test(self) -> Prediction:
        """The merged prediction for the test products."""
        members = {
            name: folds_averaged(self.run, (Job(name, fold, self.round) for fold in self.run.folds))
            for name in self.merger.weights
        }
        return self.merger.merge(self.run.taxonomy, members)

    def write_manifest(self, jobs: list[Job]) -> None:
        """Makes the folder a finished model, served by those of `jobs` that the merge uses."""
        run = self.run
        ensemble = self.ensemble
        manifest = ModelManifest(
            run.kind,
            run.settings,
            run.columns,
            run.notation,
            [job for job in jobs if job.member in ensemble.members],
            ensemble.merger,
            self.cascade,
            self.assurance,
            self._assure(self.exact_prediction) if self.cascade else self.assurance,
            ensemble.whole_tree,
        )
        manifest.write(run.folder)


def vote(run: Run, round: int) -> MergedRound:
    """Writes the round's predictions. The last round also finishes the run."""
    if run.kind != FolderKind.RUN:
        raise UserError(f"{run.folder.path} belongs to `prodcls train`, which merges it itself.")
    merged = MergedRound(run, round)
    is_last = round == run.settings.rounds
    if len(run.test):
        table = prediction_table(merged.test, ids=run.test["id"])
        own = run.folder.contents()
        save_table(run.folder.round_predictions(round), [table])
        if is_last and run.folder.predictions.exists() and run.folder.predictions not in own:
            _log.warning("%s has been edited, so it is left as it is.", run.folder.predictions)
        elif is_last:
            save_table(run.folder.predictions, [table])
    if is_last:
        merged.write_manifest(run.jobs(round))
    return merged


def pseudo_label(run: Run) -> int:
    """Labels the test products with the first round's answers, once, and returns their count."""
    run.check_round(2)
    if not run.folder.pseudo_labels.exists():
        prediction = MergedRound(run, 1).test
        is_sure = prediction.confidence >= run.settings.pseudo_min_confidence
        products = run.test.filter(["id", *TEXT_COLUMNS]).assign(
            label=prediction.classes, fold=EVERY_FOLD
        )[is_sure]
        # A fold that gets them all learns them by heart, and repeats the first round's answers.
        # A model's last job does get them all, so its folds must too, to stand in for it.
        if run.kind == FolderKind.RUN and not run.settings.all_pseudo_labels:
            products["fold"] = random_shares(len(products), len(run.folds), run.settings.seed)
        write_products(run.folder.pseudo_labels, products)
    return len(run.read_labelled(run.folder.pseudo_labels))
