"""The report's plots, each as a data URL of an SVG picture."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from prodcls.evaluation.confidence import (
    TARGET_ACCURACY,
    OperatingPoint,
    coverage_curve,
    reliability,
)

# For each member and each of its folds, a record of each epoch.
Histories = Mapping[str, Sequence[Sequence[Mapping[str, Any]]]]

_BLUE = "#1f5fa8"
_ORANGE = "#c8561b"
_GREY = "#8a94a0"
_MOST_IN_A_LEGEND_COLUMN = 9


def new_axes(x_label: str, y_label: str) -> Axes:
    """Returns empty axes in the style of all our plots."""
    axes = Figure(figsize=(5.2, 3.5), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e9ed")
    return axes


def data_url(axes: Axes) -> str:
    """Returns the plot as an SVG picture, for the `src` of an image."""
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "prodcls"}):  # The same page every time.
        axes.figure.savefig(picture, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def reliability_plot(confidence: np.ndarray, right: np.ndarray) -> str:
    """Plots accuracy against confidence."""
    axes = new_axes("Confidence", "Whole path right")
    bins = reliability(confidence, right)
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="Perfect calibration")
    axes.plot(bins["confidence"], bins["accuracy"], "o-", color=_BLUE, label="Products in each bin")
    for row in bins.itertuples():
        place = (row.confidence, row.accuracy)
        axes.annotate(f"{row.products:,}", place, (0, 7), textcoords="offset points", ha="center")
    axes.set(xlim=(-0.02, 1.05), ylim=(-0.03, 1.1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return data_url(axes)


def coverage_plot(confidence: np.ndarray, right: np.ndarray, point: OperatingPoint | None) -> str:
    """Plots accuracy against the share of products that are placed."""
    axes = new_axes("Products placed, most confident first", "Whole path right")
    curve = coverage_curve(confidence, right)
    axes.axhline(TARGET_ACCURACY, linestyle="--", color=_GREY, label=f"{TARGET_ACCURACY:.0%}")
    axes.plot([p.coverage for p in curve], [p.accuracy for p in curve], ".-", color=_BLUE, ms=3)
    if point:
        label = f"Confidence {point.threshold:.2f}"
        axes.plot(point.coverage, point.accuracy, "o", color=_ORANGE, label=label)
    axes.set(xlim=(0, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="lower left")
    return data_url(axes)


def training_plot(histories: Histories, key: str, label: str, scale: float = 1) -> str:
    """Plots one value of each epoch, with a line for each fold in its member's colour."""
    axes = new_axes("Epoch", label)
    palette = matplotlib.colormaps["tab10" if len(histories) <= 10 else "tab20"]
    for number, (member, folds) in enumerate(histories.items()):
        for fold, history in enumerate(folds):
            values = [scale * epoch[key] for epoch in history]
            name = None if fold else member
            axes.plot(range(1, len(values) + 1), values, ".-", color=palette(number), label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    columns = 1 + len(histories) // _MOST_IN_A_LEGEND_COLUMN
    axes.legend(frameon=False, fontsize="small", ncols=columns)
    return data_url(axes)
