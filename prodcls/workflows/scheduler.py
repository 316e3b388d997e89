"""Runs fold jobs as separate processes, one at a time on each GPU."""

import os
import shutil
import subprocess
import sys
import time

from prodcls.config import Resources
from prodcls.errors import JobError
from prodcls.run_dir import Job, RunDir

_POLL_SECONDS = 0.2

# The environment variables that confine a job to its share of the machine.
Slot = dict[str, str]


def _visible_gpus() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        named = [gpu.strip() for gpu in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
        return [gpu for gpu in named if gpu[:1].isdigit() or gpu.startswith(("GPU-", "MIG-"))]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return listing.stdout.split() if listing.returncode == 0 else []


def find_slots(resources: Resources) -> list[Slot]:
    if gpus := _visible_gpus():
        return [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus]
    if resources.cpu_jobs == 1:
        return [{}]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    jobs = min(resources.cpu_jobs, cores)
    threads = {"TF_NUM_INTRAOP_THREADS": str(cores // jobs), "TF_NUM_INTEROP_THREADS": "1"}
    return [threads] * jobs


def run_jobs(folder: RunDir, jobs: list[Job], slots: list[Slot], resources: Resources) -> None:
    """After a failure no new job starts, since the others would most likely fail alike."""
    waiting, free = list(jobs), list(slots)
    failures: list[str] = []
    running: dict[subprocess.Popen, tuple[Job, Slot]] = {}
    try:
        while running or (waiting and not failures):
            if waiting and free and not failures:
                job = waiting.pop(0)
                if _is_needed(folder, job):
                    slot = free.pop(0)
                    running[_start(folder, job, slot, resources)] = job, slot
                continue
            time.sleep(_POLL_SECONDS)
            for process in [process for process in running if process.poll() is not None]:
                job, slot = running.pop(process)
                free.append(slot)
                if process.returncode:
                    failures.append(f"{job} (exit status {process.returncode})")
    finally:
        for process in running:
            process.terminate()
            process.wait()
    if failures:
        raise JobError(f"Failed: {'; '.join(failures)}. The same command goes on from there.")


def _is_needed(folder: RunDir, job: Job) -> bool:
    job_folder = folder.job(job)
    # A job outlives a scheduler that was killed outright. Let it end instead of refusing.
    with job_folder.locked(wait=True):
        if job_folder.is_finished:
            job_folder.tidy()
        return not job_folder.is_finished


def _start(folder: RunDir, job: Job, slot: Slot, resources: Resources) -> subprocess.Popen:
    flags = {
        "run_dir": folder.path,
        "member": job.member,
        "fold": job.fold,
        "round": job.round,
        "checkpoint_seconds": resources.checkpoint_seconds,
    }
    command = [sys.executable, "-m", "prodcls", "train_fold"]
    command += [f"--{name}={value}" for name, value in flags.items()]
    return subprocess.Popen(command, env=os.environ | slot)
