"""The study's page, with the figures of Liu and Wangperawong, 2019."""

import dataclasses

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from prodcls.config import Settings, StudyDesign, trial_setting_names
from prodcls.report.plots import data_url, new_axes
from prodcls.report.templates import render_page
from prodcls.study.scores import METRICS, Findings

_COSTS = {"seconds": "Training seconds", "peak_memory_gb": "Peak memory, GB"}
_MARKERS = "osD^vPX"


def _colour(number: int) -> str:
    return to_hex(matplotlib.colormaps["tab10"](number % 10))


def _against_classes(results: pd.DataFrame, column: str, label: str, scale: float = 1) -> Axes:
    """Each encoder's mean over the seeds, with a bar from the lowest seed to the highest."""
    axes = new_axes("Classes", label)
    for number, (_, own) in enumerate(results.groupby("encoder", sort=False)):
        values = scale * own.groupby("classes")[column].agg(["mean", "min", "max"])
        marker = _MARKERS[number % len(_MARKERS)]
        colour = _colour(number)
        axes.vlines(values.index, values["min"], values["max"], color=colour, alpha=0.35)
        axes.plot(values.index, values["mean"], marker, color=colour, ms=4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    return axes


def _metric_plot(findings: Findings, metric: str) -> str:
    axes = _against_classes(findings.results, metric, f"{METRICS[metric]}, %", 100)
    counts = findings.results["classes"].agg(["min", "max"]).to_numpy()
    for number, fit in enumerate(findings.fits[findings.fits["metric"] == metric].itertuples()):
        axes.plot(counts, 100 * (fit.intercept + fit.slope * counts), color=_colour(number), lw=1.2)
    return data_url(axes)


def _cost_plot(findings: Findings, column: str) -> str:
    axes = _against_classes(findings.results, column, _COSTS[column])
    axes.set_ylim(0, 1.1 * findings.results[column].max())
    return data_url(axes)


def render_study(title: str, findings: Findings, design: StudyDesign, settings: Settings) -> str:
    """Returns the page. Legends and class names are HTML, which shows any script and length."""
    results = findings.results
    per_class = findings.per_class
    largest = results[results["classes"] == results["classes"].max()]
    at_largest = per_class[per_class["classes"] == results["classes"].max()]
    encoders = list(results["encoder"].unique())
    class_scores = at_largest.groupby(["class", "encoder"], sort=False)[
        ["precision", "recall", "f1"]
    ]
    return render_page(
        "study",
        title=title,
        colours={encoder: _colour(number) for number, encoder in enumerate(encoders)},
        classes=list(at_largest["class"].unique()),
        seeds=design.seeds,
        metrics=METRICS,
        fits=findings.fits.set_index(["encoder", "metric"]).to_dict("index"),
        largest=largest.groupby("encoder").mean().to_dict("index"),
        class_scores=class_scores.mean().to_dict("index"),
        metric_plots={metric: _metric_plot(findings, metric) for metric in METRICS},
        cost_plots={label: _cost_plot(findings, column) for column, label in _COSTS.items()},
        setting_values=dataclasses.asdict(design)
        | {n: getattr(settings, n) for n in trial_setting_names()},
    )
