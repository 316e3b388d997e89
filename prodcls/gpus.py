"""Which GPUs this process may use, found without TensorFlow."""

import os
import shutil
import subprocess


def given_gpus() -> list[str]:
    """Returns the GPUs that a user or a scheduler named in CUDA_VISIBLE_DEVICES."""
    gpus = []
    for entry in map(str.strip, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")):
        if not (entry.isdecimal() or entry.startswith(("GPU-", "MIG-"))):
            break  # CUDA ignores all that follows an entry such as -1.
        gpus.append(entry)
    return gpus


def available_gpus() -> list[str]:
    """Returns the GPUs that were named or, without that variable, all that the driver lists."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return given_gpus()
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return listing.stdout.split() if listing.returncode == 0 else []


if __name__ == "__main__":  # For run_cv.sh, which asks before anything is installed.
    print(len(available_gpus()))
