"""Fetching encoders from a mirror that has no listing."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants

from prodcls.errors import UserError
from prodcls.pretrained import hub
from prodcls.pretrained.hub import find_encoder, pin_encoder
from tests.helpers import SAMPLE, STORED, ok, refusal, write_toy_bert
from tests.pretrained.mirror import running_mirror

RUN = {"train": SAMPLE / "train.csv", "members": "hidden_1", "rounds": 1, "epochs": 1}


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    with running_mirror() as mirror:
        template = mirror.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", mirror.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield mirror
    new_process()


@pytest.fixture
def bert(toy_bert, tmp_path):
    return shutil.copytree(toy_bert, tmp_path / "bert")


def new_process():
    hub._download.cache_clear()


def edit_json(path, **changes):
    content = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(content | changes))


@pytest.mark.parametrize("absent_status", [404, 403])
def test_files_are_fetched_by_name_with_the_weights_last(mirror, absent_status):
    mirror.absent_status = absent_status
    mirror.publish("toy/xlnet", STORED / "toy_xlnet")
    assert find_encoder("toy/xlnet").torch_file.exists()
    assert (mirror.requests[0], mirror.requests[-1]) == ("config.json", "pytorch_model.bin")


def test_a_mirror_of_the_main_branch_alone_serves_a_pinned_name_from_the_cache(mirror, bert):
    commit = mirror.publish("toy/bert", bert)
    del mirror.models["toy/bert"][commit]
    assert pin_encoder("toy/bert") == f"toy/bert@{commit}"
    mirror.requests.clear()
    assert find_encoder(f"toy/bert@{commit}").safetensors
    assert mirror.requests == []


def test_shards_are_fetched_and_one_that_is_missing_is_named(mirror, bert):
    tensors = safetensors.numpy.load((bert / "model.safetensors").read_bytes())
    (bert / "model.safetensors").unlink()
    shards = {name: f"model-0000{n % 2 + 1}-of-00002.safetensors" for n, name in enumerate(tensors)}
    edit_json(bert / "model.safetensors.index.json", weight_map=shards)
    mirror.publish("toy/bert", bert)
    for shard in sorted(set(shards.values())):
        with pytest.raises(UserError, match=f"lacks {shard}|no weights"):
            find_encoder("toy/bert")
        own = {name: value for name, value in tensors.items() if shards[name] == shard}
        safetensors.numpy.save_file(own, bert / shard)
    assert len(find_encoder("toy/bert").safetensors) == 2


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("config.json", {"model_type": "t5"}, "its model_type is 't5'"),
        ("config.json", {"position_embedding_type": "rotary"}, "position_embedding_type"),
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapanese"),
        ("vocab.txt", None, "has no vocab.txt"),
    ],
)
def test_an_unsupported_model_is_refused_before_its_weights(mirror, bert, file, change, reason):
    edit_json(bert / file, **change) if change else (bert / file).unlink()
    mirror.publish("toy/other", bert)
    with pytest.raises(UserError, match=f"^toy/other .*{reason}"):
        find_encoder("toy/other")
    assert not [name for name in mirror.requests if name.startswith(("model", "pytorch"))]


def test_a_failure_is_told_from_a_wrong_name_and_from_an_absent_file(mirror, bert):
    with pytest.raises(UserError, match=f"{mirror.url} did not give it: it has no config.json"):
        find_encoder("toy/bert")
    mirror.publish("toy/bert", bert)
    mirror.broken.add("tokenizer_config.json")
    with pytest.raises(UserError, match=r"answered 401 for tokenizer_config\.json"):
        find_encoder("toy/bert")


def test_a_run_keeps_its_revision_when_the_hub_moves_on(mirror, bert, tmp_path):
    def trained_width(folder, **flags):
        ok("split", **RUN, run_dir=folder, **flags)
        ok("train_fold", run_dir=folder, member="hidden_1", fold=0)
        return find_encoder(str(folder / "round_1/hidden_1/fold_0/member/encoder")).config.width

    commit = mirror.publish("toy/bert", bert, "v1")
    assert commit in ok("split", **RUN, run_dir=tmp_path / "old", encoder="toy/bert").err
    mirror.publish("toy/bert", write_toy_bert(tmp_path / "wider", width=24))
    shutil.rmtree(tmp_path / "cache")  # As on another machine of a cluster.
    new_process()
    assert trained_width(tmp_path / "old", encoder="toy/bert") == 16
    assert find_encoder("toy/bert").config.width == 24
    assert pin_encoder("toy/bert@v1") == f"toy/bert@{commit}"


def test_a_bert_without_a_pooler_serves_the_members_that_read_none(bert, tmp_path):
    tensors = safetensors.numpy.load((bert / "model.safetensors").read_bytes())
    ok("split", **RUN, run_dir=tmp_path / "with", encoder=bert)
    ok("train_fold", run_dir=tmp_path / "with", member="hidden_1", fold=0)
    kept = {name: value for name, value in tensors.items() if "pooler" not in name}
    safetensors.numpy.save_file(kept, bert / "model.safetensors")
    ok("split", **RUN, run_dir=tmp_path / "without", encoder=bert)
    ok("train_fold", run_dir=tmp_path / "without", member="hidden_1", fold=0)
    jobs = [tmp_path / name / "round_1/hidden_1/fold_0" for name in ("with", "without")]
    np.testing.assert_array_equal(*(np.load(job / "held_out.npz")["conditionals"] for job in jobs))

    for encoder in (bert, jobs[1] / "member/encoder"):
        flags = RUN | {"members": "hidden_1,cnn", "run_dir": tmp_path / "r", "encoder": encoder}
        assert "without a pooler, which cnn would read" in refusal("split", **flags)
