"""Merges the members' probabilities into one calibrated prediction."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from prodcls.config import LEXICAL
from prodcls.ensemble.blending import Blend, fit_blend
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.voting import average, descend
from prodcls.taxonomy import Taxonomy

# A handful of parameters needs no more than this many products times ends.
_MOST_FITTED_SCORES = 4_000_000
# Text loses confidence once it is under half as familiar as the median held-out product.
_FAMILIAR_SHARE_OF_MEDIAN = 0.5
_LEAST_FAMILIAR = 0.1


@dataclasses.dataclass(frozen=True)
class Merger:
    """How to merge.

    Attributes:
        method: `blend` takes the most probable whole path under a `Blend` of the members. `vote`
            takes the paper's vote, and its confidence from a `Blend` of one: the members' mean.
        weights: For each member that has a say.
        familiar: For each of them, the familiarity at which a text is fully trusted.
        sharpness, floor, power: The rest of the `Blend`.
    """

    method: str
    weights: dict[str, float]
    familiar: dict[str, float]
    sharpness: list[float]
    floor: float
    power: float

    @classmethod
    def fit(
        cls,
        method: str,
        taxonomy: Taxonomy,
        held_out: Mapping[str, Probabilities],
        classes: np.ndarray,
    ) -> "Merger":
        # The lexical member reads any language, so it is the one that others must improve on.
        names = sorted(held_out, key=lambda name: name != LEXICAL)
        rows = np.random.default_rng(0).permutation(len(classes))
        rows = rows[: _MOST_FITTED_SCORES // len(taxonomy.classes)]
        scores = _scores(method, taxonomy, (held_out[name][rows] for name in names))
        kept, blend = fit_blend(scores, classes[rows])
        weights = dict.fromkeys(names, 1 / len(names))
        if method == "blend":
            weights = {names[m]: float(w) for m, w in zip(kept, blend.weights, strict=True)}
        medians = {name: float(np.median(held_out[name].familiarity)) for name in weights}
        familiar = {
            n: max(_LEAST_FAMILIAR, _FAMILIAR_SHARE_OF_MEDIAN * m) for n, m in medians.items()
        }
        return cls(method, weights, familiar, blend.sharpness.tolist(), blend.floor, blend.power)

    def merge(self, taxonomy: Taxonomy, members: Mapping[str, Probabilities]) -> Prediction:
        opinions = [members[name] for name in self.weights]
        weights = list(self.weights.values()) if self.method == "blend" else [1.0]
        blend = Blend(np.array(weights), np.array(self.sharpness), self.floor, self.power)
        probabilities = blend.probabilities(_scores(self.method, taxonomy, opinions))
        if self.method == "vote":
            classes = descend(taxonomy, [opinion.conditionals for opinion in opinions])
        else:
            classes = probabilities.argmax(axis=1)
        ratios = [members[name].familiarity / full for name, full in self.familiar.items()]
        trust = np.minimum(1, np.max(ratios, axis=0)) ** 2
        return Prediction(taxonomy, probabilities, classes, trust)


def _scores(method: str, taxonomy: Taxonomy, members: Iterable[Probabilities]) -> np.ndarray:
    """What is blended: [opinions, products, classes], as logarithms."""
    opinions = [average(members)] if method == "vote" else members
    return np.stack([taxonomy.class_log_probabilities(o.conditionals) for o in opinions])
