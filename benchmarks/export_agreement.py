"""How often a SavedModel gives the category that `predict` gives, on MWPD's raw test texts."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("model_dirs", type=Path, nargs="+")
    flags = parser.parse_args()
    import tensorflow as tf
    import tensorflow_text  # noqa: F401  Its ops must be registered.

    source = flags.data / "mwpd/test_public.json"
    output = flags.work / "p.csv"
    records = [json.loads(line) for line in source.read_bytes().splitlines()]
    inputs = {
        key.lower(): tf.constant([r[key] or "" for r in records]) for key in ("Name", "Description")
    }
    rows = []
    for model in flags.model_dirs:
        common.prodcls("predict", model_dir=model, input=source, output=output)
        common.prodcls("export", model_dir=model, output_dir=flags.work / "served")
        newest = max((flags.work / "served").iterdir(), key=lambda path: int(path.name))
        serve = tf.saved_model.load(newest).signatures["serving_default"]
        started = time.perf_counter()
        served = [category.decode() for category in serve(**inputs)["category"].numpy()]
        pace = len(records) / (time.perf_counter() - started)
        agreement = np.mean(pd.read_csv(output)["category"] == served)
        rows.append({"model": model.name, "agree": f"{agreement:.2%}", "a second": round(pace)})
    common.show(f"{len(records):,} products in one request", rows)


if __name__ == "__main__":
    main()
