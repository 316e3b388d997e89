"""The reasons for a category: the words that counted, and the most similar labelled products."""

import functools
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from prodcls.arrays import slices
from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.taxonomy import CategoryPath

# Chinese puts no spaces between words, most of which have two letters.
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\s!-/:-@\[-`{-~\u3400-\u9fff]{2,}")
_TRIED_WORDS = 14  # Each costs a prediction.
_SHOWN_WORDS = 4
_LEAST_LOG_ODDS = 0.1
_SHOWN_PRODUCTS = 2
_COMPARED_PRODUCTS = 500
_PRODUCTS_AT_ONCE = 16
_CLIP = 1e-6


class Reasons(NamedTuple):
    """Why one product may be in one category.

    Attributes:
        words: Those without which the category would be less likely, the weightiest first.
        similar: The names of the labelled or answered products in it that are most alike.
    """

    words: list[str]
    similar: list[str]


class Explainer:
    """Explains any model, by predicting again with each word left out.

    Args:
        folder: Holds the labelled products, if the predictor's own folder may be gone.
    """

    def __init__(self, predictor: Predictor, folder: RunDir | None = None) -> None:
        self._predictor = predictor
        self._folder = folder or predictor.folder

    @functools.cached_property
    def _labelled(self) -> dict[CategoryPath, pd.DataFrame]:
        labelled = Run(self._folder).labelled
        return {
            path: own[TEXT_COLUMNS][:_COMPARED_PRODUCTS] for path, own in labelled.groupby("path")
        }

    def explain(
        self,
        products: pd.DataFrame,
        paths: list[list[CategoryPath]],
        predictor: Predictor | None = None,
    ) -> list[list[Reasons]]:
        """Returns the reasons for each of each product's `paths`.

        Args:
            predictor: A copy of the explainer's own, which no other thread changes meanwhile.
        """
        from prodcls.members.sketch import sketch_products  # It loads TensorFlow.

        predictor = predictor or self._predictor
        answered: dict[CategoryPath, list[Any]] = {}
        for answer in predictor.answers:
            answered.setdefault(answer.path, []).append(answer)

        @functools.lru_cache(200)
        def known(path: CategoryPath) -> tuple[list[str], np.ndarray]:
            own = pd.DataFrame(answered.get(path, [])[-_COMPARED_PRODUCTS:])
            frame = pd.concat([own, self._labelled.get(path)]).reindex(columns=TEXT_COLUMNS)
            frame = frame.drop_duplicates("name")
            return list(frame["name"]), sketch_products(frame)

        def similar(sketch: np.ndarray, path: CategoryPath) -> list[str]:
            names, sketches = known(path)
            return [names[n] for n in np.argsort(-sketches @ sketch)[:_SHOWN_PRODUCTS]]

        reasons = []
        for rows in slices(len(products), _PRODUCTS_AT_ONCE):
            part = products.iloc[rows]
            words = _weighty_words(predictor, part, paths[rows])
            for sketch, own, found in zip(sketch_products(part), paths[rows], words, strict=True):
                pairs = zip(own, found, strict=True)
                reasons.append([Reasons(words, similar(sketch, path)) for path, words in pairs])
        return reasons


def _weighty_words(
    predictor: Predictor, products: pd.DataFrame, paths: list[list[CategoryPath]]
) -> list[list[list[str]]]:
    """For each product and each of its paths, the words whose loss lowers its odds the most."""
    texts = list(products[TEXT_COLUMNS].itertuples(index=False, name=None))
    tried = [_first_words(f"{name} {extra} {description}") for name, description, extra in texts]
    variants = [
        [_without(text, word) for text in own]
        for own, words in zip(texts, tried, strict=True)
        for word in ("", *words)
    ]
    prediction = predictor.predict(pd.DataFrame(variants, columns=TEXT_COLUMNS), by_likeness=True)
    found = []
    start = 0
    for words, own in zip(tried, paths, strict=True):
        rows = slice(start, start + 1 + len(words))
        start = rows.stop
        chances = prediction.probabilities[rows][:, prediction.taxonomy.class_numbers(own)]
        log_odds = special.logit(np.clip(chances.astype(np.float64), _CLIP**2, 1 - _CLIP))
        losses = (log_odds[0] - log_odds[1:]).T  # [paths, words]
        ranks = np.argsort(-losses, axis=1)[:, :_SHOWN_WORDS]
        pairs = zip(losses, ranks, strict=True)
        found.append([[words[n] for n in top if loss[n] > _LEAST_LOG_ODDS] for loss, top in pairs])
    return found


def _first_words(text: str) -> list[str]:
    words: dict[str, str] = {}
    for match in _WORD.finditer(text):
        words.setdefault(match[0].casefold(), match[0])
        if len(words) == _TRIED_WORDS:
            break
    return list(words.values())


def _without(text: str, word: str) -> str:
    folded = word.casefold()
    return _WORD.sub(lambda match: "" if match[0].casefold() == folded else match[0], text).strip()


def reason_columns(
    explainer: Explainer, products: pd.DataFrame, paths: list[list[CategoryPath]]
) -> dict[str, list[str]]:
    """Returns `words` and `similar` for the first path, and `candidate_N_...` for the others."""
    columns = {}
    for rank, reasons in enumerate(zip(*explainer.explain(products, paths), strict=True), 1):
        prefix = f"candidate_{rank}_" if rank > 1 else ""
        columns[f"{prefix}words"] = [", ".join(own.words) for own in reasons]
        columns[f"{prefix}similar"] = [" | ".join(own.similar) for own in reasons]
    return columns
