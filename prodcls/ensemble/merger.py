"""Merges the members' probabilities into one calibrated prediction."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from prodcls.arrays import NUMPY, Array, ArrayOps
from prodcls.ensemble.blending import Blend, fit_blend
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.probabilities import Probabilities
from prodcls.ensemble.trust import TrustModel
from prodcls.ensemble.voting import average, descend
from prodcls.taxonomy import Taxonomy

# A handful of parameters needs no more than this many products times classes.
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
        weights: For each member that the merge uses.
        familiar: For each of them, the familiarity at which a text is fully trusted.
        sharpness, floor, power: The rest of the `Blend`.
        trust_model: Scales the confidence by the members' evidence, if they give any.
    """

    method: str
    weights: dict[str, float]
    familiar: dict[str, float]
    sharpness: list[float]
    floor: float
    power: float
    trust_model: TrustModel | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Merger":
        """Rebuilds a merger from what `dataclasses.asdict` made of it."""
        fields = dict(stored)
        trust_model = fields.pop("trust_model")
        return cls(**fields, trust_model=trust_model and TrustModel(**trust_model))

    @classmethod
    def calibrate(
        cls,
        method: str,
        taxonomy: Taxonomy,
        held_out: Mapping[str, Probabilities],
        labels: HeldOutLabels,
    ) -> "Merger":
        """Fits the merge and, for a blend of members that give evidence, the trust in it."""
        first = next(iter(held_out.values()))
        classes = labels.closest_to(
            taxonomy.class_log_probabilities(first.conditionals).argmax(axis=1)
        )
        if method == "vote" or all(member.evidence is None for member in held_out.values()):
            return cls.fit(method, taxonomy, held_out, classes)
        # The blend answers for the known classes, and the trust for all that lies outside them.
        rows = np.flatnonzero(labels.is_seen) if labels.is_seen.any() else np.arange(len(classes))
        merger = cls.fit(method, taxonomy, {k: v[rows] for k, v in held_out.items()}, classes[rows])
        if not (signals := merger._signals(held_out)):
            return cls.fit(method, taxonomy, held_out, classes)
        prediction = merger.merge(taxonomy, held_out)
        trust_model = TrustModel.fit(
            signals,
            prediction.classes,
            prediction.confidence,
            labels.is_right(prediction.classes),
            labels.class_sizes,
        )
        return dataclasses.replace(merger, trust_model=trust_model)

    @classmethod
    def fit(
        cls,
        method: str,
        taxonomy: Taxonomy,
        held_out: Mapping[str, Probabilities],
        classes: np.ndarray,
        most_products: int | None = None,
    ) -> "Merger":
        """Fits to held-out labels. A member joins a blend only if it improves on the first."""
        names = list(held_out)
        count = min(most_products or len(classes), _MOST_FITTED_SCORES // len(taxonomy.classes))
        rows = np.random.default_rng(0).permutation(len(classes))[:count]
        scores = np.stack(_scores(method, taxonomy, (held_out[name][rows] for name in names)))
        kept, blend = fit_blend(scores, classes[rows])
        weights = dict.fromkeys(names, 1 / len(names))
        if method == "blend":
            weights = {names[m]: float(w) for m, w in zip(kept, blend.weights, strict=True)}
        medians = {name: float(np.median(held_out[name].familiarity)) for name in weights}
        familiar = {
            n: max(_LEAST_FAMILIAR, _FAMILIAR_SHARE_OF_MEDIAN * m) for n, m in medians.items()
        }
        return cls(method, weights, familiar, blend.sharpness.tolist(), blend.floor, blend.power)

    def merge(
        self, taxonomy: Taxonomy, members: Mapping[str, Probabilities], ops: ArrayOps = NUMPY
    ) -> Prediction:
        """Merges the scores of the members that `weights` names."""
        scored = [members[name] for name in self.weights]
        weights = list(self.weights.values()) if self.method == "blend" else [1.0]
        blend = Blend(np.array(weights), np.array(self.sharpness), self.floor, self.power)
        probabilities = blend.probabilities(_scores(self.method, taxonomy, scored, ops), ops)
        if self.method == "vote":
            classes = descend(taxonomy, [member.conditionals for member in scored], ops)
        else:
            classes = ops.argmax(probabilities)
        ratios = [members[name].familiarity / full for name, full in self.familiar.items()]
        trust = ops.minimum(functools.reduce(ops.maximum, ratios), 1.0) ** 2
        if self.trust_model:
            trust *= self.trust_model(self._signals(members), classes, ops)
        return Prediction(taxonomy, probabilities, classes, trust)

    def _signals(self, members: Mapping[str, Probabilities]) -> list[Array]:
        given = [members[name].evidence for name in self.weights]
        return [x[:, column] for x in given if x is not None for column in range(x.shape[1])]


def _scores(
    method: str, taxonomy: Taxonomy, members: Iterable[Probabilities], ops: ArrayOps = NUMPY
) -> list[Array]:
    """Returns what is blended, each [products, classes], as logarithms."""
    blended = [average(members)] if method == "vote" else members
    return [taxonomy.class_log_probabilities(member.conditionals, ops) for member in blended]
