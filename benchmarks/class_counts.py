"""The class-count study with `study_small`, its time and memory, and the picture for the manual."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks import common
from prodcls.runs.layout import StudyDir

STUDIES = {
    "amazon": (
        "Amazon 2023, in the paper's order",
        ["amazon/2023_33_categories.jsonl"],
        "paper",
        2,
    ),
    "mwpd": ("MWPD's level 1, by size", ["mwpd/train.json", "mwpd/validation.json"], "size", 1),
}


def draw(work: Path, picture: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (name, (title, *_)) in zip(
        figure.subplots(1, 2, sharey=True), STUDIES.items(), strict=True
    ):
        folder = StudyDir(work / f"study_{name}")
        results = pd.read_csv(folder.results)
        fits = pd.read_csv(folder.fits)
        for fit in fits[fits["metric"] == "accuracy"].itertuples():
            means = results[results["encoder"] == fit.encoder].groupby("classes")["accuracy"].mean()
            (dots,) = axes.plot(100 * means, "o", ms=4, label=fit.encoder.split("/")[-1])
            line = 100 * (fit.intercept + fit.slope * means.index)
            axes.plot(means.index, line, color=dots.get_color(), lw=1)
        axes.plot([1, 20], [100, 81], "--", color="grey", label="One point for each class")
        axes.set(title=title, xlabel="Classes", ylabel="Accuracy, %", xticks=[1, 5, 10, 15, 20])
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(picture, dpi=100)


def main() -> None:
    flags = common.parser(__doc__).parse_args()
    for name, (title, files, order, seeds) in STUDIES.items():
        inputs = ",".join(str(flags.data / f) for f in files)
        folder = flags.work / f"study_{name}"
        cost = common.prodcls(
            "study", input=inputs, output_dir=folder, class_order=order, seeds=seeds
        )
        print(
            f"{title}: {cost.seconds / 60:.1f} min, {cost.peak_gb:.1f} GB\n{cost.output}",
            flush=True,
        )
    draw(flags.work, flags.work / "study.png")


if __name__ == "__main__":
    main()
