"""The loop that fine-tunes a network, with early stopping and resuming."""

import contextlib
import logging
import time
from typing import Any

import numpy as np
import pandas as pd

from prodcls.config import Settings
from prodcls.ensemble.voting import descend
from prodcls.errors import UserError
from prodcls.evaluation.metrics import score_paths
from prodcls.modeling.network import Network
from prodcls.pretrained.tokenizer import Tokenizer, TokenRows
from prodcls.progress import Progress, TakePace
from prodcls.runs.layout import JobDir
from prodcls.taxonomy import TINY
from prodcls.training.batches import BatchPlan, WarmStart
from prodcls.training.examples import encoder_examples, example_weights
from prodcls.training.hardware import describe_devices
from prodcls.training.state import Position, TrainingState
from prodcls.training.step import Stepper
from prodcls.training.summaries import SummaryWriter
from prodcls.training.worker_group import WorkerGroup

_log = logging.getLogger(__name__)
_WARM_UP_SHARE = 0.08
_STEPS_BETWEEN_SUMMARIES = 20
_TIMED_STEPS = slice(2, 12)  # The first trace the graph, and take new memory.
_HELD_OUT_FOR_A_CURVE = 400  # Without early stopping, an epoch's score decides nothing.
_PRODUCTS_IN_A_CENTROID = 10
# A warm start should add to the fold's weights, and not undo them.
_WARM_START_RATE = 0.4


def rate_factor(schedule: str, step: int, steps: int) -> float:
    """Returns the share of the full learning rate that a step takes."""
    if schedule == "constant":
        return 1.0
    warm_up = _WARM_UP_SHARE * steps
    return min(1.0, (step + 1) / warm_up, (steps - step) / (steps - warm_up))


class TrainingLoop:
    """Trains a network, or resumes from the state in `folder`."""

    def __init__(
        self,
        network: Network,
        stepper: Stepper,
        settings: Settings,
        folder: JobDir,
        workers: WorkerGroup,
        checkpoint_seconds: float,
    ) -> None:
        self._network = network
        self._stepper = stepper
        self._settings = settings
        self._folder = folder
        self._workers = workers
        self._state = TrainingState(folder, stepper, checkpoint_seconds, workers.is_chief)
        self._position = self._state.position
        if len(set(workers.gather(self._position.step))) > 1:
            raise UserError(f"The workers found different states. All must share {folder.path}.")

    def run(
        self,
        tokenizer: Tokenizer,
        products: pd.DataFrame,
        held_out: pd.DataFrame,
        label: str,
        warm_start: WarmStart | None = None,
        take_pace: TakePace | None = None,
    ) -> Position:
        """Leaves the chief's network with its best weights, and returns how training went."""
        position = self._position
        examples = encoder_examples(products, self._network.taxonomy, self._settings)
        self._tokens = tokenizer(examples)
        self._classes = self._network.taxonomy.class_numbers(examples["path"])
        self._weights = example_weights(examples)
        self._plan = BatchPlan(self._tokens.lengths, self._classes, self._settings, warm_start)
        self._rate = _WARM_START_RATE if warm_start else 1.0
        self._take_pace = take_pace
        self._held_out_share = len(held_out) / len(examples)
        self._step_seconds: list[float] = []
        if not self._settings.patience and len(held_out) > _HELD_OUT_FOR_A_CURVE:
            held_out = held_out.sample(_HELD_OUT_FOR_A_CURVE, random_state=0)
        held_out_tokens = tokenizer(held_out) if len(held_out) else None

        _log.info("%s: on %s, in %s", label, describe_devices(), self._stepper.dtype.name)
        if position.step:
            _log.info("%s: resuming at step %d", label, position.step)
        elif self._settings.centroid_heads and not warm_start:
            self._start_heads_at_centroids()
        progress = Progress(label, "steps", self._plan.steps, position.step)
        logs = self._folder.logs if self._workers.is_chief else None
        with contextlib.closing(SummaryWriter(logs, self._settings, position.step)) as summaries:
            while len(position.history) < self._plan.epochs and not self._out_of_patience():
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
        return position

    def _out_of_patience(self) -> bool:
        best = self._position.best_epoch
        done = len(self._position.history)
        return best > 0 and done - best >= self._settings.patience

    def _train_epoch(self, summaries: SummaryWriter, progress: Progress) -> None:
        position = self._position
        plan = self._plan
        epoch = len(self._position.history)
        for rows in plan.batches(epoch)[position.step - epoch * plan.steps_per_epoch :]:
            started = time.perf_counter()
            factor = self._rate * rate_factor(self._settings.schedule, position.step, plan.steps)
            self._stepper.scale_rates(factor)
            losses = self._stepper(self._tokens, self._classes, rows, position.step, self._weights)
            if not np.isfinite(losses).all():
                raise UserError("The loss is no longer finite. Lower --learning_rate.")
            seconds = time.perf_counter() - started
            position.count_step(losses, len(rows), seconds)
            self._time_step(seconds)
            if position.step % _STEPS_BETWEEN_SUMMARIES == 1:
                scalars = {f"loss/level_{n}": loss for n, loss in enumerate(losses, 1)}
                scalars["loss/total"] = losses.sum()
                scalars["learning_rate"] = self._settings.learning_rate * factor
                scalars["products_per_second"] = position.examples / position.seconds
                summaries.write(position.step, scalars)
            self._state.save_if_due()
            progress.advance()

    def _time_step(self, seconds: float) -> None:
        self._step_seconds.append(seconds)
        if self._take_pace and len(self._step_seconds) == _TIMED_STEPS.stop:
            pace = float(np.mean(self._step_seconds[_TIMED_STEPS]))
            plan = self._plan
            last = plan.warm_start_steps(self._held_out_share)
            self._take_pace(
                *(pace * n for n in (plan.steps - self._position.step, plan.steps, last))
            )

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
        taxonomy = self._network.taxonomy
        conditionals = self._network.predict(tokens)
        predicted = descend(taxonomy, [conditionals])
        scores = score_paths(held_out["path"], taxonomy.paths(predicted))
        route = taxonomy.route_table[taxonomy.class_numbers(held_out["path"])]
        along_route = np.take_along_axis(conditionals, route, axis=1)[route >= 0]
        loss = float(-np.log(np.maximum(along_route, TINY)).sum() / len(held_out))
        scalars = {f"held_out/f1_level_{s.level}": s.weighted_f1 for s in scores.levels}
        scalars |= {"held_out/mean_weighted_f1": scores.mean_weighted_f1, "held_out/loss": loss}
        summaries.write(self._position.step, scalars)
        return {"f1": scores.mean_weighted_f1, "held_out_loss": loss}

    def _start_heads_at_centroids(self) -> None:
        taxonomy = self._network.taxonomy
        # From the end, where the examples made of category names are.
        ranks = pd.Series(self._classes).groupby(self._classes).cumcount(ascending=False)
        rows = np.flatnonzero(ranks < _PRODUCTS_IN_A_CENTROID)
        vectors = self._network.vectors(self._tokens, rows, self._stepper.dtype)
        members = taxonomy.routes[self._classes[rows]].T  # [edges, rows]
        origin = vectors.mean(axis=0)
        centroids = (
            origin + members @ (vectors - origin) / np.maximum(members.sum(axis=1), 1)[:, None]
        )
        self._network.heads.start_at_centroids(centroids, origin)
