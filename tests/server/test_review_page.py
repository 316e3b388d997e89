"""The review page in Chromium. Most of it is driven by the keyboard alone."""

import html
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from prodcls.runs.answers import change_answers, read_answers
from prodcls.runs.layout import RunDir
from tests.helpers import SAMPLE, read_csv
from tests.server.running import request, running

MARKUP = "<img src=x onerror=window.ran=1>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Labelled products, two of them under a misspelling, and unlabelled ones."""
    labelled = read_csv(SAMPLE / "train.csv")
    labelled.loc[[1, 2], "category"] = labelled["category"][1] + "s"
    kayaks = [(f"k{n}", f"Inflatable kayak {html.escape(MARKUP)} {n}") for n in range(4)]
    new = pd.concat([read_csv(SAMPLE / "test.csv"), pd.DataFrame(kayaks, columns=["id", "name"])])
    path = tmp_path_factory.mktemp("review") / "shop.csv"
    pd.concat([labelled, new.assign(category="", id="new " + new["id"])]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def server(lexical_model, shop):
    folder = RunDir(shutil.copytree(lexical_model, shop.with_name("model")))
    with running("review", model_dir=folder.path, input=shop, min_confidence=0.9) as (_, url):
        yield folder, url


@pytest.fixture
def folder(server):
    change_answers(server[0], lambda _: [])
    return server[0]


def idle(page):
    expect(page.locator("body:not([aria-busy]) #settled")).to_contain_text("settled")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        idle(page)


@pytest.fixture
def page(browser, server, folder):
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.goto(server[1])
        idle(page)
        yield page
        assert not problems and page.evaluate("window.ran") is None


def test_keys_accept_choose_skip_and_undo(page, folder):
    first, third = page.inner_text("#name"), page.inner_text("#candidates li:nth-child(3) b")
    press(page, "3")
    assert [(a.name, a.path[-1]) for a in read_answers(folder)] == [(first, third)]
    second = page.inner_text("#name")
    press(page, "s")
    assert page.inner_text("#name") not in (first, second)
    press(page, "u")
    assert page.inner_text("#name") == second
    press(page, "u")
    assert page.inner_text("#name") == first and read_answers(folder) == []
    best = page.inner_text("#candidates li:first-child b")
    expect(page.locator(".why").first).to_contain_text("like “")
    press(page, "Enter")
    assert read_answers(folder)[0].path[-1] == best


def test_a_group_goes_into_a_new_category_and_into_the_file(page, folder):
    assert MARKUP in page.inner_text("#name")
    press(page, "g", "/")
    page.keyboard.type("Boats > Kayaks")
    press(page, "Enter")
    assert read_answers(folder) == []  # A new category must be chosen on purpose.
    press(page, "ArrowDown", "Enter")
    expect(page.locator("#last")).to_contain_text("Kayaks: 4 products")
    idle(page)
    with page.expect_download() as download:
        page.press("#save", "Enter")
    saved = read_csv(download.value.path()).set_index("id")["category"]
    assert set(saved[saved.index.str.startswith("new k")]) == {"Boats > Kayaks"}
    expect(page.locator("#saved")).to_contain_text(f"fills in {len(saved)} categories")


def test_the_tree_is_browsed_with_the_arrows(page, folder, products):
    press(page, "/", "ArrowDown", "ArrowRight", "ArrowLeft", "ArrowRight", "Enter")
    expect(page.locator("#last")).to_contain_text("✓")
    assert read_answers(folder)[0].path == min(products["path"])[:2]


def test_the_table_filters_and_corrects(page, folder, products):
    page.press("[data-view=products]", "Enter")
    page.fill("#search", "KAYAK")
    expect(page.locator("#product-rows tr")).to_have_count(4)
    page.locator("#product-rows button").first.press("Enter")
    page.keyboard.type(products["path"][0][-1])
    press(page, "Enter")
    expect(page.locator("td.answered")).to_have_count(1)
    assert read_answers(folder)[0].path == products["path"][0]
    page.fill("#search", "")
    page.select_option("#status", "answered")
    expect(page.locator("#paging")).to_contain_text("of 1 product,")


def test_suspects_and_duplicates_are_settled_for_good(page, folder):
    page.press("[data-view=duplicates]", "Enter")
    page.locator("#duplicates button", has_text="Move the 2 products").press("Enter")
    expect(page.locator("#last")).to_contain_text("2 products")
    idle(page)
    page.press("[data-view=suspects]", "Enter")
    suspect = page.locator("#suspects li", has_text=page.inner_text("#suspects li h3"))
    suspect.get_by_text("Dismiss").press("Enter")
    expect(suspect).to_have_count(0)
    page.reload()
    page.press("[data-view=suspects]", "Enter")
    expect(page.locator("#suspects > p")).to_contain_text("may be wrong")
    expect(suspect).to_have_count(0)
    changes = [answer.path != answer.replaces for answer in read_answers(folder)]
    assert changes == [True, True, False]


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view, content in {"questions": "#name", "products": "#product-rows tr"}.items():
        page.click(f"[data-view={view}]")
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def call(url, name, body, **headers):
    address, token = url.split("#")
    return request(f"{address}api/{name}", body, **{"Authorization": f"Bearer {token}"} | headers)


@pytest.mark.parametrize(
    ("name", "body", "headers", "status"),
    [
        ("products", {}, {"Authorization": ""}, 401),
        ("products", {}, {"Authorization": "Bearer é"}, 401),
        ("products", {}, {"Origin": "http://127.0.0.1:1"}, 403),
        ("products", {}, {"Host": "shop.example"}, 403),
        ("_table", {}, {}, 404),
        ("products", {"page": "2"}, {}, 400),
        ("products", {"colour": 1}, {}, 400),
        ("answer", {"rows": [-1], "path": ["A"]}, {}, 400),
        ("answer", {"rows": [], "path": ["A"]}, {}, 400),
        ("answer", {"rows": [0], "path": ["Unknown"]}, {}, 400),
        ("answer", {"rows": [0], "path": [""], "is_new": True}, {}, 400),
        ("reasons", {"row": 0, "paths": [["Unknown"]]}, {}, 400),
        ("save", {"threshold": 2}, {}, 400),
    ],
)
def test_a_stranger_or_a_malformed_call_is_refused(server, folder, name, body, headers, status):
    assert call(server[1], name, body, **headers)[0] == status
    assert read_answers(folder) == []


def test_two_pages_and_a_kill_lose_nothing(server, folder, shop, products):
    paths = sorted(set(products["path"]))
    with running("review", model_dir=folder.path, input=shop) as (process, other):
        _, taken = call(server[1], "answer", {"rows": [260, 261], "path": paths[0]})
        call(other, "answer", {"rows": [261, 262], "path": paths[1]})
        process.kill()
    assert [answer.path for answer in read_answers(folder)] == [paths[0], paths[1], paths[1]]
    call(server[1], "undo", {"key": taken["undo"]})
    assert [answer.path for answer in read_answers(folder)] == [paths[1], paths[1]]
