"""Fits the embedding member."""

import functools
import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
import tensorflow as tf
from typing_extensions import override

from prodcls.arrays import slices
from prodcls.cache import cached_array
from prodcls.config import Settings
from prodcls.data.folds import even_sample
from prodcls.ensemble import correction
from prodcls.members.base import MemberSpec, TrainingTask
from prodcls.members.embedding import name_matching
from prodcls.members.embedding.embedder import Embedded, Embedder
from prodcls.members.embedding.planning import MOST_EXAMPLES
from prodcls.members.embedding.scorer import Scorer, cosines, features
from prodcls.pretrained.hub import find_encoder, find_sentence_encoder
from prodcls.pretrained.precision import full_float32
from prodcls.pretrained.weights import load_backbone
from prodcls.progress import progress_bar
from prodcls.taxonomy import Taxonomy, format_path
from prodcls.training.examples import category_name_examples, example_weights, readable_steps
from prodcls.training.hardware import describe_devices, require_given_gpus, training_dtype

_log = logging.getLogger(__name__)
_MOST_SHOP_PRODUCTS = 2000
_MOST_REMEMBERED = 100_000
_AT_ONCE = 1024
# Past a few, examples count for more and more against the classes' names.
_FEW_EXAMPLES = 40
_GAIN_GROWTH = 0.35
_MOST_GAIN = 2.5


class _RememberingEmbedder(Embedder):
    """Embeds each text once, although every fold's job asks for it."""

    @functools.cached_property
    def _known(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        return {}

    @override
    def embed_texts(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, zip(*super().embed_texts(new), strict=True), strict=True))
        vectors, familiarity = zip(*(self._known[text] for text in texts), strict=True)
        return np.stack(vectors), np.array(familiarity)


def training_embedder(settings: Settings) -> Embedder:
    """Returns the embedder of --encoder, which the jobs of one process share."""
    return _shared_embedder(settings, find_encoder(settings.encoder).fingerprint)


@functools.lru_cache(maxsize=1)
def _shared_embedder(settings: Settings, _: str) -> Embedder:
    pretrained, sentence = find_sentence_encoder(settings.encoder)
    dtype = training_dtype(settings.precision)
    return _RememberingEmbedder(pretrained, sentence, load_backbone(pretrained), settings, dtype)


@full_float32()
def fit_scorer(task: TrainingTask, embedder: Embedder) -> Scorer:
    """Learns from the classes' names, the shop's products, and whatever labels there are."""
    require_given_gpus()
    _, taxonomy, settings, tree = task.spec
    precision = training_dtype(settings.precision).name
    _log.info("%s: on %s, in %s", task.label, describe_devices(), precision)
    rng = np.random.default_rng(settings.seed)
    scored = tree or taxonomy
    columns = scored.class_numbers(taxonomy.classes)
    last_steps, paths = _class_vectors(scored, embedder, settings, is_cached=bool(tree))
    no_prior = np.zeros(len(scored.classes), np.float32)
    arrays = {
        "nodes": name_matching.node_vectors(last_steps, paths),
        "biases": name_matching.class_biases(tree) if tree else no_prior,
        "shop_prior": no_prior,
        "shop": np.zeros_like(paths[:1]),
    }
    shop = _shop_sample(task, rng)
    views = embedder(shop).views
    arrays["centre"] = tf.reduce_mean(views, axis=0).numpy()
    if tree:
        arrays["shop"] = name_matching.queries(views).numpy()
        matched = name_matching.match_names(arrays["shop"], arrays).numpy()
        rows = np.flatnonzero(shop["path"].map(bool))
        matched[rows] = 0
        matched[rows, tree.class_numbers(shop["path"].iloc[rows])] = 1
        arrays["shop_prior"] = name_matching.fit_shop_prior(tree, matched)
    if taxonomy.classes:
        classes = taxonomy.class_numbers(task.products["path"])
        products = task.products.iloc[np.sort(even_sample(classes, MOST_EXAMPLES, rng))]
        examples = pd.concat([products, category_name_examples(taxonomy)], ignore_index=True)
        arrays |= _regressions(task.spec, examples, embedder(examples), arrays)
        arrays["class_names"] = last_steps[columns]
    return Scorer(task.spec, arrays)


def _shop_sample(task: TrainingTask, rng: np.random.Generator) -> pd.DataFrame:
    """Products that stand for the shop, labelled or not, in their true proportions."""
    parts = [task.products]
    if task.unlabelled is not None and len(task.unlabelled):
        parts.append(task.unlabelled.assign(path=[()] * len(task.unlabelled)))
    products = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return products.iloc[np.sort(rng.permutation(len(products))[:_MOST_SHOP_PRODUCTS])]


def _class_vectors(
    taxonomy: Taxonomy, embedder: Embedder, settings: Settings, is_cached: bool
) -> np.ndarray:
    """[2, classes, width]: for each class's last step, and for its whole path."""
    paths = list(map(readable_steps, taxonomy.classes))
    texts = [*(path[-1] for path in paths), *map(format_path, paths)]

    def embed_with_progress() -> np.ndarray:
        _log.info("Reading the taxonomy's %s categories. This is done once.", f"{len(paths):,}")
        parts = []
        with progress_bar("taxonomy", "names", len(texts)) as advance:
            for rows in slices(len(texts), _AT_ONCE):
                parts.append(embedder.embed_texts(texts[rows])[0])
                advance(len(parts[-1]))
        return np.concatenate(parts).astype(np.float16)

    if is_cached:
        key = [embedder.pretrained.fingerprint, embedder.sentence, settings.max_length, texts]
        vectors = cached_array("taxonomy", key, embed_with_progress).astype(np.float32)
    else:
        vectors, _ = embedder.embed_texts(texts)
    return vectors.reshape(2, len(paths), -1)


def _regressions(
    spec: MemberSpec, examples: pd.DataFrame, embedded: Embedded, arrays: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    classes = spec.taxonomy.class_numbers(examples["path"])
    labels = np.eye(len(spec.taxonomy.classes), dtype=np.float32)[classes]
    weights = example_weights(examples)
    own = features(embedded, arrays["centre"]).numpy()
    whole, by_meaning = cosines(own, own)
    fitted = {"examples": own, "classes": classes}
    fitted["labels"] = correction.solve(by_meaning.numpy(), labels, classes, weights)
    if spec.tree:
        columns = spec.tree.class_numbers(spec.taxonomy.classes)
        queries = name_matching.queries(embedded.views)
        batches = (queries[rows] for rows in slices(len(own), _AT_ONCE))
        matched = [name_matching.match_names(part, arrays).numpy()[:, columns] for part in batches]
        products = len(examples) - len(columns)
        gain = min(max(1, products / _FEW_EXAMPLES) ** _GAIN_GROWTH, _MOST_GAIN)
        errors = labels - np.concatenate(matched)
        fitted["errors"] = gain * correction.solve(whole().numpy(), errors, classes, weights)
    return fitted
