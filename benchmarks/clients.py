"""Programs that predict a file through Python or a SavedModel, for `benchmarks.interfaces`.

python -m benchmarks.clients python|saved_model FOLDER PRODUCTS.csv
"""

import sys

import pandas as pd

AT_ONCE = 1000


def python(folder: str, products: pd.DataFrame) -> None:
    from prodcls import ProductClassifier

    ProductClassifier.load(folder).predict(products)


def saved_model(folder: str, products: pd.DataFrame) -> None:
    import tensorflow as tf
    import tensorflow_text  # noqa: F401  Its ops must be registered.

    serve = tf.saved_model.load(folder).signatures["serving_default"]
    for start in range(0, len(products), AT_ONCE):
        serve(**{k: tf.constant(list(v)) for k, v in products[start : start + AT_ONCE].items()})


if __name__ == "__main__":
    client = {"python": python, "saved_model": saved_model}[sys.argv[1]]
    client(sys.argv[2], pd.read_csv(sys.argv[3], keep_default_na=False)[["name", "description"]])
