"""`train` and `predict`."""

import json
import random
import shutil

import pytest

from prodcls.runs.layout import RunDir
from prodcls.workflows import jobs, model_training
from prodcls.workflows.reporting import gather_evidence
from tests.helpers import SAMPLE, cli, ok, read_csv, refusal, write_csv
from tests.serving import assert_agree, served

TRAIN, TEST = SAMPLE / "train.csv", SAMPLE / "test.csv"
QUICK = {"recipe": "lexical", "min_held_out": 1}


def predicted(model, source, folder, **flags):
    ok("predict", model_dir=model, input=source, output=folder / "out.csv", **flags)
    return read_csv(folder / "out.csv")


def test_the_blend_uses_both_members_and_learns_from_all_rows(blended_model, tmp_path):
    manifest = json.loads((blended_model / "model.json").read_text())
    assert [(job["member"], job["fold"]) for job in manifest["jobs"]] == [
        ("lexical", None),
        ("mean", None),
    ]
    for member in ("lexical", "mean"):
        result = json.loads((blended_model / f"round_1/{member}/all/result.json").read_text())
        assert result["products"] == 253
    moved = shutil.copytree(blended_model, tmp_path / "moved")
    table = predicted(moved, TEST, tmp_path)
    assert list(table.columns[:6]) == [
        "id",
        "category",
        "confidence",
        "level_1",
        "level_2",
        "level_3",
    ]
    assert (table["category"] == read_csv(TEST)["category"]).mean() > 0.6


@pytest.mark.parametrize("model", ["lexical_model", "blended_model"])
def test_gibberish_and_empty_text_get_no_category(model, request, tmp_path):
    texts = ["", "xkqzv wjfpt bbzzq", "?!… 🙂", "asdfgh qwerty", "839201 77"]
    source = write_csv(tmp_path / "a.csv", [["id", "name"], *enumerate(texts)])
    table = predicted(request.getfixturevalue(model), source, tmp_path, min_confidence=0.4, top_k=2)
    assert set(table["category"]) == {""}
    assert table["candidate_1_confidence"].astype(float).max() < 0.3


def test_the_challenges_format(lexical_model, tmp_path):
    ok(
        "predict",
        model_dir=lexical_model,
        input=TEST,
        output=tmp_path / "a.csv",
        output_format="mwpd",
    )
    submission = read_csv(tmp_path / "a.csv", header=None)
    expected = predicted(lexical_model, TEST, tmp_path)[["id", "level_1", "level_2", "level_3"]]
    assert submission.to_numpy().tolist() == expected.to_numpy().tolist()


def test_an_encoder_that_cannot_read_the_text_is_left_out(toy_bert, tmp_path):
    table = read_csv(TRAIN)
    to_georgian = {ord("a") + n: 0x10D0 + n for n in range(26)}
    for column in ("name", "description"):
        table[column] = table[column].str.lower().str.translate(to_georgian)
    table.to_csv(tmp_path / "a.csv", index=False)
    flags = {"encoder": toy_bert, "epochs": 1, "folds": 2, "min_held_out": 0}
    result = ok("train", train=tmp_path / "a.csv", model_dir=tmp_path / "m", **flags)
    assert "mean 0.00" in result.out
    assert not list((tmp_path / "m").rglob("encoder"))


def test_extra_columns_are_learned_from_and_required(tmp_path):
    rng = random.Random(0)
    rows = [
        [f"Item {rng.random()}", *rng.choice([("Acme", "A"), ("Zeta", "Z")])] for _ in range(120)
    ]
    source = write_csv(tmp_path / "a.csv", [["name", "Brand", "category"], *rows])
    result = ok("train", train=source, model_dir=tmp_path / "m", extra_columns="brand", **QUICK)
    assert "100% of products are placed with 100% accuracy" in result.out
    assert list(predicted(tmp_path / "m", source, tmp_path)["category"]) == [row[2] for row in rows]
    assert "'Brand'" in refusal(
        "predict", model_dir=tmp_path / "m", input=TEST, output=tmp_path / "b.csv"
    )


def test_unlabelled_products_get_pseudo_labels_and_their_own_labels_are_not_read(tmp_path):
    read_csv(TEST).assign(category="Secret").to_csv(tmp_path / "a.csv", index=False)
    ok("train", train=TRAIN, unlabelled=tmp_path / "a.csv", model_dir=tmp_path / "m", **QUICK)
    result = json.loads((tmp_path / "m/round_2/lexical/all/result.json").read_text())
    assert 253 < result["products"] < 253 + 46
    assert "Secret" not in (tmp_path / "m/taxonomy.json").read_text()


def test_a_finished_model_is_replaced_only_on_request_and_only_by_a_whole_one(
    tmp_path, monkeypatch
):
    flags = {"train": TRAIN, "model_dir": tmp_path / "m", **QUICK}
    ok("train", **flags)
    before = predicted(tmp_path / "m", TEST, tmp_path)
    assert "already finished" in ok("train", **flags).err
    assert "--overwrite" in refusal("train", **flags, max_depth=1)

    def stop_at_the_last_job(run, job, resources, **more):
        if job.fold is None:
            raise KeyboardInterrupt
        jobs.run_job(run, job, resources, **more)

    with monkeypatch.context() as patch:
        patch.setattr(model_training, "run_job", stop_at_the_last_job)
        assert cli("train", **flags, max_depth=1, overwrite=True).status == 130
    assert predicted(tmp_path / "m", TEST, tmp_path).equals(before)
    assert "fold 0: already finished" in ok("train", **flags, max_depth=1, overwrite=True).err
    assert "level_2" not in predicted(tmp_path / "m", TEST, tmp_path)


def test_a_users_file_with_one_of_our_names_is_safe(tmp_path):
    (tmp_path / "predictions.csv").write_text("mine")
    assert "not part of a run" in refusal("split", train=TRAIN, test=TEST, run_dir=tmp_path)
    (tmp_path / "taxonomy.json").write_text("mine")
    assert "not part of a model" in refusal(
        "train", train=TRAIN, model_dir=tmp_path, overwrite=True
    )
    assert (tmp_path / "predictions.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("labels", "message"), [("ABAB", "Only 4 different products"), ("A" * 30, "one category")]
)
def test_too_little_to_learn_from(tmp_path, labels, message):
    source = write_csv(tmp_path / "a.csv", [["name", "category"], *enumerate(labels)])
    assert message in refusal("train", train=source, model_dir=tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_newer_format_is_refused(lexical_model, tmp_path):
    manifest = shutil.copytree(lexical_model, tmp_path / "m") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    message = refusal("predict", model_dir=manifest.parent, input=TEST, output=tmp_path / "a.csv")
    assert "Upgrade prodcls" in message


def test_held_out_products_alone_in_their_category_count_as_wrong(tmp_path):
    """Their names give them away, but a new product's category would not be known at all."""
    table = read_csv(SAMPLE / "train.csv")
    for word in ("Trombones", "Aquariums", "Chessboards"):
        table.loc[len(table)] = [word, word, f"All kinds of {word}", f"Hobbies > {word}"]
    table.to_csv(tmp_path / "a.csv", index=False)
    ok("train", recipe="lexical", train=tmp_path / "a.csv", model_dir=tmp_path / "m")
    held_out = gather_evidence(RunDir(tmp_path / "m")).held_out
    alone = held_out[held_out["path"].str[0] == "Hobbies"]
    assert len(alone) == 3
    assert not (alone["path"] == alone["predicted"]).any()
    ok("predict", model_dir=tmp_path / "m", input=tmp_path / "a.csv", output=tmp_path / "p.csv")
    assert read_csv(tmp_path / "p.csv")["category"].iloc[-1] == "Hobbies > Chessboards"


def test_a_lone_member_on_one_fold_is_exported_with_the_confidence_of_its_model(tmp_path):
    table = read_csv(SAMPLE / "train.csv")
    for word in sorted(set(read_csv(TEST)["name"])):
        table.loc[len(table)] = [word, word, word, f"Alone > {word}"]
    table.to_csv(tmp_path / "a.csv", index=False)
    model = {"model_dir": tmp_path / "m"}
    ok("train", recipe="lexical", train=tmp_path / "a.csv", min_held_out=1, **model)
    ok("predict", input=TEST, output=tmp_path / "p.csv", **model)
    ok("export", member="lexical", output_dir=tmp_path / "served", **model)
    answers = served(tmp_path / "served/1", read_csv(TEST)[["name", "description"]])
    assert_agree(answers, read_csv(tmp_path / "p.csv"))


def test_confidence_allows_for_a_long_tail_of_categories(real_data, tmp_path):
    source = real_data / "catalogues/shopee_multilingual.csv"
    ok("train", recipe="lexical", train=source, model_dir=tmp_path, min_held_out=600)
    held_out = gather_evidence(RunDir(tmp_path)).held_out
    accuracy = (held_out["path"] == held_out["predicted"]).mean()
    assert held_out["confidence"].mean() == pytest.approx(accuracy, abs=0.03)


def test_the_last_job_trains_for_the_epochs_that_early_stopping_found(toy_bert, tmp_path):
    flags = {"recipe": "paper_single", "encoder": toy_bert, "learning_rate": 5e-3, "patience": 1}
    ok("train", train=TRAIN, model_dir=tmp_path, **flags)
    fold, last = (
        json.loads((tmp_path / f"round_1/hidden_5/{part}/result.json").read_text())
        for part in ("fold_0", "all")
    )
    assert len(last["history"]) == fold["best_epoch"] < len(fold["history"]) < 25
