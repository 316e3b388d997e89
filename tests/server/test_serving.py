import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tests.helpers import SAMPLE, ok, read_csv, refusal, write_csv
from tests.server.running import request, running
from tests.serving import assert_agree, served

INPUTS = read_csv(SAMPLE / "test.csv")[["name", "description"]]
INPUTS.loc[0, "description"] = "<p>Caf&eacute; <b>set</b></p><script>x</script>"
ONE = {"name": "Mug", "description": ""}


@pytest.fixture(scope="module")
def server(lexical_model, tmp_path_factory):
    model = shutil.copytree(lexical_model, tmp_path_factory.mktemp("serve") / "shop")
    with running("serve", model_dir=model) as (_, url):
        yield model, url


def test_both_formats_give_what_the_saved_model_gives(server, tmp_path):
    model, url = server
    ok("export", model_dir=model, output_dir=tmp_path)
    expected = served(tmp_path / "1", INPUTS)
    _, by_row = request(url, {"instances": INPUTS.to_dict("records")})
    _, by_column = request(
        url, {"inputs": INPUTS.to_dict("list"), "signature_name": "serving_default"}
    )
    assert_agree(pd.DataFrame(by_row["predictions"]), expected)
    assert_agree(pd.DataFrame(by_column["outputs"]), expected)
    assert request(url, {"instances": [ONE | {"name": {"b64": "TXVn"}}]}) == request(
        url, {"instances": [ONE]}
    )

    base = url.removesuffix(":predict")
    assert request(f"{base}/versions/1")[1]["model_version_status"][0]["state"] == "AVAILABLE"
    signature = request(f"{base}/metadata")[1]["metadata"]["signature_def"]["signature_def"]
    assert set(signature["serving_default"]["inputs"]) == set(INPUTS)
    types = {name: info["dtype"] for name, info in signature["serving_default"]["outputs"].items()}
    assert types == {name: "DT_FLOAT" if "confidence" in name else "DT_STRING" for name in expected}


def test_requests_that_come_together_each_get_their_own_answer(server):
    rows = INPUTS.to_dict("records")
    _, whole = request(server[1], {"instances": rows})
    with ThreadPoolExecutor(16) as pool:
        parts = pool.map(lambda row: request(server[1], {"instances": [row]})[1], rows)
    assert [part["predictions"][0] for part in parts] == whole["predictions"]


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{", {}, 400),
        (b"[" * 100_000, {}, 400),
        (b'{"instances": [{"name": "\\ud800", "description": ""}]}', {}, 400),
        ([], {}, 400),
        ({"instances": []}, {}, 400),
        ({"instances": ["Mug"]}, {}, 400),
        ({"instances": [{"name": "Mug"}]}, {}, 400),
        ({"instances": [ONE | {"name": 5}]}, {}, 400),
        ({"instances": [ONE | {"name": {"b64": "?"}}]}, {}, 400),
        ({"instances": [ONE], "inputs": {}}, {}, 400),
        ({"instances": [ONE], "signature_name": "other"}, {}, 400),
        ({"inputs": {"name": ["a", "b"], "description": [""]}}, {}, 400),
        ({"instances": [ONE] * 10_001}, {}, 413),
        (b"{}", {"Content-Length": "999999999"}, 413),
        ({"instances": [ONE]}, {"Origin": "https://shop.example"}, 403),
        ({"instances": [ONE]}, {"Host": "shop.example"}, 403),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_with_a_reason(server, body, headers, status):
    found, content = request(server[1], body, **headers)
    assert (found, list(content)) == (status, ["error"])


def test_another_name_and_a_busy_port_are_refused(server):
    model, url = server
    assert request(url.replace("shop:", "other:"), {"instances": [ONE]})[0] == 404
    port = url.split(":")[2].partition("/")[0]
    assert "another --port" in refusal("serve", model_dir=model, port=port)


def test_it_takes_up_new_answers_and_a_new_model(server, tmp_path):
    model, url = server

    def category(name):
        return request(url, {"instances": [ONE | {"name": name}]})[1]["predictions"][0]["category"]

    answers = write_csv(tmp_path / "a.csv", [["name", "answer"], ["Kayak", "Boats"]])
    ok("learn", model_dir=model, answers=answers, new_categories=True)
    assert category("Kayak") == "Boats"
    shop = read_csv(SAMPLE / "train.csv")
    shop.assign(category="New > " + shop["category"]).to_csv(tmp_path / "b.csv", index=False)
    ok("train", recipe="lexical", train=tmp_path / "b.csv", model_dir=model, overwrite=True)
    assert category("Kayak") == "Boats" and category(INPUTS["name"][1]).startswith("New > ")
