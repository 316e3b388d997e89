"""Moves 5% of MWPD's training labels, and counts them among as many top rows of `audit`."""

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls.taxonomy import format_path

MOVED_SHARE = 0.05


def move_labels(products: pd.DataFrame, to_siblings: bool, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    classes = sorted(set(products["path"]))
    others = {
        path: [e for e in classes if e != path and (e[:-1] == path[:-1] or not to_siblings)]
        for path in classes
    }
    paths = list(products["path"])
    movable = [row for row, path in enumerate(paths) if others[path]]
    for row in rng.choice(movable, round(MOVED_SHARE * len(paths)), replace=False):
        paths[row] = others[paths[row]][rng.integers(len(others[paths[row]]))]
    moved = [new != old for new, old in zip(paths, products["path"], strict=True)]
    return products.assign(category=list(map(format_path, paths)), moved=moved)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    source = flags.work / "moved.jsonl"
    output = flags.work / "audit.csv"
    rows = []
    for to_siblings in (True, False):
        noisy = move_labels(common.read_mwpd(flags.data, "train.json"), to_siblings, flags.seed)
        noisy[["id", "name", "description", "category"]].to_json(
            source, orient="records", lines=True
        )
        cost = common.prodcls("audit", input=source, output=output)
        top = pd.read_csv(output, dtype=str).head(noisy["moved"].sum())
        found = top.merge(noisy[noisy["moved"]], on="id")
        restored = found["suggestion"] == found["path"].map(format_path)
        rows.append(
            {
                "moved to": "a sibling" if to_siblings else "any category",
                "moved": len(top),
                "found": f"{len(found) / len(top):.1%}",
                "suggests the old label": f"{restored.mean():.1%}",
                "seconds": round(cost.seconds),
            }
        )
    common.show("Moved labels among as many top rows of the audit", rows)


if __name__ == "__main__":
    main()
