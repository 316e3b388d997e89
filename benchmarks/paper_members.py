"""Each member of the `paper` recipe takes training steps, and the whole run's cost is estimated.

A member trains in its own process, on the worst batch: MWPD products that reach the token limit.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import common
from prodcls.runs.layout import MemberDir, RunDir
from prodcls.runs.run import Run
from prodcls.workflows.cross_validation import disk_needed


def take_steps(run: Run, name: str) -> dict[str, object]:
    """Two steps with the same dropout, so that the second loss shows what the first step did."""
    from prodcls.members.encoder.member import EncoderMember
    from prodcls.pretrained.hub import find_encoder
    from prodcls.pretrained.tokenizer import Tokenizer
    from prodcls.training.hardware import default_strategy
    from prodcls.training.network import prepare_network

    settings = run.settings
    strategy = default_strategy()
    pretrained = find_encoder(settings.encoder)
    network, stepper = prepare_network(name, pretrained, run.taxonomy, settings, strategy)
    tokenizer = Tokenizer(pretrained, settings.input_mode, settings.max_length)
    member = EncoderMember(pretrained, tokenizer, network)
    words = (run.labelled["name"] + " " + run.labelled["description"]).str.count(" ")
    products = run.labelled.loc[words.nlargest(settings.batch_size).index]
    tokens = member.tokenizer(products)
    classes = products["label"].to_numpy()
    rows = np.arange(len(products))
    if tokens.lengths.min() < settings.max_length:
        raise SystemExit("Too few products reach the token limit.")

    before = stepper(tokens, classes, rows, 0).sum()
    started = time.perf_counter()
    after = stepper(tokens, classes, rows, 0).sum()
    seconds = time.perf_counter() - started
    if not after < before:
        raise SystemExit(f"{name} did not learn: its loss went from {before} to {after}.")
    with tempfile.TemporaryDirectory(dir=run.folder.path) as saved:
        member.save(MemberDir(Path(saved)))
        size = MemberDir(Path(saved)).size
    return {
        "precision": stepper.dtype.name,
        "loss": f"{before:.2f}, then {after:.2f}",
        "seconds a step": round(seconds, 1),
        "weights MB": round(size / 1e6),
    }


def full_batches_in_an_epoch(run: Run) -> float:
    """The tokens of one member's epoch on every fold of both rounds, counted in worst batches."""
    from prodcls.pretrained.hub import find_encoder
    from prodcls.pretrained.tokenizer import Tokenizer

    settings = run.settings
    folds = len(run.folds)
    tokenize = Tokenizer(find_encoder(settings.encoder), settings.input_mode, settings.max_length)
    labelled, pseudo = (tokenize(part).lengths.sum() for part in (run.labelled, run.test))
    tokens = settings.rounds * (folds - 1) * labelled + (settings.rounds - 1) * pseudo
    return tokens / (settings.batch_size * settings.max_length)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--member", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    path = flags.work / "paper_members"
    if flags.member:
        return print(json.dumps(take_steps(Run(RunDir(path)), flags.member)))

    run = common.mwpd_run(flags.data, path, "paper")
    rows = []
    for name in run.settings.members:
        cost = common.measure(["-m", __spec__.name, f"--work={flags.work}", f"--member={name}"])
        rows.append({"member": name, **json.loads(cost.output), "peak GB": round(cost.peak_gb, 1)})
    common.show(f"{run.settings.batch_size} products of {run.settings.max_length} tokens", rows)

    jobs = run.jobs(1) + run.jobs(2)
    hours = sum(row["seconds a step"] for row in rows) * full_batches_in_an_epoch(run) / 3600
    weights = sum(row["weights MB"] for row in rows) * len(jobs) / len(rows) / 1e3
    return print(
        f"\nEstimated for the {len(jobs)} jobs: {hours:.0f} hours of steps for one epoch of each, "
        f"and {weights:.0f} GB of weights.\nThe disk that run_cv asks for: "
        f"{disk_needed(run, jobs, at_once=1) / 1e9:.0f} GB."
    )


if __name__ == "__main__":
    main()
