"""Calling a SavedModel, and comparing its answers with those of `predict`."""

import numpy as np
import pandas as pd
import tensorflow as tf


def as_table(outputs):
    table = pd.DataFrame({key: value.numpy() for key, value in outputs.items()})
    return table.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)


def served(folder, inputs):
    serve = tf.saved_model.load(folder).signatures["serving_default"]
    return as_table(serve(**{key: tf.constant(list(inputs[key]), tf.string) for key in inputs}))


def assert_agree(table, expected):
    assert set(table) == set(expected) - {"id"}
    for column in table:
        if column.endswith("confidence"):
            wanted = pd.to_numeric(expected[column]).fillna(0)
            np.testing.assert_allclose(table[column], wanted, atol=3e-4)
        else:
            assert list(table[column]) == list(expected[column])
