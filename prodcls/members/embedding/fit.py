"""Fits the embedding member."""

import logging

import numpy as np
import pandas as pd

from prodcls.members.base import TrainingTask
from prodcls.members.embedding.embedder import Embedder
from prodcls.members.embedding.ridge import KernelRidge
from prodcls.training.examples import category_name_examples, even_sample, example_weights
from prodcls.training.hardware import describe_devices, require_given_gpus

_log = logging.getLogger(__name__)
# The kernel's memory grows with the square of this, and the solver's time with its cube.
_MOST_PRODUCTS = 8000


def fit_ridge(task: TrainingTask, embedder: Embedder) -> KernelRidge:
    """Learns from the labelled products, and from the name of each category."""
    require_given_gpus()
    _log.info("%s: on %s, in float32", task.label, describe_devices())
    taxonomy = task.spec.taxonomy
    rng = np.random.default_rng(task.spec.settings.seed)
    rows = even_sample(taxonomy.class_numbers(task.products["path"]), _MOST_PRODUCTS, rng)
    products = task.products.iloc[np.sort(rows)]
    examples = pd.concat([products, category_name_examples(taxonomy)], ignore_index=True)
    vectors, _ = embedder(examples)
    classes = taxonomy.class_numbers(examples["path"])
    return KernelRidge.fit(taxonomy, vectors, classes, example_weights(examples))
