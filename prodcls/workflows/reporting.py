"""Collects what the report shows from a model's or a run's folder."""

from prodcls import storage
from prodcls.evaluation.report import Evidence
from prodcls.inference.model_card import ModelCard
from prodcls.run_dir import RunDir
from prodcls.workflows.merging import MergedRound
from prodcls.workflows.run import Run


def gather_evidence(folder: RunDir) -> Evidence:
    card, run = ModelCard.read(folder), Run(folder)
    merged = MergedRound(run, run.settings.rounds)
    verdict = merged.held_out
    histories: dict[str, list] = {}
    for job in run.jobs(merged.round):
        if history := storage.read_json(folder.job(job).result)["history"]:
            histories.setdefault(job.member, []).append(history)
    return Evidence(
        title=folder.path.resolve().name,
        settings=run.settings,
        labelled_paths=list(run.labelled["path"]),
        held_out=run.held_out.assign(predicted=verdict.paths, confidence=verdict.confidence),
        member_scores=merged.scores(),
        member_weights=card.merger.weights,
        histories=histories,
    )
