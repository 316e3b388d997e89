"""Time and memory of `inspect` on a million rows: MWPD's products, made distinct by a number."""

import csv
import itertools

from benchmarks import common
from prodcls.taxonomy import spell_path


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    products = list(common.read_mwpd(flags.data, "train.json", "validation.json").itertuples())
    source = flags.work / "million.csv"
    with source.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "description", "category"])
        for n, row in zip(range(flags.rows), itertools.cycle(products)):
            writer.writerow([f"SKU-{n}", f"{row.name} {n}", row.description, spell_path(row.path)])
    cost = common.prodcls("inspect", input=source)
    floor = common.measure(
        ["-c", "import csv, sys; sum(1 for _ in csv.reader(open(sys.argv[1], newline='')))", source]
    )
    rows = [
        {"program": name, "seconds": round(c.seconds, 1), "peak GB": round(c.peak_gb, 2)}
        for name, c in {"prodcls inspect": cost, "Python's csv module alone": floor}.items()
    ]
    common.show(f"{flags.rows:,} rows, {source.stat().st_size / 1e6:.0f} MB", rows)
    source.unlink()


if __name__ == "__main__":
    main()
