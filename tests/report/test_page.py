import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

from prodcls.evaluation.breakdown import category_tree
from prodcls.runs.layout import RunDir
from prodcls.workflows.reporting import gather_evidence
from tests.helpers import SAMPLE, ok, read_csv, refusal

ATTACK = "<script>window.ran=1</script><x-y onclick=\"'>"


def open_report(browser, model, folder):
    ok("report", model_dir=model, output=folder / "report.html")
    page, events = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.goto((folder / "report.html").as_uri())
    assert [event for event in events if not str(event).startswith("data:")] == [page.url]
    return page


def test_category_scores_are_scikit_learns(lexical_model):
    evidence = gather_evidence(RunDir(lexical_model))
    tree = category_tree(evidence.labelled_paths, evidence.held_out)
    tops = (evidence.held_out[column].str[0] for column in ("path", "predicted"))
    expected = precision_recall_fscore_support(*tops, labels=[top.name for top in tree])
    for top, *scores in zip(tree, *expected, strict=True):
        assert [*top.scores, top.true] == pytest.approx(scores)


def test_the_page_is_whole_and_its_tree_opens_and_sorts(browser, blended_model, tmp_path):
    page = open_report(browser, blended_model, tmp_path)
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) == 4 and min(widths) > 0
    held_out = gather_evidence(RunDir(blended_model)).held_out
    accuracy = (held_out["path"] == held_out["predicted"]).mean()
    assert page.inner_text("#path_accuracy b") == f"{100 * accuracy:.1f}"
    assert page.locator("#members td.text").all_inner_texts() == ["lexical", "mean", "blend"]

    dogs = page.locator(".name", has_text="Dogs")
    assert not dogs.is_visible()
    page.click(".name >> text=Pets")
    assert dogs.is_visible()
    for ascending in (True, False):
        page.click(".headings >> text=F1")
        f1 = page.locator(".tree > ul > li > details > summary > :last-child").all_inner_texts()
        assert len(set(f1)) > 1
        assert f1 == sorted(f1, key=float, reverse=not ascending)
    page.click("#open-all")
    assert page.locator(".name:visible").count() == page.locator(".name").count()


def test_product_text_stays_text(browser, tmp_path):
    table = read_csv(SAMPLE / "train.csv")
    levels = table.pop("category").str.split(" > ", expand=True).add_prefix("level ")
    levels["level 0"] += ATTACK
    table = pd.concat([table.assign(name=ATTACK + table["name"]), levels], axis=1)
    table.to_csv(tmp_path / "a.csv", index=False)
    ok(
        "train",
        recipe="lexical",
        train=tmp_path / "a.csv",
        model_dir=tmp_path / "m",
        min_held_out=1,
    )
    page = open_report(browser, tmp_path / "m", tmp_path)
    assert page.evaluate("window.ran") is None
    assert (page.locator("script").count(), page.locator("x-y").count()) == (1, 0)
    assert ATTACK in page.inner_text(".tree") and ATTACK in page.inner_text("#confusions div")


def test_it_writes_only_html(lexical_model, tmp_path):
    assert ".html" in refusal("report", model_dir=lexical_model, output=tmp_path / "shop.csv")
