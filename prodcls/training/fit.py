"""The training loop of an encoder member."""

import contextlib
import logging
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from prodcls.config import Resources, Settings
from prodcls.ensemble.voting import descend
from prodcls.errors import UserError
from prodcls.evaluation.metrics import score_paths
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.tokenizer import TokenRows
from prodcls.progress import Progress
from prodcls.runs.layout import JobDir
from prodcls.taxonomy import TINY
from prodcls.training.batches import BatchPlan
from prodcls.training.examples import encoder_examples
from prodcls.training.hardware import describe_devices, require_given_gpus
from prodcls.training.state import TrainingState
from prodcls.training.step import Stepper
from prodcls.training.summaries import SummaryWriter
from prodcls.training.worker_group import WorkerGroup

_log = logging.getLogger(__name__)
_WARM_UP_SHARE = 0.08
_STEPS_BETWEEN_SUMMARIES = 20
_PRODUCTS_IN_A_CENTROID = 10
# Training that goes on from a fold's weights should add to them, not start afresh.
_RATE_WHEN_GOING_ON = 0.4


def rate_factor(schedule: str, step: int, steps: int) -> float:
    if schedule == "constant":
        return 1.0
    warm_up = _WARM_UP_SHARE * steps
    return min(1.0, (step + 1) / warm_up, (steps - step) / (steps - warm_up))


class EncoderFit:
    """Trains a member, or goes on from the state in `folder`.

    Args:
        make_member: Builds the member. It is called in the strategy's scope.
        products: What to learn from. If there is a column `fresh`, the member has already learned
            from the products where it is False.
    """

    def __init__(
        self,
        make_member: Callable[[], EncoderMember],
        products: pd.DataFrame,
        settings: Settings,
        resources: Resources,
        folder: JobDir,
        workers: WorkerGroup,
        epochs: int | None = None,
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._workers = workers
        require_given_gpus()
        with workers.strategy.scope():
            self.member = make_member()
            self._stepper = Stepper(self.member, settings, workers.strategy)
        self._state = TrainingState(
            folder, self._stepper, resources.checkpoint_seconds, workers.is_chief
        )
        self.position = self._state.position
        if len(set(workers.gather(self.position.step))) > 1:
            raise UserError(f"The workers found different states. All must share {folder.path}.")

        examples = encoder_examples(products, self.member.taxonomy, settings)
        self._tokens = self.member.tokenizer(examples)
        self._classes = self.member.taxonomy.class_numbers(examples["path"])
        self._going_on = "fresh" in examples
        fresh = examples["fresh"].eq(True).to_numpy() if self._going_on else None
        self._plan = BatchPlan(self._tokens.lengths, self._classes, settings, fresh, epochs)

    def run(self, held_out: pd.DataFrame, label: str) -> None:
        """Leaves the chief's member with its best weights."""
        position = self.position
        plan = self._plan
        _log.info("%s: on %s, in %s", label, describe_devices(), self._stepper.dtype.name)
        if position.step:
            _log.info("%s: resuming at step %d", label, position.step)
        elif self._settings.centroid_heads and not self._going_on:
            self._start_heads_at_centroids()
        held_out_tokens = self.member.tokenizer(held_out) if len(held_out) else None
        progress = Progress(label, "steps", plan.steps, position.step)
        logs = self._folder.logs if self._workers.is_chief else None
        with contextlib.closing(SummaryWriter(logs, self._settings, position.step)) as summaries:
            while len(position.history) < plan.epochs and not self._out_of_patience():
                self._train_epoch(summaries, progress)
                scores = (
                    self._score(held_out, held_out_tokens, summaries) if held_out_tokens else {}
                )
                position.close_epoch(scores)
                f1 = scores.get("f1")
                if f1 is not None and self._settings.patience and f1 > position.best_score:
                    self._state.keep_as_best(f1)
                self._state.save()
                note = f"epoch {len(position.history)}, loss {position.history[-1]['loss']:.3f}"
                progress.report(note if f1 is None else f"{note}, held-out F1 {100 * f1:.2f}")
        self._state.restore_best()

    def _out_of_patience(self) -> bool:
        best = self.position.best_epoch
        done = len(self.position.history)
        return best > 0 and done - best >= self._settings.patience

    def _train_epoch(self, summaries: SummaryWriter, progress: Progress) -> None:
        position = self.position
        plan = self._plan
        epoch = len(self.position.history)
        for rows in plan.batches(epoch)[position.step - epoch * plan.steps_per_epoch :]:
            started = time.perf_counter()
            factor = rate_factor(self._settings.schedule, position.step, plan.steps)
            factor *= _RATE_WHEN_GOING_ON if self._going_on else 1
            self._stepper.scale_rates(factor)
            losses = self._stepper(self._tokens, self._classes, rows, position.step)
            if not np.isfinite(losses).all():
                raise UserError("The loss is no longer finite. Lower --learning_rate.")
            position.count_step(losses, len(rows), time.perf_counter() - started)
            if position.step % _STEPS_BETWEEN_SUMMARIES == 1:
                scalars = {f"loss/level_{n}": loss for n, loss in enumerate(losses, 1)}
                scalars["loss/total"] = losses.sum()
                scalars["learning_rate"] = self._settings.learning_rate * factor
                scalars["products_per_second"] = position.examples / position.seconds
                summaries.write(position.step, scalars)
            self._state.save_if_due()
            progress.advance()

    def _score(
        self, held_out: pd.DataFrame, tokens: TokenRows, summaries: SummaryWriter
    ) -> dict[str, Any]:
        """Every worker gets the chief's F1, so that all stop after the same epoch."""
        scores = (
            self._measure(held_out, tokens, summaries) if self._workers.is_chief else {"f1": 0.0}
        )
        return scores | {"f1": self._workers.gather(scores["f1"])[0]}

    def _measure(
        self, held_out: pd.DataFrame, tokens: TokenRows, summaries: SummaryWriter
    ) -> dict[str, Any]:
        taxonomy = self.member.taxonomy
        conditionals = self.member.predict_tokens(tokens).conditionals
        predicted = descend(taxonomy, [conditionals])
        scores = score_paths(held_out["path"], [taxonomy.classes[end] for end in predicted])
        route = taxonomy.route_table[taxonomy.class_numbers(held_out["path"])]
        along_route = np.take_along_axis(conditionals, route, axis=1)[route >= 0]
        loss = float(-np.log(np.maximum(along_route, TINY)).sum() / len(held_out))
        scalars = {f"held_out/f1_level_{s.level}": s.weighted_f1 for s in scores.levels}
        scalars |= {"held_out/mean_weighted_f1": scores.mean_weighted_f1, "held_out/loss": loss}
        summaries.write(self.position.step, scalars)
        return {"f1": scores.mean_weighted_f1, "held_out_loss": loss}

    def _start_heads_at_centroids(self) -> None:
        taxonomy = self.member.taxonomy
        # From the end, where the examples made of category names are.
        ranks = pd.Series(self._classes).groupby(self._classes).cumcount(ascending=False)
        rows = np.flatnonzero(ranks < _PRODUCTS_IN_A_CENTROID)
        vectors = self.member.vectors(self._tokens, rows)
        members = taxonomy.routes[self._classes[rows]].T  # [edges, rows]
        origin = vectors.mean(axis=0)
        centroids = (
            origin + members @ (vectors - origin) / np.maximum(members.sum(axis=1), 1)[:, None]
        )
        self.member.heads.start_at_centroids(centroids, origin)
