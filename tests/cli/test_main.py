import os
import re
import shutil
import zipfile

import pytest

from prodcls.cli.main import COMMANDS, run
from prodcls.config import Settings
from prodcls.recipes import recipe_names, recipe_settings
from tests.helpers import ROOT, SAMPLE, ok, python, refusal, words

WITHOUT_TENSORFLOW = """
import sys
from prodcls.cli.main import run
assert all(run(command) == 0 for command in eval(sys.argv[1]))
assert "tensorflow" not in sys.modules
"""


def test_light_commands_never_import_tensorflow(tmp_path):
    test = SAMPLE / "test.csv"
    ok("split", train=test, run_dir=tmp_path, members="lexical", rounds=1, min_held_out=1)
    ok("train_fold", run_dir=tmp_path, member="lexical", fold=0)
    commands = [["--help"], *([command, "--help"] for command in COMMANDS)]
    commands += [words("inspect", input=test), words("evaluate", gold=test, predictions=test)]
    commands += [words("vote", run_dir=tmp_path), words("report", model_dir=tmp_path)]
    result = python("-c", WITHOUT_TENSORFLOW, commands)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"epoch": 1}, "Did you mean: epochs"),
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"members": "lstm"}, "Choose from: pooler"),
        ({"recipe": "best"}, "Choose from: default"),
        ({"model_dir": ""}, "--model_dir is required"),
        ({"train": "nowhere.csv"}, "nowhere.csv does not exist"),
    ],
)
def test_a_wrong_flag_gets_one_line(tmp_path, flags, message):
    text = refusal("train", **{"train": SAMPLE / "train.csv", "model_dir": tmp_path} | flags)
    assert message in text and text.count("\n") == 1


def test_helpfull_adds_the_flags_that_help_leaves_out(capsys):
    listed = {}
    for flag in ("--help", "--helpfull"):
        assert run(["train", flag]) == 0
        listed[flag] = set(re.findall(r"^  --(\w+)", capsys.readouterr().out, re.MULTILINE))
    assert listed["--help"] >= {"train", "model_dir", "epochs"}
    assert listed["--helpfull"] - listed["--help"] >= {"cpu_jobs", "flagfile", "undefok"}


def test_the_recipes_are_as_their_names_say():
    recipes = {name: Settings.from_dict(recipe_settings(name)) for name in recipe_names()}
    assert recipes["paper"] == Settings(rounds=2, head_dropout=0.1)
    assert recipes["paper_single"] == Settings(
        members=("hidden_5",), min_held_out=1, head_dropout=0.1
    )
    tiny = recipes["paper_tiny"]
    assert (len(tiny.members), tiny.folds, tiny.rounds, tiny.merge) == (3, 3, 2, "vote")
    assert recipes["lexical"].members == ("lexical",)


def test_a_recipe_builds_on_the_one_that_it_names(tmp_path):
    (tmp_path / "lexical.flags").write_text("--folds=3\n--recipe=lexical\n--seed=1\n")
    (tmp_path / "top.flags").write_text("# Mine\n--recipe=lexical.flags\n--seed=2\n")
    expected = recipe_settings("lexical") | {"folds": 3, "seed": 2}
    assert recipe_settings(str(tmp_path / "top.flags")) == expected
    flags = {"train": SAMPLE / "train.csv", "run_dir": tmp_path / "r", "folds": 2}
    assert ok("split", recipe=tmp_path / "top.flags", **flags).out.splitlines() == [
        f"--round=1 --member=lexical --fold={fold}" for fold in range(2)
    ]


@pytest.mark.parametrize(
    ("base", "message"), [("lexicon", "b.flags: There is no recipe"), ("a.flags", "on each other")]
)
def test_a_recipe_with_no_base_to_stand_on(tmp_path, base, message):
    (tmp_path / "a.flags").write_text("--recipe=b.flags\n")
    (tmp_path / "b.flags").write_text(f"--recipe={base}\n")
    assert message in refusal("train", recipe=tmp_path / "a.flags")


def test_a_wheel_carries_the_recipes_the_sample_and_the_report(tmp_path, lexical_model):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "checkpoints")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    built = python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    assert built.returncode == 0, built.stderr
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    flags = {"train": site / "prodcls/sample/train.csv", "recipe": "lexical", "run_dir": "run"}
    for command in (words("split", **flags), words("report", model_dir=lexical_model)):
        result = python(
            "-m", "prodcls", *command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
        )
        assert result.returncode == 0, result.stderr
