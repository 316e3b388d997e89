"""Time and memory on large generated catalogues."""

import argparse
import shutil
from pathlib import Path

from benchmarks import common, generated
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.runs import versioned
from prodcls.runs.layout import Job, RunDir

GOOGLE_TAXONOMY = "taxonomies/google_taxonomy-with-ids.en-US.txt"


def row(job: str, cost: common.Cost, **more: object) -> dict[str, object]:
    return {"job": job, "seconds": round(cost.seconds), "peak GB": round(cost.peak_gb, 2), **more}


def train(source: Path, recipe: str) -> common.Cost:
    folder = source.with_name(f"{source.stem}_{recipe}")
    shutil.rmtree(folder, ignore_errors=True)
    return common.prodcls("train", recipe=recipe, train=source, model_dir=folder)


def tiny_epoch(source: Path) -> dict[str, object]:
    """One fold of five, with every product once and the probability file."""
    folder = RunDir(source.with_name(f"{source.stem}_tiny"))
    shutil.rmtree(folder.path, ignore_errors=True)
    settings = {"recipe": "paper_tiny", "members": "hidden_2", "folds": 5, "rounds": 1, "epochs": 1}
    common.prodcls("split", train=source, run_dir=folder.path, **settings)
    cost = common.prodcls("train_fold", run_dir=folder.path, member="hidden_2", fold=0)
    job = folder.job(Job("hidden_2", 0))
    epoch = round(versioned.read_json(job.result)["history"][0]["seconds"], 1)
    sizes = {"epoch seconds": epoch, "probabilities MB": round(job.held_out.stat().st_size / 1e6)}
    return row(f"BERT-Tiny epoch, {source.stem}", cost, **sizes)


def run(flags: argparse.Namespace) -> list[dict[str, object]]:
    mwpd = common.read_mwpd(flags.data, "train.json", "validation.json")
    if flags.part == "taxonomy":
        nodes = sorted(TaxonomyFile(flags.data / GOOGLE_TAXONOMY).official_ids)
        source = flags.work / f"{len(nodes)}_nodes.csv"
        generated.write(source, generated.over_taxonomy(mwpd, nodes, 130_000))
        return [row("train --recipe=lexical", train(source, "lexical")), tiny_epoch(source)]
    if flags.part == "million":
        model = flags.work / "mwpd_lexical"
        rows = []
        files = ",".join(str(flags.data / "mwpd" / n) for n in ("train.json", "validation.json"))
        common.prodcls("train", recipe="lexical", train=files, model_dir=model)
        for count in (100_000, 1_000_000):
            source = generated.write(flags.work / "many.csv", generated.copies(mwpd, count))
            cost = common.prodcls(
                "predict", model_dir=model, input=source, output=flags.work / "p.csv"
            )
            rows.append(row(f"predict {count:,} rows", cost))
        return rows
    once, tenfold = (
        generated.write(flags.work / f"{count}_rows.csv", generated.variations(mwpd, count))
        for count in (len(mwpd), 10 * len(mwpd))
    )
    return [tiny_epoch(once), tiny_epoch(tenfold)]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("part", choices=["million", "rows", "taxonomy"])
    flags = parser.parse_args()
    common.show(flags.part, run(flags))


if __name__ == "__main__":
    main()
