"""The scikit-learn pipeline that a user would otherwise write, and the script that applies it.

    python -m benchmarks.linear_peer MODEL.pickle PRODUCTS.csv PREDICTIONS.csv

It imports nothing of prodcls, so that its start-up is its own.
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer


def features(training: pd.DataFrame) -> ColumnTransformer:
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    characters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 5))
    parts = [("words", words, "name"), ("letters", characters, "name")]
    if training["description"].any():
        parts.append(("rest", words, "description"))
    return ColumnTransformer(parts, transformer_weights={"words": 0.7})


def main(model: str, source: str, output: str) -> None:
    pipeline = pickle.loads(Path(model).read_bytes())
    products = pd.read_csv(source, keep_default_na=False)
    products[["id"]].assign(category=pipeline.predict(products)).to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
