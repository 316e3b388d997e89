import gzip
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from prodcls.config import ReadOptions, Settings, StudyDesign
from prodcls.errors import UserError
from prodcls.pretrained.hub import find_encoder
from prodcls.runs.layout import StudyDir, Trial
from prodcls.study import trials as study_trials
from prodcls.study.folder import Study
from prodcls.study.page import render_study
from prodcls.study.sampling import draw_sample
from prodcls.study.scores import Outcome, gather_findings
from tests.helpers import SAMPLE, cli, ok, read_csv, refusal, write_csv

TRAIN = SAMPLE / "train.csv"
AMAZON_2014 = (
    "Musical Instruments;Baby Products;Patio, Lawn & Garden;Grocery & Gourmet Food;Automotive;"
    "Pet Supplies;Office Products;Beauty;Tools & Home Improvement;Toys & Games;"
    "Health & Personal Care;Cell Phones & Accessories;Sports & Outdoors;Kindle Store;"
    "Home & Kitchen;Clothing, Shoes & Jewelry;CDs & Vinyl;Movies & TV;Electronics;Books"
)


def run_here(tasks, slots, resources):
    for task in tasks:
        ok(task.command, **task.flags)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, toy_bert):
    encoders = f"{toy_bert}:learning_rate=3e-3:epochs=6,lexical"
    flags = {"input": TRAIN, "encoders": encoders, "max_classes": 2, "per_class": 24}
    flags["output_dir"] = tmp_path_factory.mktemp("study")
    return flags, ok("study", **flags)


def sample_of(path, input_mode="pair", **design):
    return draw_sample(
        [path], ReadOptions(), StudyDesign(**design), Settings(input_mode=input_mode)
    )


def test_a_study_writes_its_tables_and_page(finished, toy_bert):
    folder, result = finished[0]["output_dir"], finished[1]
    results = pd.read_csv(folder / "results.csv")
    assert list(results["encoder"]) == [str(toy_bert)] * 2 + ["lexical"] * 2
    assert list(results["classes"]) == [1, 2, 1, 2]
    assert list(results["training_products"]) == [18, 36, 18, 36]
    assert results["accuracy"][[0, 2]].tolist() == [1, 1]
    assert results["accuracy"][3] > 0.8
    assert results["peak_memory_gb"].between(0.3, 2).all() and (results["seconds"] > 0).all()
    assert len(read_csv(folder / "per_class.csv")) == 6
    assert (folder / "report.html").read_text().count("<img") == 6
    assert "points for each class" in result.out
    assert not list(folder.rglob("state"))


def test_splits_are_balanced_nested_and_the_same_for_every_encoder(finished):
    study = Study(StudyDir(finished[0]["output_dir"]))
    training, test = study.split(Trial("a", 2, 42))
    assert test["class"].value_counts().tolist() == [6, 6]
    assert not set(training["name"]) & set(test["name"])
    assert study.split(Trial("b", 1, 42))[1].equals(test[test["class"] == 0])
    assert not study.split(Trial("a", 2, 43))[1].equals(test)
    settings = study.trial_settings(study.trials()[0])
    assert (settings.epochs, settings.learning_rate, settings.members) == (6, 3e-3, ("mean",))


def test_it_resumes_takes_more_seeds_and_refuses_other_changes(finished, tmp_path, monkeypatch):
    flags = finished[0] | {"output_dir": shutil.copytree(finished[0]["output_dir"], tmp_path / "s")}
    before = read_csv(tmp_path / "s/results.csv")
    StudyDir(tmp_path / "s").trial(Trial("lexical", 2, 42)).result.unlink()
    monkeypatch.setattr(study_trials, "run_tasks", run_here)
    assert "4 trials, 3 finished" in cli("study", **flags).err
    after = read_csv(tmp_path / "s/results.csv")
    assert after[:3].equals(before[:3]) and after["accuracy"].equals(before["accuracy"])
    assert "4 trials, 2 finished" in ok("study", **flags | {"encoders": "lexical", "seeds": 2}).err
    assert "--per_class was 24 and is now 20" in refusal("study", **flags | {"per_class": 20})
    assert "input files" in refusal("study", **flags | {"input": SAMPLE / "test.csv"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            {"per_class": 5000},
            "needs 5,000 different products with enough text, but 'Electronics' has 55",
        ),
        ({"class_order": "Home,Sport and Outdoors"}, "The nearest is"),
        ({"class_order": "home,HOME"}, "twice"),
        ({"class_order": "paper"}, "'Musical Instruments' has 0"),
        ({"level": 9}, "at level 9"),
        ({"encoders": "lexical:seed=1"}, "its own seed"),
        ({"encoders": "lexical:epoch=1"}, "Did you mean"),
        ({"folds": 3}, "Unknown command line flag"),
        ({"recipe": "paper"}, "Choose from: study_paper, study_small"),
        ({"input": "nowhere.csv"}, "nowhere.csv does not exist"),
    ],
)
def test_mistakes_are_named_before_any_training(tmp_path, flags, message):
    flags = {"input": TRAIN, "output_dir": tmp_path, "encoders": "lexical"} | flags
    assert message in refusal("study", **flags)
    assert not StudyDir(tmp_path).manifest.exists()


def test_a_users_own_results_are_safe(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert "not part of a study" in refusal("study", input=TRAIN, output_dir=tmp_path)


def test_classes_by_size_or_by_name_at_any_level(tmp_path):
    paths = ["A > x"] * 4 + ["B > x"] * 3 + ["b > Y"] * 2 + ["B > y"] * 3 + ["C"] * 9
    rows = [[f"Product {n}", path] for n, path in enumerate(paths)]
    source = write_csv(tmp_path / "a.csv", [["name", "category"], *rows])
    assert sample_of(source, per_class=2)[0] == ["C", "B", "A"]
    assert sample_of(source, per_class=2, level=2)[0] == ["B > y", "A > x", "B > x"]
    assert sample_of(source, per_class=2, level=2, class_order=("b>x", "y"))[0] == [
        "B > x",
        "B > y",
    ]
    with pytest.raises(UserError, match="could be 'A > x' or 'B > x'"):
        sample_of(source, level=2, class_order=("x",))


def test_the_papers_classes_are_found_in_2014_metadata_in_bounded_memory(tmp_path):
    names = AMAZON_2014.split(";")

    def peak_and_sample(copies):
        with gzip.open(tmp_path / "metadata.json.gz", "wt") as file:
            for n, name in enumerate([*names[::-1], "Video Games"] * copies):
                # Short and repeated descriptions must not be taken.
                description = ["five!", name, f"{name} {n} {'word ' * 200}"][n // 21 % 3]
                record = {"asin": str(n), "title": "T", "categories": [[name, "Sub"]]}
                print(record | {"description": description}, file=file)
        tracemalloc.start()
        drawn = sample_of(
            tmp_path / "metadata.json.gz", "description", class_order=("paper",), per_class=5
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, *drawn

    # Both files are several of the reader's blocks long.
    (small, _, _), (large, classes, sample) = peak_and_sample(200), peak_and_sample(440)
    assert large < small + 500_000  # The larger file has 1.7 MB more text.
    assert (len(classes), classes[1], classes[15]) == (
        20,
        "Baby",
        "Clothing, Shoes and Accessories",
    )
    assert all(row.description.startswith(names[row[4]]) for row in sample.itertuples())
    assert set(sample["name"]) == {""} and sample["description"].nunique() == 100


def test_the_papers_classes_are_found_in_2023_metadata(real_data):
    classes, sample = sample_of(
        real_data / "amazon/2023_33_categories.jsonl", class_order=("paper",)
    )
    assert len(classes) == 20 and len(sample) >= 20 * 60


def test_the_papers_recipe(tmp_path, monkeypatch, toy_bert):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(study_trials, "run_tasks", stop)
    monkeypatch.setattr("prodcls.study.folder.pin_encoder", str)
    toy = find_encoder(str(toy_bert))
    monkeypatch.setattr("prodcls.members.encoder.planning.find_encoder", lambda _: toy)
    cli(
        "study",
        recipe="study_paper",
        input=TRAIN,
        output_dir=tmp_path,
        class_order="size",
        per_class=10,
    )
    study = Study(StudyDir(tmp_path))
    trials = [study.trial_settings(trial) for trial in study.trials()[:3]]
    assert [(s.encoder.split("/")[1], s.batch_size) for s in trials] == [
        ("bert-base-uncased", 32),
        ("xlnet-base-cased", 32),
        ("xlnet-large-cased", 8),
    ]
    assert {(s.max_length, s.epochs, s.learning_rate, s.input_mode) for s in trials} == {
        (128, 3, 2e-5, "description")
    }
    assert study.tested_per_class == 1


def test_scores_and_lines_are_scikit_learns_and_scipys():
    rng, outcomes, expected = np.random.default_rng(0), [], []
    for count in range(2, 7):
        for seed in range(2):
            true = np.repeat(range(count), 4)
            guessed = np.where(
                rng.random(len(true)) < 0.5, true, rng.integers(count, size=len(true))
            )
            confusion = metrics.confusion_matrix(true, guessed).tolist()
            outcomes.append(Outcome("e", seed, 1.0, 1.0, 9, confusion))
            scores = metrics.precision_recall_fscore_support(
                true, guessed, average="macro", zero_division=0
            )
            expected.append([metrics.accuracy_score(true, guessed), *scores[:3]])
    findings = gather_findings(list("abcdef"), outcomes)
    np.testing.assert_allclose(findings.results.loc[:, "accuracy":"macro_f1"], expected, atol=1e-5)
    line = stats.linregress(range(2, 7), np.reshape(expected, (5, 2, 4))[:, :, 3].mean(axis=1))
    fit = findings.fits.iloc[3][["slope", "intercept", "r_squared"]].astype(float)
    np.testing.assert_allclose(fit, [line.slope, line.intercept, line.rvalue**2], atol=1e-5)


def test_names_stay_text_on_the_page_and_one_class_has_no_line():
    findings = gather_findings(["<b>$x^$"], [Outcome("<i>_$", 0, 1.0, 1.0, 9, [[3]])])
    page = render_study("<u>", findings, StudyDesign(), Settings())
    assert "&lt;b&gt;$x^$" in page and "&lt;i&gt;_$" in page and "<u>" not in page
    assert findings.fits["slope"].isna().all() and ">nan" not in page
