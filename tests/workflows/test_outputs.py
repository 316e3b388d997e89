"""No command writes over a file that is not its own untouched output."""

import shutil

import pytest

from prodcls.errors import UserError
from prodcls.workflows.outputs import Output
from tests.helpers import ok, read_csv, refusal, write_csv


@pytest.fixture
def source(tmp_path):
    rows = [["id", "name", "brand", "category"], [1, "Mug", "Alder", ""]]
    return write_csv(tmp_path / "shop.csv", rows)


def write(output, text):
    output.check([])
    with output.writing() as temporary:
        temporary.write_text(text)


def test_only_an_untouched_output_of_the_same_purpose_is_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.touch()
    write(Output(path, "an audit"), "first")
    write(Output(path, "an audit"), "second")
    with pytest.raises(UserError, match="is not a report that prodcls wrote"):
        write(Output(path, "a report"), "third")
    assert path.read_text() == "second"
    path.write_text("edited")
    with pytest.raises(UserError, match="has been changed"):
        write(Output(path, "an audit"), "third")
    write(Output(path, "an audit", overwrite=True), "third")
    assert path.read_text() == "third"


def test_an_edit_during_the_job_survives(tmp_path):
    output = Output(tmp_path / "a.csv", "an audit")
    write(output, "first")
    with pytest.raises(UserError, match="has been changed"), output.writing() as temporary:
        temporary.write_text("second")
        output.path.write_text("edited")
    assert output.path.read_text() == "edited"


@pytest.mark.parametrize(
    ("command", "name"), [("predict", "a.csv"), ("audit", "a.csv"), ("report", "a.html")]
)
def test_a_users_file_is_kept(lexical_model, source, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    flags = {"input": source} if command == "predict" else {}
    message = refusal(command, model_dir=lexical_model, output=tmp_path / name, **flags)
    assert "--overwrite" in message
    assert (tmp_path / name).read_text() == "mine"


def test_an_edited_review_file_is_kept(lexical_model, source, tmp_path):
    flags = {"model_dir": lexical_model, "input": source, "output": tmp_path / "a.csv", "fill": 1}
    ok("predict", **flags)
    ok("predict", **flags)
    review = tmp_path / "a_review.csv"
    review.write_text("my answers")
    assert "a_review.csv has been changed" in refusal("predict", **flags)
    assert review.read_text() == "my answers"
    ok("predict", overwrite=True, **flags)
    assert "name" in read_csv(review)


def test_an_input_is_never_overwritten(lexical_model, source, tmp_path):
    model = shutil.copytree(lexical_model, tmp_path / "model")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "tree.txt").write_text("Home")
    for flags in (
        {"output": source},
        {"output": tmp_path / "link.csv", "fill": True},
        {"output": tmp_path / "b.csv", "fill": True, "review": source},
        {"output": tmp_path / "tree.txt", "taxonomy": tmp_path / "tree.txt"},
        {"output": model / "model.json"},
        {"output": next(model.rglob("result.json"))},
    ):
        message = refusal("predict", model_dir=model, input=source, overwrite=True, **flags)
        assert "never overwritten" in message
