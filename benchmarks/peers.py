"""What a user would otherwise pick. Each peer learns from `training` and returns paths."""

import re
import tempfile

import fasttext
import numpy as np
import pandas as pd
from hiclass import LocalClassifierPerParentNode
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import linear_peer
from prodcls.taxonomy import CategoryPath, Taxonomy
from prodcls.threads import map_on_cores

_MOST_WEIGHTS = 500_000_000


def _texts(products: pd.DataFrame) -> pd.Series:
    return products["name"] + " " + products["description"]


def linear(training: pd.DataFrame, products: pd.DataFrame) -> list[CategoryPath]:
    features = linear_peer.features(training)
    taxonomy = Taxonomy(training["path"])
    classes = taxonomy.class_numbers(training["path"])
    learned = features.fit_transform(training)
    scored = features.transform(products)
    if learned.shape[1] * len(taxonomy.classes) <= _MOST_WEIGHTS:
        return taxonomy.paths(LinearSVC(random_state=0).fit(learned, classes).predict(scored))

    def margins(number: int) -> np.ndarray:
        return LinearSVC(random_state=0).fit(learned, classes == number).decision_function(scored)

    # The same classifiers one at a time, since all their weights would not fit in memory.
    by_class = list(map_on_cores(margins, range(len(taxonomy.classes))))
    return taxonomy.paths(np.argmax(by_class, axis=0))


def fast_text(training: pd.DataFrame, products: pd.DataFrame) -> list[CategoryPath]:
    def lines(table: pd.DataFrame) -> list[str]:
        return [" ".join(re.findall(r"\w+", text.lower())) for text in _texts(table)]

    taxonomy = Taxonomy(training["path"])
    shuffled = training.sample(frac=1, random_state=0)
    labelled = zip(taxonomy.class_numbers(shuffled["path"]), lines(shuffled), strict=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{path} {line}\n" for path, line in labelled)
        file.flush()
        model = fasttext.train_supervised(file.name, epoch=50, lr=1.0, thread=1, verbose=0)
    labels, _ = model.predict(lines(products))
    return [taxonomy.classes[int(label.removeprefix("__label__"))] for (label,) in labels]


def hiclass(training: pd.DataFrame, products: pd.DataFrame) -> list[CategoryPath]:
    depth = training["path"].map(len).max()
    levels = np.array([[*path, *[""] * (depth - len(path))] for path in training["path"]])
    tree = LocalClassifierPerParentNode(LogisticRegression(C=10, max_iter=200))
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), tree).fit(_texts(training), levels)
    predicted = model.predict(_texts(products)).reshape(len(products), -1)
    return [tuple(str(step) for step in path if step) for path in predicted]


LINEAR = "linear peer"
PEERS = {LINEAR: linear, "fastText": fast_text, "HiClass": hiclass}
