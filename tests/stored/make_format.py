"""Writes the archive of today's format version, once: python -m tests.stored.make_format"""

import contextlib
import tempfile
import zipfile
from pathlib import Path

from prodcls.runs.migrations import FORMAT_VERSION
from tests.helpers import STORED, ok, read_csv


def main():
    archive = STORED / f"format_{FORMAT_VERSION}.zip"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        with zipfile.ZipFile(STORED / "format_1_unfinished.zip") as inputs:
            inputs.extractall("inputs")
        new = Path("inputs/new.csv").rename("new.csv")
        flags = {"train": "inputs/train.csv", "encoder": "inputs/encoder", "folds": 2}
        flags |= {"min_held_out": 1, "epochs": 20, "learning_rate": 5e-3}
        ok("train", model_dir="model", members="lexical,embedding,mean", **flags)
        ok("run_cv", run_dir="run", test=new, members="cnn,lexical", rounds=1, **flags)
        paths = sorted(set(read_csv("inputs/train.csv")["category"]))
        Path("inputs/tree.txt").write_text("\n".join([*paths, "Toys > Kites"]))
        ok(
            "train",
            model_dir="tree",
            members="lexical,embedding",
            taxonomy="inputs/tree.txt",
            **flags,
        )
        answers = read_csv(new)[:1].assign(answer="Boats")
        answers.to_csv("inputs/answers.csv", index=False)
        ok("learn", model_dir="tree", answers="inputs/answers.csv", new_categories=True)
        for kind in ("model", "run", "tree"):
            ok("predict", model_dir=kind, input=new, output=f"{kind}_predictions.csv", exact=True)
            for manifest in (Path(kind, "run.json"), Path(kind, "model.json")):
                manifest.write_text(manifest.read_text().replace(scratch, "."))
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as written:
            for path in sorted(Path().rglob("*")):
                if (
                    path.is_file()
                    and path.name[0] != "."
                    and not {"inputs", "logs"} & {*path.parts}
                ):
                    written.write(path)


if __name__ == "__main__":
    main()
