"""Time and memory of `inspect` on a million rows: MWPD's products, made distinct by a number."""

from benchmarks import common, generated


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    flags = parser.parse_args()
    products = common.read_mwpd(flags.data, "train.json", "validation.json")
    source = generated.write(flags.work / "million.csv", generated.copies(products, flags.rows))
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
