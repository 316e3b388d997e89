"""Trains one member on one fold, or on all products."""

import contextlib
import logging
import time
from typing import TYPE_CHECKING, Any

import pandas as pd

from prodcls.config import LEXICAL, REPRESENTATIONS, Resources
from prodcls.data.folds import EVERY_FOLD, text_keys
from prodcls.ensemble.probabilities import write_probabilities
from prodcls.errors import UserError
from prodcls.modeling.pretrained import find_encoder
from prodcls.progress import format_duration
from prodcls.runs import versioned
from prodcls.runs.layout import Job
from prodcls.workflows.run import Run
from prodcls.workflows.workers import Role

if TYPE_CHECKING:
    from prodcls.modeling.encoder_member import EncoderMember
    from prodcls.modeling.lexical_member import LexicalMember
    from prodcls.training.worker_group import WorkerGroup

_log = logging.getLogger(__name__)


def split_products(run: Run, job: Job) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The products that a job learns from, and those that it holds out."""
    is_held_out = run.labelled["fold"] == job.fold
    training = run.labelled[~is_held_out]
    held_out = run.labelled[is_held_out]
    if job.round > 1:
        if not run.folder.pseudo_labels.exists():
            raise UserError(
                f"Round 2 needs `prodcls pseudo_label --run_dir={run.folder.path}` first."
            )
        pseudo = run.read_labelled(run.folder.pseudo_labels)
        is_own = pseudo.get("fold", pd.Series(EVERY_FOLD, pseudo.index)).isin(
            [EVERY_FOLD, job.fold]
        )
        # Round 1 learned a held-out product's label, and would pass it on through a copy.
        is_copy = text_keys(pseudo).isin(set(text_keys(held_out)))
        training = pd.concat([training, pseudo[is_own & ~is_copy]], ignore_index=True)
    return training, held_out


def run_job(run: Run, job: Job, resources: Resources, role: Role = "alone") -> None:
    run.check_round(job.round)
    run.check_member(job.member)
    if job.fold is not None and job.fold not in run.folds:
        raise UserError(f"This run has no fold {job.fold}. Choose from 0 to {run.folds[-1]}.")
    folder = run.folder.job(job)
    if role == "worker":
        if folder.is_finished or job.member == LEXICAL:
            _log.info("%s: nothing for this worker to do", job)
        else:
            with _workers(role) as workers:
                _train(run, job, *split_products(run, job), resources, workers)
        return
    with folder.locked():
        if folder.is_finished:
            _log.info("%s: already finished", job)
        else:
            with _workers("alone" if job.member == LEXICAL else role) as workers:
                _train_and_write(run, job, resources, workers)
        folder.tidy()


def _workers(role: Role) -> contextlib.AbstractContextManager["WorkerGroup"]:
    # Imported late, here and below, so that a refusal does not wait for TensorFlow.
    from prodcls.training.worker_group import WorkerGroup

    return (
        contextlib.nullcontext(WorkerGroup())
        if role == "alone"
        else WorkerGroup.joined(role == "chief")
    )


def _train_and_write(run: Run, job: Job, resources: Resources, workers: "WorkerGroup") -> None:
    """Writes the weights, the probability files and last of all the result."""
    _log.info("%s: training", job)
    folder = run.folder.job(job)
    started = time.monotonic()
    training, held_out = split_products(run, job)
    member, record = _train(run, job, training, held_out, resources, workers)
    member.save(folder.member)
    for path, products in ((folder.held_out, held_out), (folder.test, run.test)):
        if len(products) and job.fold is not None:
            write_probabilities(path, products["id"], member.predict(products), run.taxonomy)
    versioned.write_json(folder.result, {"products": len(training), **record})
    _log.info("%s: finished in %s", job, format_duration(time.monotonic() - started))


def _train(
    run: Run,
    job: Job,
    training: pd.DataFrame,
    held_out: pd.DataFrame,
    resources: Resources,
    workers: "WorkerGroup",
) -> tuple["EncoderMember | LexicalMember", dict[str, Any]]:
    if job.member == LEXICAL:
        from prodcls.training.lexical import fit_lexical

        _log.info("%s: on the CPU, in float32", job)
        return fit_lexical(training, run.taxonomy, run.settings.seed, str(job)), {"history": []}

    from prodcls.modeling.encoder_member import EncoderMember
    from prodcls.training.fit import EncoderFit

    def make_member() -> EncoderMember:
        if job.fold is None:
            first_fold = run.folder.job(Job(job.member, 0, job.round)).member
            return EncoderMember.load(job.member, first_fold, run.taxonomy, run.settings)
        pretrained = find_encoder(run.pinned_encoder)
        layers = pretrained.shape.num_hidden_layers
        if REPRESENTATIONS[job.member].class_tokens > layers:
            _log.warning("%s: the encoder has only %d layers, so it takes them all", job, layers)
        return EncoderMember(job.member, pretrained, run.taxonomy, run.settings)

    epochs = None
    if job.fold is None:  # Going on from the first fold costs a fraction of starting again.
        training = training.assign(fresh=training["fold"] == 0)
        first_fold = versioned.read_json(run.folder.job(Job(job.member, 0, job.round)).result)
        epochs = first_fold["best_epoch"] or None  # Nothing is held out here to stop by.
    folder = run.folder.job(job)
    fit = EncoderFit(make_member, training, run.settings, resources, folder, workers, epochs)
    fit.run(held_out, str(job))
    return fit.member, {"history": fit.position.history, "best_epoch": fit.position.best_epoch}
