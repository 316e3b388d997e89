"""`train_fold` as two real worker processes on loopback."""

import contextlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from prodcls.errors import UserError
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.jobs import split_products
from prodcls.workflows.workers import role_from_environment
from tests.helpers import free_ports, ok, wait_for, words
from tests.training.test_loop import JOB, NO_DROPOUT, outcome, split

# 126 products in batches of 15 give the workers unequal shares, and a short last batch.
SETTINGS = NO_DROPOUT | {"epochs": 3, "batch_size": 15, "precision": "float32", "clip_norm": 1}
# Prints a checksum of each product that a training step gives to this worker's encoder.
WATCHED = """
import sys, tensorflow as tf
from prodcls.cli.main import main
from prodcls.modeling.network import Network
represent = Network.represent

def watched(self, tokens, mode):
    if mode.dropout._seed is not None:
        checksums = tf.reduce_sum(tokens.word_ids ** 2, axis=1)
        tf.print(checksums, summarize=-1, output_stream=sys.stdout)
    return represent(self, tokens, mode)

Network.represent = watched
main()
"""


@contextlib.contextmanager
def workers(flags_of_each):
    cluster = {"worker": [f"127.0.0.1:{port}" for port in free_ports(2)]}
    processes = []
    try:
        for index, flags in enumerate(flags_of_each):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            environment = os.environ | {"TF_CONFIG": config, "no_proxy": "127.0.0.1"}
            command = [sys.executable, "-c", WATCHED, *words("train_fold", **flags)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            processes.append(subprocess.Popen(command, env=environment, **pipes))
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def finish(processes):
    outputs = [process.communicate(timeout=300) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    return outputs


def assert_same_training(folder, expected_folder):
    (result, conditionals, _), (expected, wanted, _) = outcome(folder), outcome(expected_folder)
    losses = ([epoch["loss"] for epoch in r["history"]] for r in (result, expected))
    np.testing.assert_allclose(*losses, rtol=1e-4)
    np.testing.assert_allclose(conditionals, wanted, atol=1e-3)


@pytest.fixture(scope="module")
def one_worker(tmp_path_factory, toy_bert):
    folder = tmp_path_factory.mktemp("one_worker")
    ok("train_fold", **split(folder, toy_bert, **SETTINGS))
    return folder


def test_two_workers_share_each_epoch_and_only_the_chief_writes(one_worker, toy_bert, tmp_path):
    # The second has a copy of the run, so anything that it wrote would show.
    flags = [split(tmp_path / name, toy_bert, **SETTINGS) for name in ("chief", "other")]
    before = sorted((tmp_path / "other").rglob("*"))
    with workers(flags) as processes:
        outputs = finish(processes)
    assert sorted((tmp_path / "other").rglob("*")) == before
    assert_same_training(tmp_path / "chief", one_worker)

    training, _ = split_products(Run(RunDir(one_worker)), JOB)
    tokens = Tokenizer(find_encoder(str(toy_bert)), "pair", 200)(training)
    checksums = sorted(np.add.reduceat(tokens.word_ids**2, tokens.starts))
    steps = [[line.strip("[]").split() for line in out.splitlines()] for out, _ in outputs]
    for epoch in range(3):
        seen = [[int(x) for step in own[9 * epoch : 9 * epoch + 9] for x in step] for own in steps]
        assert sorted(seen[0] + seen[1]) == checksums
        assert min(map(len, seen)) > 55


def test_after_a_worker_is_killed_a_restart_resumes(one_worker, toy_bert, tmp_path):
    flags = split(tmp_path, toy_bert, **SETTINGS) | {"checkpoint_seconds": 0}
    with workers([flags, flags]) as (chief, other):
        wait_for((RunDir(tmp_path).job(JOB).state / "ckpt-12.index").exists)
        other.kill()
        assert "Start them all again" in chief.communicate(timeout=300)[1]
        assert chief.returncode == 1
    with workers([flags, flags]) as processes:
        assert all("resuming at step" in err for _, err in finish(processes))
    assert_same_training(tmp_path, one_worker)


@pytest.mark.parametrize(
    ("cluster", "task", "role"),
    [
        ({"worker": ["a"]}, ("worker", 0), "alone"),
        ({"worker": ["a", "b"]}, ("worker", 0), "chief"),
        ({"chief": ["a"], "worker": ["b"]}, ("worker", 0), "worker"),
        ({"chief": ["a"], "worker": ["b"]}, ("chief", 0), "chief"),
        ({"worker": ["a", "b"]}, ("worker", 2), None),
        ({"worker": ["a"], "ps": ["b"]}, ("worker", 0), None),
    ],
)
def test_roles(monkeypatch, cluster, task, role):
    config = {"cluster": cluster, "task": {"type": task[0], "index": task[1]}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    with contextlib.nullcontext() if role else pytest.raises(UserError, match="TF_CONFIG"):
        assert role_from_environment() == role
