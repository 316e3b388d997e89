"""`predict` from file to file, beside its own encoder alone under ONNX Runtime in int8.

It needs the model that `benchmarks.accuracy validation` trains, to which all its products are new.
"""

import statistics
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common, generated, onnx_peer
from prodcls import ProductClassifier
from prodcls.evaluation.confidence import calibration_error
from prodcls.evaluation.metrics import score_paths
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.taxonomy import SEPARATOR

_PEER_BATCH_SIZES = (4, 8, 16, 32)
_TRIAL_PRODUCTS = 1500
_LATENCY_PRODUCTS = 300


def peer_seconds(folder: RunDir, products: pd.DataFrame, work: Path) -> tuple[float, int]:
    """At the batch size that is quickest on a trial."""
    manifest = ModelManifest.read(folder)
    encoder = folder.job(manifest.jobs[-1]).member.encoder
    cap = manifest.settings.max_length
    model = onnx_peer.convert(encoder, work)
    pairs = [(row.name, row.description or row.name) for row in products.itertuples()]

    def seconds(size: int, count: int | None = _TRIAL_PRODUCTS) -> float:
        return onnx_peer.seconds(model, onnx_peer.batches(encoder, pairs[:count], cap, size))

    best = min(_PEER_BATCH_SIZES, key=seconds)
    return seconds(best, None), best


def quality(folder: RunDir, products: pd.DataFrame, exact: bool) -> dict[str, object]:
    model = ProductClassifier.load(folder.path, exact)
    table = model.predict_table(products[["name", "description"]])
    paths = [tuple(category.split(SEPARATOR)) for category in table["category"]]
    is_right = np.array([a == b for a, b in zip(paths, products["path"], strict=True)])
    confidence = table["confidence"].to_numpy()
    point = Predictor(folder, exact).assurance.point
    is_filled = confidence >= (point.threshold if point else np.inf)
    waits = []
    for row in range(_LATENCY_PRODUCTS):
        product = products[["name", "description"]][row : row + 1]
        started = time.perf_counter()
        model.predict(product)
        waits.append(1000 * (time.perf_counter() - started))
    return {
        "path": "exact" if exact else "default",
        "F1": round(100 * score_paths(products["path"], paths).mean_weighted_f1, 2),
        "calibration error": round(calibration_error(confidence, is_right), 3),
        "filled": f"{is_filled.mean():.1%}",
        "of those right": f"{is_right[is_filled].mean():.1%}",
        "in hindsight": f"{common.best_in_hindsight(confidence, is_right) / len(table):.1%}",
        "one product, median ms": round(statistics.median(waits), 1),
        "95th percentile": round(np.percentile(waits, 95), 1),
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--model_dir", type=Path)
    flags = parser.parse_args()
    folder = RunDir(flags.model_dir or flags.work / "validation_default")
    validation = common.read_mwpd(flags.data, "validation.json")
    source = generated.write(flags.work / "bulk.csv", generated.copies(validation, flags.rows))
    ours = common.prodcls(
        "predict", model_dir=folder.path, input=source, output=flags.work / "p.csv"
    )
    seconds, batch = peer_seconds(folder, pd.read_csv(source, keep_default_na=False), flags.work)
    print(
        f"{flags.rows:,} rows: predict {ours.seconds:.1f} s and {ours.peak_gb:.1f} GB; "
        f"ONNX Runtime {seconds:.1f} s at batch {batch}; {seconds / ours.seconds:.2f}x"
    )
    common.show("On validation", [quality(folder, validation, exact) for exact in (False, True)])


if __name__ == "__main__":
    main()
