"""Collects what the report shows from a model's or a run's folder."""

from prodcls.report.page import Evidence
from prodcls.runs import versioned
from prodcls.runs.layout import RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.runs.run import Run
from prodcls.workflows.merging import MergedRound


def gather_evidence(folder: RunDir) -> Evidence:
    """Reads the held-out predictions and the training curves of a finished folder."""
    ModelManifest.read(folder)  # It refuses an unfinished folder.
    run = Run(folder)
    run.require_folds("A report")
    merged = MergedRound(run, run.settings.rounds)
    prediction = merged.prediction
    closest = merged.held_out.labels.closest_to(prediction.classes)
    histories: dict[str, list] = {}
    for job in run.jobs(merged.round):
        result = versioned.read_json(folder.job(job).result)
        with versioned.reading(folder.job(job).result):
            history = result["history"]
        if history:
            histories.setdefault(job.member, []).append(history)
    return Evidence(
        title=folder.path.resolve().name,
        settings=run.settings,
        labelled_paths=list(run.labelled["path"]),
        held_out=merged.held_out.products.assign(
            path=run.taxonomy.paths(closest),
            predicted=prediction.paths,
            confidence=prediction.confidence,
        ),
        member_scores=merged.scores(),
        member_weights=merged.merger.weights,
        histories=histories,
        point=merged.assurance.point,
    )
