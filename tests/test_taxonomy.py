import json

import numpy as np
import pytest

from prodcls.taxonomy import Taxonomy
from tests.helpers import random_conditionals, random_taxonomy


def test_a_name_under_two_parents_is_two_nodes():
    taxonomy = Taxonomy([("Phones", "Accessories"), ("Bikes", "Accessories"), ("Bikes",)])
    assert list(map(len, taxonomy.nodes)) == [1, 1, 2, 2]
    assert taxonomy.edge_count == 5  # Four nodes, and stopping at Bikes.


def test_conditionals_by_hand():
    taxonomy = Taxonomy([("A",), ("A", "x"), ("B", "y")])
    conditionals = taxonomy.conditionals(np.array([[0.2, 0.6, 0.2]]))
    # A, B, A > x, B > y, and stopping at A.
    np.testing.assert_allclose(conditionals, [[0.8, 0.2, 0.75, 1, 0.25]])


@pytest.mark.parametrize("seed", range(25))
def test_probabilities_add_up_in_any_tree(seed):
    rng = np.random.default_rng(seed)
    taxonomy = random_taxonomy(rng)
    conditionals = random_conditionals(rng, taxonomy)
    for parent in set(taxonomy.edge_parents):
        family = conditionals[:, taxonomy.edge_parents == parent]
        np.testing.assert_allclose(family.sum(axis=1), 1, atol=1e-5)
    classes = np.exp(taxonomy.class_log_probabilities(conditionals))
    np.testing.assert_allclose(classes.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(taxonomy.conditionals(classes), conditionals, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_fingerprint_follows_the_paths_and_not_their_order(seed):
    taxonomy = random_taxonomy(np.random.default_rng(seed))
    stored = Taxonomy.from_json(json.loads(json.dumps(taxonomy.to_json())))
    assert stored.nodes == taxonomy.nodes
    assert Taxonomy(taxonomy.classes[::-1] * 2).fingerprint == stored.fingerprint
    assert Taxonomy([*taxonomy.classes, ("new",)]).fingerprint != stored.fingerprint
