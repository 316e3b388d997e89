"""Time and peak memory of every command and interface, start-up included, at several sizes.

At each size, `train` learns from that many of BigBasket's products, and the rest work on as many
new ones. Past the real products, both sets are filled up with variations of their own. Without
`train` among --jobs, the models in --work are used again.
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks import clients, common, generated, servers
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue

_FEWEST_IN_A_CATEGORY = 12  # On average.


def write_catalogues(data: Path, work: Path, size: int) -> None:
    """Writes `train.csv`, and new products in `labelled.csv` and `new.csv`."""
    products = read_catalogue([data / "catalogues/bigbasket.csv.gz"], ReadOptions()).labelled
    products = products.drop_duplicates("name").sample(frac=1, random_state=0)
    largest = products["path"].value_counts().index[: size // _FEWEST_IN_A_CATEGORY]
    products = products[products["path"].isin(set(largest))]

    def rows(half: pd.DataFrame) -> list[generated.Row]:
        real = list(half[["name", "description", "path"]][:size].itertuples(index=False))
        return real + list(generated.variations(half, size - len(real)))

    training = rows(products[::2])
    known = {path for *_, path in training}
    new = rows(products[1::2][products["path"][1::2].isin(known)])
    generated.write(work / "train.csv", training)
    generated.write(work / "labelled.csv", new)
    generated.write(work / "new.csv", ((name, text, ()) for name, text, _ in new))


def over_http(
    command: str, use: Callable[[servers.Client], object], **flags: object
) -> common.Cost:
    started = time.perf_counter()
    with servers.running(command, **flags) as (process, url):
        use(servers.Client(url))
        return common.Cost(time.perf_counter() - started, common.own_peak(process) / 1e9, "")


def jobs(work: Path) -> dict[str, Callable[[], common.Cost]]:
    model, new, served, copy = (work / name for name in ("model", "new.csv", "served", "copy"))
    files = {"model_dir": model, "input": new}

    def writing(command: str, name: str, **flags: object) -> Callable[[], common.Cost]:
        return lambda: common.prodcls(command, **flags, output=work / name, overwrite=True)

    def train() -> common.Cost:
        return common.prodcls("train", train=work / "train.csv", model_dir=model, overwrite=True)

    def export() -> common.Cost:
        shutil.rmtree(served, ignore_errors=True)
        return common.prodcls("export", model_dir=model, output_dir=served)

    def learn() -> common.Cost:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(model, copy)
        return common.prodcls("learn", model_dir=copy, answers=work / "labelled.csv")

    def send_all(client: servers.Client) -> None:
        parts = pd.read_csv(new, keep_default_na=False, chunksize=clients.AT_ONCE)
        for part in parts:
            client.post(client.url.path, {"inputs": part[["name", "description"]].to_dict("list")})

    def ask(client: servers.Client) -> None:
        client.post("/api/question", {})

    return {
        "inspect": lambda: common.prodcls("inspect", input=work / "train.csv"),
        "train": train,
        "predict": writing("predict", "predictions.csv", **files),
        "fill": writing("predict", "filled.csv", **files, fill=True),
        "audit": writing("audit", "audit.csv", input=work / "train.csv"),
        "report": writing("report", "report.html", model_dir=model),
        "export": export,
        "learn": learn,
        "review": lambda: over_http("review", ask, **files),
        "serve": lambda: over_http("serve", send_all, model_dir=model),
        "Python": lambda: common.measure(["-m", clients.__name__, "python", model, new]),
        "SavedModel": lambda: common.measure(
            ["-m", clients.__name__, "saved_model", served / "1", new]
        ),
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--sizes", default="100,10000,100000")
    parser.add_argument("--jobs", default=",".join(jobs(Path())))
    flags = parser.parse_args()
    rows = {name: {"job": name} for name in flags.jobs.split(",")}
    for size in map(int, flags.sizes.split(",")):
        work = flags.work / f"interfaces_{size}"
        write_catalogues(flags.data, work, size)
        for name, row in rows.items():
            cost = jobs(work)[name]()
            row[f"{size:,}"] = f"{cost.seconds:.1f} s, {cost.peak_gb:.1f} GB"
            print(f"{name}, {size:,} products: {row[f'{size:,}']}", flush=True)
    common.show("Products", list(rows.values()))


if __name__ == "__main__":
    main()
