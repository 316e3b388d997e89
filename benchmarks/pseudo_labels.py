"""`paper_tiny` with each fold's own share of the pseudo labels, and with all of them in every fold.

It trains on MWPD's `train.json` and scores `validation.json`. Both runs share one first round.
"""

import logging
import shutil

from benchmarks import common
from prodcls.config import ReadOptions, Resources, Settings
from prodcls.data.catalogue import read_catalogue
from prodcls.evaluation.metrics import Comparison, interval
from prodcls.recipes import recipe_settings
from prodcls.runs.layout import FolderKind, RunDir
from prodcls.workflows.cross_validation import cross_validate
from prodcls.workflows.splitting import RunRequest, start_run

WAYS = {"own_share": False, "all": True}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--cpu_jobs", type=int, default=2)
    flags = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("prodcls").setLevel(logging.INFO)
    training = read_catalogue([flags.data / "mwpd/train.json"], ReadOptions())
    validation = common.read_mwpd(flags.data, "validation.json")

    answers = {}
    first_round = None
    for way, all_pseudo_labels in WAYS.items():
        folder = RunDir(flags.work / "pseudo_labels" / way)
        changes = {"all_pseudo_labels": all_pseudo_labels}
        settings = Settings.from_dict(recipe_settings("paper_tiny") | changes)
        request = RunRequest(FolderKind.RUN, training, validation.drop(columns="path"), settings)
        with folder.locked():
            run = start_run(folder, request)
            if first_round and not folder.round(1).exists():
                shutil.copytree(first_round, folder.round(1))
            first, second = cross_validate(run, Resources(cpu_jobs=flags.cpu_jobs))
        first_round = folder.round(1)
        answers |= {"round 1": first.test.paths, f"round 2, {way}": second.test.paths}

    rows = []
    resampled = {}
    for name, paths in answers.items():
        comparison = Comparison(validation["path"], paths)
        resampled[name] = comparison.resampled_f1()
        change = interval(100 * (resampled[name] - resampled["round 1"]))
        rows.append(
            {
                "": name,
                "F1": round(100 * comparison.scores().mean_weighted_f1, 2),
                "change, 95% interval": "{:+.2f} to {:+.2f}".format(*change),
                "answers changed": sum(map(tuple.__ne__, paths, answers["round 1"])),
            }
        )
    common.show(f"MWPD validation, {len(validation):,} products", rows)


if __name__ == "__main__":
    main()
