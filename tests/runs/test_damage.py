"""Damaged files, full disks and replacements that are cut short."""

import json
import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import SAMPLE, cli, ok, python, read_csv, refusal, words
from tests.runs.test_migrations import unpack

TRAIN, TEST = SAMPLE / "train.csv", SAMPLE / "test.csv"
WEIGHTS = "round_1/lexical/all/member/lexical.safetensors"
QUICK = {"recipe": "lexical", "min_held_out": 1}
DAMAGE = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "other JSON": lambda content: b'{"format_version": 2}',
}


@pytest.fixture
def model(lexical_model, tmp_path):
    return shutil.copytree(lexical_model, tmp_path / "m")


def predict(model):
    return cli("predict", model_dir=model, input=TEST, output=model.parent / "p.csv")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "name",
    [
        *("model.json", "run.json", "taxonomy.json", "labelled.parquet", WEIGHTS),
        *("round_1/lexical/fold_1/held_out.npz", "round_1/lexical/fold_1/result.json"),
    ],
)
def test_a_damaged_file_is_named(model, name, damage):
    (model / name).write_bytes(DAMAGE[damage]((model / name).read_bytes()))
    result = predict(model) if name == WEIGHTS else cli("report", model_dir=model)
    assert result.status == 2
    assert f"{model / name} is " in result.err and "damaged" in result.err


def test_one_changed_byte_in_any_weights_is_found(small_model, tmp_path):
    model = shutil.copytree(small_model, tmp_path / "m")
    for path in [*model.rglob("*.safetensors"), *model.rglob("*.tflite")]:
        content = path.read_bytes()
        path.write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
        assert f"{path} is damaged" in predict(model).err
        path.write_bytes(content)


def test_scrambled_weights_with_no_checksum_never_crash(tmp_path):
    run = unpack("format_1", tmp_path) / "run"
    path = run / "round_1/lexical/fold_0/member/lexical.safetensors"
    content, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    flags = {"model_dir": run, "input": tmp_path / "new.csv", "output": tmp_path / "p.csv"}
    for start in range(1000, len(content) - 200, 1400):
        path.write_bytes(content[:start] + rng.bytes(200) + content[start + 200 :])
        refused += f"{path} is damaged" in cli("predict", **flags).err
    assert refused >= 2


@pytest.mark.parametrize("name", ["run.json", "labelled.parquet", "model.json"])
def test_overwrite_replaces_a_damaged_model(model, name):
    (model / name).write_text("{")
    ok("train", train=TRAIN, model_dir=model, overwrite=True, **QUICK)
    ok("report", model_dir=model)


def test_overwrite_keeps_the_users_files_and_drops_the_stale_report(model):
    ok("predict", model_dir=model, input=TEST, output=model / "predictions.csv")
    ok("report", model_dir=model)
    mine = (model / "predictions.csv").read_bytes()
    ok("train", train=TRAIN, model_dir=model, overwrite=True, max_depth=1, **QUICK)
    assert (model / "predictions.csv").read_bytes() == mine
    assert not (model / "report.html").exists()
    (model / "report.html").write_text("mine")
    ok("train", train=TRAIN, model_dir=model, overwrite=True, **QUICK)
    assert (model / "report.html").read_text() == "mine"


@pytest.mark.parametrize("moves", [0, 2, 5])
def test_a_replacement_that_is_cut_short_is_finished_by_the_next_command(model, monkeypatch, moves):
    replace, done = Path.replace, []

    def stop_after_some(path, target):
        if path.parent.name == ".incoming":
            if len(done) == moves:
                raise KeyboardInterrupt
            done.append(path)
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop_after_some)
        flags = {"train": TRAIN, "model_dir": model, "max_depth": 1, "overwrite": True}
        assert cli("train", **flags, **QUICK).status == 130
    assert predict(model).status == 0
    assert "level_2" not in read_csv(model.parent / "p.csv")
    assert not (model / ".incoming").exists()


def test_a_full_disk_during_export_gets_a_message_and_leaves_nothing(lexical_model, tmp_path):
    def small_files_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = words("export", model_dir=lexical_model, output_dir=tmp_path)
    result = python("-m", "prodcls", *command, preexec_fn=small_files_only)
    assert result.returncode == 2
    assert result.stderr == f"prodcls: Could not write {tmp_path / '1'}: File too large.\n"
    assert not list(tmp_path.iterdir())


def test_a_taxonomy_that_is_added_later_is_obeyed_or_refused(tmp_path):
    paths = sorted(set(read_csv(TRAIN)["category"]))
    (tmp_path / "tree.txt").write_text("".join(f"{n} - {p}\n" for n, p in enumerate(paths)))
    flags = {"train": TRAIN, "model_dir": tmp_path / "m", **QUICK}
    ok("train", **flags)
    assert "--taxonomy" in refusal("train", taxonomy=tmp_path / "tree.txt", **flags)
    ok("train", taxonomy=tmp_path / "tree.txt", overwrite=True, **flags)
    assert len(json.loads((tmp_path / "m/taxonomy.json").read_text())["official_ids"]) == 23
