"""What the benchmarks share: their flags, the data, and measuring a process."""

import argparse
import contextlib
import functools
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from prodcls.config import ReadOptions, Settings
from prodcls.data.catalogue import read_catalogue, read_unlabelled
from prodcls.evaluation.confidence import TARGET_ACCURACY
from prodcls.recipes import recipe_settings
from prodcls.runs.layout import FolderKind, RunDir
from prodcls.runs.run import Run
from prodcls.workflows.splitting import RunRequest, start_run

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

BERT_BASE = "google-bert/bert-base-uncased"
MWPD_TEST_LABELS = "task2_testset_with_labels.json"


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--data", type=Path, default=Path("data"), help="Holds mwpd/ and the rest.")
    flags.add_argument(
        "--work", type=Path, default=Path("checkpoints/benchmarks"), help="For models and scratch."
    )
    return flags


def read_mwpd(data: Path, *names: str) -> pd.DataFrame:
    return read_catalogue([data / "mwpd" / name for name in names], ReadOptions()).products


@functools.cache
def _challenge(data: Path) -> tuple:
    train, validation, test = (
        data / "mwpd" / name for name in ("train.json", "validation.json", "test_public.json")
    )
    catalogue = read_catalogue([train, validation], ReadOptions())
    return catalogue, read_unlabelled([test], ReadOptions(), catalogue.columns)


def mwpd_run(data: Path, path: Path, recipe: str, **changes: object) -> Run:
    """Starts or opens a run on the paper's data, as `prodcls split` does."""
    folder = RunDir(path)
    settings = Settings.from_dict(recipe_settings(recipe) | changes)
    with folder.locked():
        return start_run(folder, RunRequest(FolderKind.RUN, *_challenge(data), settings))


class Cost(NamedTuple):
    seconds: float
    peak_gb: float
    output: str


def own_peak(process: psutil.Process) -> int:
    """The most bytes that a running process has held."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def measure(command: Sequence[object]) -> Cost:
    """Runs Python with these arguments, and returns its time, peak memory and standard output.

    The peak is that of the first process or, if more, of all together, sampled five times a
    second. `ru_maxrss` would not do: a child's starts at its parent's.
    """
    started = time.perf_counter()
    together = [0]
    done = threading.Event()
    words = [sys.executable, *map(str, command)]

    def watch(top: psutil.Process) -> None:
        while not done.wait(0.2):
            with contextlib.suppress(psutil.Error, OSError):
                family = (top, *top.children(recursive=True))
                together.append(sum(member.memory_info().rss for member in family))
                together.append(own_peak(top))

    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        output = process.stdout.read()
        status = process.wait()
        done.set()
    if status:
        raise SystemExit(f"Failed: {' '.join(words)}")
    return Cost(time.perf_counter() - started, max(together) / 1e9, output)


def prodcls(command: str, **flags: object) -> Cost:
    return measure(["-m", "prodcls", command, *(f"--{k}={v}" for k, v in flags.items())])


def show(title: str, rows: list[dict[str, object]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False, na_rep='')}", flush=True)


def best_in_hindsight(confidence: np.ndarray, is_right: np.ndarray) -> int:
    """The most products that any threshold places with 95% of them right."""
    by_confidence = pd.Series(is_right).groupby(confidence).agg(["sum", "size"])[::-1].cumsum()
    is_enough = by_confidence["sum"] >= TARGET_ACCURACY * by_confidence["size"]
    return int(by_confidence["size"][is_enough].max()) if is_enough.any() else 0
