"""The HTML report. The page may load and run nothing but its own."""

import base64
import dataclasses
import hashlib
import operator
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from prodcls.config import Settings
from prodcls.evaluation.breakdown import category_tree, confusions
from prodcls.evaluation.confidence import TARGET_ACCURACY, OperatingPoint, calibration_error
from prodcls.evaluation.metrics import Comparison, Scores, interval
from prodcls.report import plots
from prodcls.report.templates import read_part, render_page
from prodcls.taxonomy import CategoryPath

_CONFUSED_PAIRS = 15
_EXAMPLES = 3


@dataclasses.dataclass(frozen=True)
class Evidence:
    """What a report is made from.

    Attributes:
        labelled_paths: The label of every product, held out or not.
        held_out: The columns `id`, `name`, `path`, `predicted` and `confidence`.
        member_scores: For each member, and last for their merge.
        point: The threshold that `predict --fill` uses, if it has one.
    """

    title: str
    settings: Settings
    labelled_paths: Sequence[CategoryPath]
    held_out: pd.DataFrame
    member_scores: Mapping[str, Scores]
    member_weights: Mapping[str, float]
    histories: plots.Histories
    point: OperatingPoint | None


def _estimator(comparison: Comparison) -> Callable[..., tuple[float, float, float]]:
    """Gives a score, of the whole or of one level, and the ends of its interval."""
    scores = comparison.scores()
    samples = comparison.resampled_scores()

    def estimate(name: str, level: int = 0) -> tuple[float, float, float]:
        get = operator.attrgetter(name)
        value, *values = (get(s.levels[level - 1] if level else s) for s in (scores, *samples))
        return value, *interval(values)

    return estimate


def render_report(evidence: Evidence) -> str:
    """Returns the report as one self-contained HTML page."""
    held_out = evidence.held_out
    histories = evidence.histories
    comparison = Comparison(held_out["path"], held_out["predicted"])
    confidence = held_out["confidence"].to_numpy()
    right = (held_out["path"] == held_out["predicted"]).to_numpy()
    script = read_part("report.js")
    return render_page(
        "report",
        **vars(evidence),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        scores=comparison.scores(),
        estimate=_estimator(comparison),
        target=TARGET_ACCURACY,
        calibration_error=calibration_error(confidence, right),
        reliability_plot=plots.reliability_plot(confidence, right),
        coverage_plot=plots.coverage_plot(confidence, right, evidence.point),
        loss_plot=histories and plots.training_plot(histories, "loss", "Training loss"),
        f1_plot=histories and plots.training_plot(histories, "f1", "Held-out mean F1", 100),
        tree=category_tree(evidence.labelled_paths, held_out),
        confusions=confusions(held_out, _CONFUSED_PAIRS, _EXAMPLES),
        setting_values=dataclasses.asdict(evidence.settings),
    )
