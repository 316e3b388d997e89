"""GPUs, as far as a stand-in for nvidia-smi and for TensorFlow's list of devices can show."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from prodcls.config import Resources
from prodcls.runs.scheduler import find_slots
from prodcls.training.hardware import describe_devices, training_dtype
from tests.helpers import ROOT, SAMPLE, cli, ok
from tests.members.building import new_member, whole_batch

without_a_gpu = pytest.mark.skipif(bool(tf.config.list_physical_devices("GPU")), reason="A GPU")


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder at the start of PATH, with an nvidia-smi that lists two GPUs."""
    write_program(tmp_path / "bin/nvidia-smi", "echo GPU-a1; echo GPU-b2")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return tmp_path / "bin"


@pytest.mark.parametrize(
    ("named", "gpus"),
    [(None, ["GPU-a1", "GPU-b2"]), ("2, 5", ["2", "5"]), ("0,-1,1", ["0"]), ("", [None])],
)
def test_each_gpu_gets_one_job(programs, monkeypatch, named, gpus):
    if named is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    assert [slot.get("CUDA_VISIBLE_DEVICES") for slot in find_slots(Resources())] == gpus


def run_script(tmp_path, **environment):
    """Runs run_cv.sh with an environment whose Python only prints the modules it would run."""
    body = f"""case "$*" in -m*) echo "$@" >&2;; *sysconfig*) echo {tmp_path};;
        *) exec {sys.executable} "$@";; esac"""
    if "PYTHON" not in environment:
        write_program(tmp_path / "venv/bin/python", body)
        write_program(tmp_path / "venv/bin/pip", "")
    environment = os.environ | {"PRODCLS_VENV": str(tmp_path / "venv")} | environment
    return subprocess.run([ROOT / "run_cv.sh"], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("case", ["two GPUs", "hidden", "broken driver"])
def test_the_script_installs_cuda_where_there_is_a_gpu(programs, tmp_path, case):
    if case == "broken driver":
        write_program(programs / "nvidia-smi", "echo NVIDIA-SMI has failed; exit 9")
    result = run_script(tmp_path, **({"CUDA_VISIBLE_DEVICES": "-1"} if case == "hidden" else {}))
    assert "-m prodcls demo" in result.stderr
    assert f"--editable {ROOT}{'[gpu]' if case == 'two GPUs' else ''}\n" in result.stderr


def test_the_script_refuses_other_systems_and_pythons_at_once(programs, tmp_path):
    result = run_script(tmp_path, PYTHON=shutil.which("false"))
    assert (result.returncode, "3.11, 3.12 or 3.13" in result.stderr) == (2, True)
    assert not (tmp_path / "venv").exists()
    write_program(programs / "uname", "case $1 in -s) echo Darwin;; -m) echo x86_64;; esac")
    result = run_script(tmp_path)
    assert (result.returncode, "installed on Darwin x86_64" in result.stderr) == (2, True)


@without_a_gpu
def test_a_job_that_cannot_see_its_gpu_stops_with_the_cure(
    programs, toy_bert, tmp_path, monkeypatch
):
    flags = {"members": "mean", "rounds": 1, "epochs": 1, "precision": "float32"}
    ok("split", train=SAMPLE / "train.csv", run_dir=tmp_path / "r", encoder=toy_bert, **flags)
    job = {"run_dir": tmp_path / "r", "member": "mean", "fold": 0}
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a1")
        result = cli("train_fold", **job)
    assert result.status == 2
    assert "given GPU GPU-a1" in result.err and ".ci/environment gpu" in result.err
    log = ok("train_fold", **job).err
    assert "has a GPU that TensorFlow cannot see" in log and "on the CPU, in float32" in log


@pytest.mark.parametrize(
    ("cards", "dtype", "described"),
    [
        ([("A100", (8, 0))] * 2, "bfloat16", "2 x A100"),
        ([("A100", (8, 0)), ("T4", (7, 5))], "float16", "1 x A100, 1 x T4"),
        ([("V100", (7, 0))], "float16", "1 x V100"),
        ([("P100", (6, 0))], "float32", "1 x P100"),
    ],
)
def test_the_oldest_card_decides_the_precision(monkeypatch, cards, dtype, described):
    details = [{"device_name": name, "compute_capability": version} for name, version in cards]
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: details)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", dict)
    assert (training_dtype("auto").name, describe_devices()) == (dtype, described)


def test_float16_learns_as_float32_does_and_repeats_a_step_that_overflows(toy_bert, products):
    products, losses = products[::16], {}
    for precision in ("float32", "float16"):
        settings = {"precision": precision, "learning_rate": 3e-3, "dropout": 0}
        member, step = new_member("mean", toy_bert, products, **settings)
        step.loss_scale *= 2**20 if precision == "float16" else 1
        batch = whole_batch(member, products)
        losses[precision] = [step(*batch, number).sum() for number in range(15)]
    assert 2**10 < step.loss_scale < 2**25
    assert step.optimizers[0].iterations == 15
    assert losses["float16"][-1] < 0.8 * losses["float16"][0]
    np.testing.assert_allclose(losses["float16"], losses["float32"], rtol=0.01)


def test_exact_prediction_turns_off_tensor_float_32_and_then_on_again(toy_bert, products):
    is_enabled, seen = tf.config.experimental.tensor_float_32_execution_enabled, []
    member, _ = new_member("mean", toy_bert, products)
    conditionals = member.network._conditionals
    member.network._conditionals = lambda tokens: seen.append(is_enabled()) or conditionals(tokens)
    member.score(products[:3])
    assert (seen, is_enabled()) == ([False], True)
