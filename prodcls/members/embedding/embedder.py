"""Turns products into vectors with an encoder that is never trained."""

import functools

import numpy as np
import pandas as pd
import tensorflow as tf

from prodcls.config import Settings
from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.pretrained.backbone import TOKENS_SPEC, Backbone, Mode, Tokens
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.precision import full_float32
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.weights import load_backbone
from prodcls.threads import map_on_cores

# The two views of a product, as input modes. The first is free of a shop's sales text.
_VIEWS = {
    "pair": ("name", "sentence"),
    "sentence": ("name", "sentence"),
    "name": ("name", "name"),
    "description": ("description", "description"),
}
_MOST_REMEMBERED = 50_000


class Embedder:
    """Gives each product a unit vector for each of two views: its name, and all its text.

    Args:
        is_int8: The backbone runs eagerly, and so is spread over the cores here.
    """

    def __init__(
        self,
        pretrained: Pretrained,
        backbone: Backbone,
        views: tuple[str, ...],
        max_length: int,
        is_int8: bool = False,
    ) -> None:
        self.pretrained = pretrained
        self.backbone = backbone
        self.tokenizers = [Tokenizer(pretrained, view, max_length) for view in views]
        self._mapper = map_on_cores if is_int8 else map
        compile_graph = tf.function(input_signature=[TOKENS_SPEC], autograph=False)
        self._pool = self.pool if is_int8 else compile_graph(lambda tokens: self.pool(tokens))

    def pool(self, tokens: Tokens) -> tf.Tensor:
        """Returns the direction of the mean of the last layer's tokens, [batch, width]."""
        total = tf.reduce_sum(self.backbone.encode(tokens, Mode()).sequence, axis=1)
        return tf.math.l2_normalize(total, axis=1)

    def __call__(self, products: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Returns the vectors, [products, views, width], and each product's familiarity."""
        views = [tokenizer(products) for tokenizer in self.tokenizers]
        with full_float32():
            vectors = [tokens.map_batches(self._pool, mapper=self._mapper) for tokens in views]
        return np.stack(vectors, axis=1), views[-1].familiarity


class _RememberingEmbedder(Embedder):
    """Embeds each text once, although every fold's job asks for it."""

    @functools.cached_property
    def _known(self) -> dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]]:
        return {}

    def __call__(self, products: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        texts = list(products[TEXT_COLUMNS].itertuples(index=False, name=None))
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            results = super().__call__(pd.DataFrame(new, columns=TEXT_COLUMNS))
            self._known.update(zip(new, zip(*results, strict=True), strict=True))
        vectors, familiarity = zip(*(self._known[text] for text in texts), strict=True)
        return np.stack(vectors), np.array(familiarity)


def views_of(settings: Settings) -> tuple[str, ...]:
    """Returns the input modes of the two views that --input_mode allows."""
    return _VIEWS[settings.input_mode]


def training_embedder(settings: Settings) -> Embedder:
    """Returns the embedder of --encoder, which the jobs of one process share."""
    files = find_encoder(settings.encoder).folder.iterdir()
    changed_at = max(file.stat().st_mtime_ns for file in files)
    return _shared_embedder(settings.encoder, views_of(settings), settings.max_length, changed_at)


@functools.lru_cache(maxsize=1)
def _shared_embedder(encoder: str, views: tuple[str, ...], max_length: int, _: int) -> Embedder:
    pretrained = find_encoder(encoder)
    return _RememberingEmbedder(pretrained, load_backbone(pretrained), views, max_length)
