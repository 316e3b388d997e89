"""Merges a round's probability files, and makes pseudo labels from the result."""

import dataclasses
import functools
from collections.abc import Iterable

import numpy as np
from scipy import special

from prodcls.data.folds import EVERY_FOLD, random_shares
from prodcls.ensemble.cascade import Cascade, fit_cascade
from prodcls.ensemble.decoding import Prediction, prediction_table
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average, descend
from prodcls.errors import UserError
from prodcls.evaluation.confidence import OperatingPoint, operating_point
from prodcls.evaluation.metrics import Scores, score_paths
from prodcls.members.kinds import kind_of
from prodcls.runs.atomic import save_table
from prodcls.runs.layout import FolderKind, Job
from prodcls.runs.model_manifest import ModelManifest
from prodcls.runs.probability_files import read_probabilities
from prodcls.runs.run import Run, write_products


def held_out_scores(run: Run, job: Job) -> Probabilities:
    """Reads a job's scores for its fold, with the classes that only this fold has ruled out.

    Their products stand for new ones whose category is missing from the labels. A member that
    learned the category's name would place some rightly, which no model can do for those.
    """
    taxonomy = run.taxonomy
    labelled = run.labelled
    is_held_out = labelled["fold"] == job.fold
    stored = read_probabilities(run.folder.job(job).held_out, labelled["id"][is_held_out], taxonomy)
    is_seen = np.isin(range(len(taxonomy.classes)), labelled["label"][~is_held_out])
    if is_seen.all() or run.settings.merge == "vote":  # The paper's scores stay raw.
        return stored
    scores = np.where(is_seen, taxonomy.class_log_probabilities(stored.conditionals), -np.inf)
    conditionals = taxonomy.conditionals(special.softmax(scores, axis=1))
    return Probabilities(conditionals, stored.familiarity)


def folds_averaged(run: Run, jobs: Iterable[Job]) -> Probabilities:
    """Returns the mean of these jobs' scores for the test products."""
    paths = (run.folder.job(job).test for job in jobs)
    return average(read_probabilities(path, run.test["id"], run.taxonomy) for path in paths)


@dataclasses.dataclass(frozen=True)
class MergedRound:
    """A round whose jobs have all finished. Held-out rows follow `run.held_out`."""

    run: Run
    round: int

    def __post_init__(self) -> None:
        self.run.check_round(self.round)
        missing = [j for j in self.run.jobs(self.round) if not self.run.folder.job(j).is_finished]
        if missing:
            others = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise UserError(f"A job is missing: {missing[0]}{others}. Train it, then try again.")

    @functools.cached_property
    def _held_out_members(self) -> dict[str, Probabilities]:
        run = self.run
        members = {}
        for name in run.settings.members:
            members[name] = Probabilities.empty(len(run.held_out), run.taxonomy)
            for fold in run.folds:
                rows = np.flatnonzero(run.held_out["fold"] == fold)
                members[name].fill(rows, held_out_scores(run, Job(name, fold, self.round)))
        return members

    @functools.cached_property
    def merger(self) -> Merger:
        """The merge that is fitted to the members' held-out scores."""
        run = self.run
        classes = self.run.held_out["label"].to_numpy()
        names = sorted(run.settings.members, key=lambda name: not kind_of(name).is_baseline)
        members = {name: self._held_out_members[name] for name in names}
        return Merger.fit(run.settings.merge, run.taxonomy, members, classes)

    @functools.cached_property
    def held_out(self) -> Prediction:
        """The merged prediction for the held-out products."""
        return self.merger.merge(self.run.taxonomy, self._held_out_members)

    @property
    def is_right(self) -> np.ndarray:
        """Whether each held-out product got its whole path right."""
        return self.held_out.classes == self.run.held_out["label"].to_numpy()

    @property
    def operating_point(self) -> OperatingPoint | None:
        """The confidence from which held-out products were 95% right, if there is one."""
        return operating_point(self.held_out.confidence, self.is_right)

    def scores(self) -> dict[str, Scores]:
        """Returns the held-out scores of each member alone, and last of the merge."""
        taxonomy = self.run.taxonomy
        method = self.merger.method
        classes = {}
        for name, member in self._held_out_members.items():
            if method == "vote":
                classes[name] = descend(taxonomy, [member.conditionals])
            else:
                classes[name] = taxonomy.class_log_probabilities(member.conditionals).argmax(axis=1)
        classes[method] = self.held_out.classes
        gold = self.run.held_out["path"]
        return {name: score_paths(gold, taxonomy.paths(x)) for name, x in classes.items()}

    @functools.cached_property
    def test(self) -> Prediction:
        """The merged prediction for the test products."""
        members = {
            name: folds_averaged(self.run, (Job(name, fold, self.round) for fold in self.run.folds))
            for name in self.merger.weights
        }
        return self.merger.merge(self.run.taxonomy, members)

    def _cascade(self) -> Cascade | None:
        first, *others = self.merger.weights
        if self.run.kind != FolderKind.MODEL or not others or not kind_of(first).is_baseline:
            return None
        classes = self.run.held_out["label"].to_numpy()
        return fit_cascade(first, self._held_out_members, classes, self.held_out)

    def write_manifest(self, jobs: list[Job]) -> None:
        """Makes the folder a finished model, served by those of `jobs` that have a say."""
        run = self.run
        used = [job for job in jobs if job.member in self.merger.weights]
        merging = self.merger, self.operating_point, self._cascade()
        manifest = ModelManifest(run.kind, run.settings, run.columns, run.notation, used, *merging)
        manifest.write(run.folder)


def vote(run: Run, round: int) -> MergedRound:
    """Writes the round's predictions. The last round also finishes the run."""
    if run.kind != FolderKind.RUN:
        raise UserError(f"{run.folder.path} belongs to `prodcls train`, which merges it itself.")
    merged = MergedRound(run, round)
    is_last = round == run.settings.rounds
    if len(run.test):
        table = prediction_table(merged.test, ids=run.test["id"])
        save_table(run.folder.round_predictions(round), [table])
        if is_last:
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
        products = run.test.assign(label=prediction.classes, fold=EVERY_FOLD)[is_sure]
        # A fold that gets them all learns them by heart, and repeats the first round's answers.
        # A model's last job does get them all, so its folds must too, to stand in for it.
        if run.kind == FolderKind.RUN and not run.settings.all_pseudo_labels:
            products["fold"] = random_shares(len(products), len(run.folds), run.settings.seed)
        write_products(run.folder.pseudo_labels, products)
    return len(run.read_labelled(run.folder.pseudo_labels))
