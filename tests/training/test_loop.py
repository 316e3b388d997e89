"""Early stopping, resuming, two devices and TensorBoard, on one small job."""

import json
import shutil
import subprocess
import sys
import urllib.request

import numpy as np
import pytest

from prodcls.ensemble.voting import descend
from prodcls.evaluation.metrics import score_paths
from prodcls.runs.layout import Job, RunDir
from prodcls.runs.probability_files import read_probabilities
from prodcls.runs.run import Run
from tests.helpers import SAMPLE, free_ports, ok, python, wait_for, words

# Each device draws masks of its own, so only without dropout do two repeat what one does.
NO_DROPOUT = {"dropout": 0, "head_dropout": 0}
JOB = Job("mean", 0)
TWO_DEVICES = """
import sys, tensorflow as tf
cpu, = tf.config.list_physical_devices("CPU")
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from prodcls.cli.main import run
from prodcls.training.hardware import default_strategy
assert default_strategy().num_replicas_in_sync == 2
sys.exit(run(sys.argv[1:]))
"""


def split(folder, encoder, **settings):
    flags = {"members": "mean", "folds": 2, "rounds": 1, "learning_rate": 5e-3, "batch_size": 8}
    ok("split", train=SAMPLE / "train.csv", run_dir=folder, encoder=encoder, **flags | settings)
    return {"run_dir": folder, "member": JOB.member, "fold": JOB.fold}


def outcome(folder):
    run, job = Run(RunDir(folder)), RunDir(folder).job(JOB)
    held_out = run.labelled[run.labelled["fold"] == 0]
    conditionals = read_probabilities(job.held_out, held_out["id"], run.taxonomy).conditionals
    paths = [run.taxonomy.classes[path] for path in descend(run.taxonomy, [conditionals])]
    return json.loads(job.result.read_text()), conditionals, score_paths(held_out["path"], paths)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, toy_bert):
    folder = tmp_path_factory.mktemp("undisturbed")
    ok("train_fold", **split(folder, toy_bert))
    return folder


def test_it_stops_three_epochs_after_the_best_and_keeps_that_one(undisturbed):
    result, _, scores = outcome(undisturbed)
    f1 = [epoch["f1"] for epoch in result["history"]]
    assert result["best_epoch"] == np.argmax(f1) + 1 == len(f1) - 3
    assert scores.mean_weighted_f1 == max(f1) > f1[0]


def test_a_killed_job_ends_as_an_undisturbed_one(undisturbed, toy_bert, tmp_path):
    expected, conditionals, _ = outcome(undisturbed)
    flags, state = split(tmp_path, toy_bert), RunDir(tmp_path).job(JOB).state
    command = [sys.executable, "-m", "prodcls", *words("train_fold", **flags, checkpoint_seconds=0)]
    # Once inside the first epoch, and once while patience is running out.
    for sign in ("ckpt-4.index", f"ckpt-{17 * expected['best_epoch'] + 20}.index"):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                wait_for((state / sign).exists)
            finally:
                process.kill()
    assert "resuming at step" in ok("train_fold", **flags).err
    result, resumed, _ = outcome(tmp_path)
    assert result["best_epoch"] == expected["best_epoch"]
    assert [e["f1"] for e in result["history"]] == [e["f1"] for e in expected["history"]]
    np.testing.assert_allclose(resumed, conditionals, atol=1e-4)
    assert not state.exists()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("float16", 3e-3)])
def test_two_devices_learn_what_one_does(toy_bert, tmp_path, precision, tolerance):
    # 126 products in batches of 25 leave one product for the last step.
    settings = NO_DROPOUT | {"epochs": 2, "batch_size": 25, "precision": precision, "clip_norm": 1}
    ok("train_fold", **split(tmp_path / "one", toy_bert, **settings))
    flags = split(tmp_path / "two", toy_bert, **settings)
    result = python("-c", TWO_DEVICES, *words("train_fold", **flags))
    assert result.returncode == 0, result.stderr
    one, two = outcome(tmp_path / "one"), outcome(tmp_path / "two")
    assert one[0]["products"] == 126
    assert two[0]["history"][1]["loss"] == pytest.approx(
        one[0]["history"][1]["loss"], rel=tolerance
    )
    np.testing.assert_allclose(two[1], one[1], atol=10 * tolerance)


def test_tensorboard_serves_the_logs(undisturbed):
    (port,) = free_ports(1)

    def tags(plugin):
        try:
            with urllib.request.urlopen(
                f"http://127.0.0.1:{port}/data/plugin/{plugin}/tags"
            ) as page:
                return {tag for run in json.load(page).values() for tag in run}
        except OSError:
            return set()

    program = shutil.which("tensorboard", path=f"{sys.prefix}/bin")
    command = [program, f"--logdir={undisturbed}", "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            scalars, texts = wait_for(lambda: tags("scalars")), wait_for(lambda: tags("text"))
        finally:
            process.terminate()
    assert scalars >= {"loss/total", "held_out/f1_level_3", "learning_rate", "products_per_second"}
    assert texts == {"settings"}
