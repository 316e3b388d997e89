import pandas as pd
import pytest

from prodcls.data.catalogue import Catalogue
from prodcls.data.categories import Notation
from prodcls.data.columns import Columns
from prodcls.workflows import recipe_choice

TREE = [("Home and garden",), ("Home and garden", "Tools for the kitchen")]
FRENCH = "Une tasse en porcelaine blanche pour le café du matin, avec sa soucoupe"


def choose(products, tree=(), **overrides):
    catalogue = Catalogue(products, Columns(), Notation(), {}, tree)
    return recipe_choice.choose_settings("default", overrides, catalogue)


def test_the_members_follow_the_number_of_labels_and_the_flags(products):
    def members(count, tree=(), **overrides):
        rows = pd.concat([products] * 12).sample(frac=1, random_state=0)[:count]
        return choose(rows, tree, **overrides).members

    assert members(2999) == members(50, seed=1) == members(99, TREE) == ("lexical", "embedding")
    assert members(3000) == members(50, epochs=2) == ("lexical", "mean")
    assert members(3000, TREE) == ("lexical", "mean", "embedding")
    assert members(49, TREE) == ("embedding",)


@pytest.mark.parametrize(
    ("description", "most", "encoder"),
    [
        (None, 5000, "all-mpnet-base-v2"),
        (None, 100, "all-MiniLM-L6-v2"),
        (FRENCH, 5000, "paraphrase-multilingual-mpnet-base-v2"),
        (FRENCH, 100, "paraphrase-multilingual-MiniLM-L12-v2"),
    ],
)
def test_the_encoder_follows_language_and_size(products, monkeypatch, description, most, encoder):
    monkeypatch.setattr(recipe_choice, "_MOST_PRODUCTS_FOR_A_LARGE_ENCODER", most)
    shop = products.assign(name="Tasse", description=description) if description else products
    assert choose(shop).encoder == f"sentence-transformers/{encoder}"
    assert choose(shop, encoder="mine").encoder == "mine"


def test_a_tree_in_another_language_needs_a_multilingual_encoder(products):
    assert "multilingual" in choose(products, [tuple(FRENCH.split(", "))]).encoder


def test_names_alone_are_fine_tuned_on_once_and_not_as_a_pair(products):
    names = products.assign(description="")
    assert choose(names, epochs=2).input_mode == "name"
    assert choose(products, epochs=2).input_mode == choose(names).input_mode == "pair"
    assert choose(names, input_mode="pair").input_mode == "pair"
