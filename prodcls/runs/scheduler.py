"""Runs jobs as separate processes, one at a time on each GPU."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from prodcls.config import Resources
from prodcls.errors import JobError
from prodcls.gpus import available_gpus
from prodcls.runs.layout import JobDir

_POLL_SECONDS = 0.2

# The environment variables that confine a job to its share of the machine.
Slot = dict[str, str]


class Task(NamedTuple):
    """A command of ours, and the folder that it finishes."""

    name: str
    folder: JobDir
    command: str
    flags: dict[str, object]


def find_slots(resources: Resources) -> list[Slot]:
    """Returns a slot for each GPU or, with none, for each of --cpu_jobs."""
    if gpus := available_gpus():
        return [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus]
    if resources.cpu_jobs == 1:
        return [{}]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    jobs = min(resources.cpu_jobs, cores)
    # The second is how joblib, which counts the cores for our own threads, learns of a limit.
    threads = dict.fromkeys(["TF_NUM_INTRAOP_THREADS", "LOKY_MAX_CPU_COUNT"], str(cores // jobs))
    return [threads | {"TF_NUM_INTEROP_THREADS": "1"}] * jobs


def run_tasks(tasks: list[Task], slots: list[Slot], resources: Resources) -> None:
    """Runs the unfinished tasks. After a failure none starts, since it would likely fail too."""
    waiting = list(tasks)
    free = list(slots)
    failures: list[str] = []
    running: dict[subprocess.Popen, tuple[Task, Slot]] = {}
    try:
        while running or (waiting and not failures):
            if waiting and free and not failures:
                task = waiting.pop(0)
                if _is_needed(task.folder):
                    slot = free.pop(0)
                    running[_start(task, slot, resources)] = task, slot
                continue
            time.sleep(_POLL_SECONDS)
            for process in [process for process in running if process.poll() is not None]:
                task, slot = running.pop(process)
                free.append(slot)
                if process.returncode:
                    failures.append(f"{task.name} (exit status {process.returncode})")
    finally:
        for process in running:
            process.terminate()
            process.wait()
    if failures:
        raise JobError(f"Failed: {'; '.join(failures)}. The same command resumes from there.")


def _is_needed(folder: JobDir) -> bool:
    # A job outlives a scheduler that was killed outright. Let it end instead of refusing.
    with folder.locked(wait=True):
        if folder.is_finished:
            folder.tidy()
        return not folder.is_finished


def _start(task: Task, slot: Slot, resources: Resources) -> subprocess.Popen:
    flags = task.flags | {"checkpoint_seconds": resources.checkpoint_seconds}
    command = [sys.executable, "-m", "prodcls", task.command]
    command += [f"--{name}={value}" for name, value in flags.items()]
    # Each job is whole in itself, and must not wait for workers.
    return subprocess.Popen(command, env=os.environ | slot | {"TF_CONFIG": "{}"})
