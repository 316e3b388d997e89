"""What the fast path costs in accuracy and fills, and how long one product takes in Python.

It needs the model that `benchmarks.accuracy validation` trains.
"""

import statistics
import time

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls import ProductClassifier
from prodcls.evaluation.confidence import calibration_error
from prodcls.evaluation.metrics import score_paths
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.merging import MergedRound

_LATENCY_PRODUCTS = 300
_PATHS = {"predict": {}, "predict --fill": {"for_fills": True}, "--exact": {"exact": True}}


def quality(folder: RunDir, products: pd.DataFrame, path: str) -> dict[str, object]:
    predictor = Predictor(folder, **_PATHS[path])
    prediction = predictor.predict(products)
    is_right = (products["path"] == pd.Series(prediction.paths)).to_numpy()
    confidence = prediction.confidence
    assurance = (
        predictor.assurance if _PATHS[path] else MergedRound(Run(folder), 1).quick_assurance()
    )
    is_placed = confidence >= (assurance.threshold or np.inf)
    return {
        "path": path,
        "F1": round(100 * score_paths(products["path"], prediction.paths).mean_weighted_f1, 2),
        "calibration error": round(calibration_error(confidence, is_right), 3),
        "threshold": assurance.threshold,
        "placed": f"{is_placed.mean():.1%}",
        "of those right": f"{is_right[is_placed].mean():.1%}",
        "in hindsight": f"{common.best_in_hindsight(confidence, is_right) / len(products):.1%}",
    }


def latency(folder: RunDir, products: pd.DataFrame, exact: bool) -> dict[str, object]:
    model = ProductClassifier.load(folder.path, exact)
    waits = []
    for row in range(_LATENCY_PRODUCTS):
        product = products[["name", "description"]][row : row + 1]
        started = time.perf_counter()
        model.predict(product)
        waits.append(1000 * (time.perf_counter() - started))
    median, high = statistics.median(waits), np.percentile(waits, 95)
    return {"exact": exact, "median ms": round(median, 1), "95th percentile": round(high, 1)}


def main() -> None:
    flags = common.parser(__doc__).parse_args()
    folder = RunDir(flags.work / "validation_default")
    validation = common.read_mwpd(flags.data, "validation.json")
    common.show("On validation", [quality(folder, validation, path) for path in _PATHS])
    common.show("One product", [latency(folder, validation, exact) for exact in (False, True)])


if __name__ == "__main__":
    main()
