"""Merges the members' probabilities into one calibrated verdict."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from scipy import special

from prodcls.config import LEXICAL
from prodcls.ensemble.blending import fit_weights
from prodcls.ensemble.decoding import Verdict
from prodcls.ensemble.voting import average, descend
from prodcls.probabilities import Probabilities
from prodcls.taxonomy import Taxonomy

# A handful of weights needs no more than this many products times ends.
_MOST_FITTED_SCORES = 20_000_000
# Text loses confidence once it is under half as familiar as the median held-out product.
_FAMILIAR_SHARE_OF_MEDIAN = 0.5
_LEAST_FAMILIAR = 0.1


@dataclasses.dataclass(frozen=True)
class Merger:
    """How to merge.

    Attributes:
        method: `blend` takes the most probable whole path under a weighted sum of the members'
            log-probabilities. `vote` takes the paper's vote, and its confidence from the members'
            mean probabilities raised to the power of the weights' sum.
        weights: For each member that has a say.
        familiar: For each of them, the familiarity at which a text is fully trusted.
    """

    method: str
    weights: dict[str, float]
    familiar: dict[str, float]

    @classmethod
    def fit(
        cls,
        method: str,
        taxonomy: Taxonomy,
        held_out: Mapping[str, Probabilities],
        ends: np.ndarray,
    ) -> "Merger":
        # The lexical member reads any language, so it is the one that others must improve on.
        names = sorted(held_out, key=lambda name: name != LEXICAL)
        rows = np.random.default_rng(0).permutation(len(ends))
        rows = rows[: _MOST_FITTED_SCORES // len(taxonomy.ends)]
        sample = (held_out[name][rows] for name in names)
        opinions = [average(sample)] if method == "vote" else sample
        scores = np.stack([taxonomy.end_log_probabilities(o.conditionals) for o in opinions])
        fitted = fit_weights(scores, ends[rows])
        if method == "vote":
            fitted = np.repeat(fitted / len(names), len(names))
        weights = {name: float(w) for name, w in zip(names, fitted, strict=True) if w > 0}
        medians = {name: float(np.median(held_out[name].familiarity)) for name in weights}
        familiar = {
            n: max(_LEAST_FAMILIAR, _FAMILIAR_SHARE_OF_MEDIAN * m) for n, m in medians.items()
        }
        return cls(method, weights, familiar)

    def merge(self, taxonomy: Taxonomy, members: Mapping[str, Probabilities]) -> Verdict:
        opinions = [members[name] for name in self.weights]
        if self.method == "vote":
            mean = average(opinions).conditionals
            scores = sum(self.weights.values()) * taxonomy.end_log_probabilities(mean)
            ends = descend(taxonomy, [opinion.conditionals for opinion in opinions])
        else:
            scores = sum(
                weight * taxonomy.end_log_probabilities(members[name].conditionals)
                for name, weight in self.weights.items()
            )
            ends = np.argmax(scores, axis=1)
        ratios = [members[name].familiarity / full for name, full in self.familiar.items()]
        trust = np.minimum(1, np.max(ratios, axis=0)) ** 2
        return Verdict(taxonomy, special.softmax(scores, axis=1), ends, trust)
