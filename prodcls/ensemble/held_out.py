"""The labels that a merge is fitted to and scored by."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from prodcls.taxonomy import Taxonomy


def closest_classes(
    classes: np.ndarray, other_classes: Iterable[Sequence[int]], predicted: np.ndarray
) -> np.ndarray:
    """Returns each product's class. For one in several, that is the predicted if it can be."""
    pairs = zip(predicted, other_classes, strict=True)
    return np.where([guess in others for guess, others in pairs], predicted, classes)


@dataclasses.dataclass(frozen=True)
class HeldOutLabels:
    """What is known of some held-out products.

    Attributes:
        classes: [products], each one's own class.
        other_classes: For each product, the further classes that it is in.
        is_seen: [products], whether the members that scored it had learned its class.
        class_sizes: [classes], how many labelled products each has in all.
    """

    classes: np.ndarray
    other_classes: Sequence[Sequence[int]]
    is_seen: np.ndarray
    class_sizes: np.ndarray

    def closest_to(self, predicted: np.ndarray) -> np.ndarray:
        """Returns the `closest_classes` of these products."""
        return closest_classes(self.classes, self.other_classes, predicted)

    def is_right(self, predicted: np.ndarray) -> np.ndarray:
        """Returns whether each predicted class is one that the product is in."""
        return self.closest_to(predicted) == predicted

    def in_tree(self, taxonomy: Taxonomy, tree: Taxonomy) -> "HeldOutLabels":
        """Renumbers the classes of `taxonomy` as those of a tree that has them all."""
        numbers = tree.class_numbers(taxonomy.classes)
        others = [numbers[list(own)].tolist() for own in self.other_classes]
        sizes = np.bincount(numbers, self.class_sizes, len(tree.classes))
        return HeldOutLabels(numbers[self.classes], others, self.is_seen, sizes)
