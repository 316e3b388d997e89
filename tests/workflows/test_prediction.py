"""A flag for reading is obeyed or refused."""

import pytest

from tests.helpers import SAMPLE, ok, read, refusal

TEST = SAMPLE / "test.csv"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"extra_columns": "id"}, "trained without --extra_columns"),
        ({"extra_columns": "id", "fill": True}, "trained without --extra_columns"),
        ({"max_depth": 1}, "--max_depth cannot cut"),
        ({"category_columns": "Aisle"}, "no column 'Aisle'"),
        ({"review": "a.csv"}, "--review needs --fill"),
        ({"whole_file": True}, "--whole_file needs --fill"),
    ],
)
def test_predict_refuses_what_it_cannot_obey(lexical_model, tmp_path, flags, message):
    files = {"model_dir": lexical_model, "input": TEST, "output": tmp_path / "a.csv"}
    assert message in refusal("predict", **files, **flags)


def test_a_taxonomy_must_hold_the_models_categories(lexical_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    flags = {"model_dir": lexical_model, "input": TEST, "output": tmp_path / "a.csv"}
    paths = sorted({" > ".join(path) for path in read(SAMPLE / "train.csv")["path"] if path})
    (tmp_path / "tree.txt").write_text("\n".join(paths))
    ok("predict", taxonomy="~/tree.txt", **flags)
    (tmp_path / "tree.txt").write_text("\n".join(paths[1:]))
    assert f"differ on {paths[0]!r}" in refusal("predict", taxonomy="~/tree.txt", **flags)


def test_audit_and_evaluate_refuse_what_they_cannot_obey(lexical_model):
    assert "--input" in refusal("audit", model_dir=lexical_model, extra_columns="id")
    files = {"gold": TEST, "predictions": TEST}
    assert "scoring reads none" in refusal("evaluate", extra_columns="id", **files)
    assert "no column 'Label'" in refusal("evaluate", name_column="Label", **files)
