"""Whole commands, from start-up to the finished file, beside what a user would compare them with.

The models learn from MWPD's `train.json`, and the rows to predict are made of its validation
products. Models in --work are used again. Ours and the peer take turns, and the median counts.
"""

import argparse
import pickle
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import common, generated, linear_peer
from prodcls.taxonomy import format_path

_IMPORT = ["-c", "import tensorflow, tensorflow_text"]
_CSV_MODULE = "import csv, sys; sum(1 for _ in csv.reader(open(sys.argv[1], newline='')))"
_SHORT_TURNS = 5
Command = Callable[[], common.Cost]


def model(flags: argparse.Namespace, recipe: str) -> Path:
    folder = flags.work / f"validation_{recipe}"
    common.prodcls("train", recipe=recipe, train=flags.data / "mwpd/train.json", model_dir=folder)
    return folder


def pickled_peer(flags: argparse.Namespace) -> Path:
    path = flags.work / "linear_peer.pickle"
    if not path.exists():
        training = common.read_mwpd(flags.data, "train.json")
        pipeline = make_pipeline(linear_peer.features(training), LinearSVC(random_state=0))
        path.write_bytes(pickle.dumps(pipeline.fit(training, training["path"].map(format_path))))
    return path


def predict(flags: argparse.Namespace, recipe: str, source: Path) -> Command:
    files = {"model_dir": model(flags, recipe), "input": source, "output": flags.work / "ours.csv"}
    return lambda: common.prodcls("predict", **files, overwrite=True)


def new_rows(flags: argparse.Namespace, count: int) -> Path:
    validation = common.read_mwpd(flags.data, "validation.json")
    return generated.write(flags.work / f"{count}_new.csv", generated.copies(validation, count))


def compare(title: str, commands: dict[str, Command], turns: int) -> None:
    """The first command is the yardstick."""
    costs = [{name: command() for name, command in commands.items()} for _ in range(turns)]
    seconds = {name: statistics.median(turn[name].seconds for turn in costs) for name in commands}
    yardstick = next(iter(seconds.values()))
    rows = [
        {
            "program": name,
            "seconds": round(own, 2),
            "times as long": round(own / yardstick, 2),
            "times as fast": round(yardstick / own, 2),
            "peak GB": round(max(turn[name].peak_gb for turn in costs), 2),
        }
        for name, own in seconds.items()
    ]
    common.show(title, rows)


def bulk(flags: argparse.Namespace) -> None:
    source = new_rows(flags, flags.rows)
    peer = ["-m", linear_peer.__name__, pickled_peer(flags), source, flags.work / "peer.csv"]
    ours = {recipe: predict(flags, recipe, source) for recipe in flags.recipes.split(",")}
    commands = {"linear peer": lambda: common.measure(peer), **ours}
    compare(f"predict, {flags.rows:,} rows", commands, flags.turns)


def few(flags: argparse.Namespace) -> None:
    source = new_rows(flags, 50)
    ours = {recipe: predict(flags, recipe, source) for recipe in flags.recipes.split(",")}
    compare("predict, 50 rows", {"import": lambda: common.measure(_IMPORT), **ours}, _SHORT_TURNS)


def train(flags: argparse.Namespace) -> None:
    products = common.read_mwpd(flags.data, "train.json").sample(300, random_state=0)
    source = generated.write(flags.work / "300.csv", generated.copies(products, len(products)))

    def ours() -> common.Cost:
        shutil.rmtree(flags.work / "300", ignore_errors=True)
        return common.prodcls("train", train=source, model_dir=flags.work / "300")

    commands = {"import": lambda: common.measure(_IMPORT), "default": ours}
    compare("train, 300 products", commands, flags.turns)


def inspect(flags: argparse.Namespace) -> None:
    products = common.read_mwpd(flags.data, "train.json", "validation.json")
    source = generated.write(flags.work / "million.csv", generated.copies(products, 1_000_000))
    commands = {
        "csv module": lambda: common.measure(["-c", _CSV_MODULE, source]),
        "inspect": lambda: common.prodcls("inspect", input=source),
    }
    compare(f"inspect, a million rows, {source.stat().st_size / 1e6:.0f} MB", commands, flags.turns)
    source.unlink()


def main() -> None:
    parts = {part.__name__: part for part in (bulk, few, train, inspect)}
    parser = common.parser(__doc__)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--recipes", default="lexical,default")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--turns", type=int, default=3)
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    for name in flags.parts.split(","):
        parts[name](flags)


if __name__ == "__main__":
    main()
