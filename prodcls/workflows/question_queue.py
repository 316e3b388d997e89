"""Which of a shop's unlabelled products to ask about next, and how many are settled."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from prodcls.ensemble.questions import choose_questions, count_groups, cover
from prodcls.inference.predictor import Predictor
from prodcls.inference.scored_products import ScoredProducts

# Questions come from a sample, so that each takes the same time in a shop of any size.
_SAMPLE = 2000
_FEWEST_OPEN = 100
_LEAST_GROUP_COSINE = 0.45


class Standing(NamedTuple):
    """How far a review has come. In a large shop these are estimates.

    Attributes:
        questions: The products to ask about, by their row.
        settled: How many are answered, or sure enough to be filled in.
        remaining: About how many answers the others need.
    """

    questions: list[int]
    settled: int
    remaining: int


class QuestionQueue:
    """Ranks products anew whenever the predictor's answers have changed.

    Args:
        threshold: The confidence from which a product is settled; None if only an answer does it.
    """

    def __init__(
        self, predictor: Predictor, scored: ScoredProducts, threshold: float | None
    ) -> None:
        self._predictor = predictor
        self._scored = scored
        self._threshold = math.inf if threshold is None else threshold
        self._everyone = np.arange(len(scored.products))
        self._draw(self._everyone, _SAMPLE)

    def _draw(self, rows: np.ndarray, size: int) -> None:
        self._drawn_from = len(rows)
        self._sample = np.sort(np.random.default_rng(0).permutation(rows)[:size])
        self._features = self._scored.features[self._sample]
        self._covers = cover(self._features @ self._features.T)

    def _assess(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each product's confidence, and whether it is still open."""
        _, confidence = self._scored.choices(rows)
        is_answered = self._predictor.answered_classes(self._scored.products.iloc[rows]) >= 0
        return confidence, (confidence < self._threshold) & ~is_answered

    def standing(self, count: int, skipped: Collection[int] = ()) -> Standing:
        """Returns the `count` best questions, without the skipped products or their like."""
        if not len(self._everyone):
            return Standing([], 0, 0)
        confidence, is_open = self._assess(self._sample)
        is_skipped = np.isin(self._sample, list(skipped))
        is_used_up = np.sum(is_open & ~is_skipped) < max(count, _FEWEST_OPEN)
        if is_used_up and len(self._sample) < len(self._everyone):
            _, is_any_open = self._assess(self._everyone)
            self._draw(self._everyone[is_any_open], max(_SAMPLE, count))
            if not len(self._sample):
                return Standing([], len(self._everyone), 0)
            confidence, is_open = self._assess(self._sample)
            is_skipped = np.isin(self._sample, list(skipped))
        covered = self._covers[is_skipped].max(axis=0, initial=0)
        if learned := self._predictor.learned:
            covered = np.maximum(covered, cover((self._features @ learned.examples).max(axis=1)))
        chosen = choose_questions(self._covers, covered, confidence, is_open & ~is_skipped, count)
        scale = self._drawn_from / len(self._sample)
        still_open = round(is_open.sum() * scale)
        # Most products outside the sample join one of its groups.
        groups = count_groups(self._covers, is_open) * math.sqrt(scale)
        remaining = (
            still_open if self._threshold == math.inf else min(still_open, math.ceil(groups))
        )
        return Standing(self._sample[chosen].tolist(), len(self._everyone) - still_open, remaining)

    def like(self, row: int, count: int) -> list[int]:
        """Returns the unanswered products that are most like this one, if they are much alike."""
        cosines = self._scored.features @ self._scored.features[row]
        cosines[row] = -1
        alike = np.flatnonzero(cosines >= _LEAST_GROUP_COSINE)
        alike = alike[np.argsort(-cosines[alike], kind="stable")][: 20 * count]
        is_new = self._predictor.answered_classes(self._scored.products.iloc[alike]) < 0
        return alike[is_new][:count].tolist()
