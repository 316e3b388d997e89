"""Fits the default recipe to a catalogue: to its size, its language and how many labels it has."""

import logging
import operator
from typing import Any

from prodcls.config import Settings
from prodcls.data.catalogue import Catalogue
from prodcls.data.language import is_english
from prodcls.members.kinds import KINDS, kind_of, tree_member
from prodcls.recipes import recipe_settings
from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.taxonomy import format_path
from prodcls.workflows.splitting import can_hold_out

_log = logging.getLogger(__name__)
_ADAPTED_RECIPES = ("default", "small", "embedding")
# Under this many labelled products, a frozen encoder does as well as a fine-tuned one.
_SMALL_CATALOGUE = 3000
# The settings that `small` obeys. To give any other is to ask for fine-tuning.
_SMALL_SETTINGS = frozenset(
    (
        *("folds", "max_fold_size", "min_held_out", "group_variants", "merge", "seed"),
        *("rounds", "pseudo_min_confidence", "all_pseudo_labels", "max_length"),
    )
)
# A large encoder takes several times as long for each product, at training and ever after.
_MOST_PRODUCTS_FOR_A_LARGE_ENCODER = 5000
_ENCODERS = {
    ("English", "large"): "sentence-transformers/all-mpnet-base-v2",
    ("English", "small"): "sentence-transformers/all-MiniLM-L6-v2",
    ("multilingual", "large"): "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    ("multilingual", "small"): "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def choose_settings(
    recipe: str, overrides: dict[str, Any], catalogue: Catalogue, folder: RunDir | None = None
) -> Settings:
    """Returns the settings of the recipe that suits the catalogue, under the user's own.

    Args:
        folder: A model to resume. One that was started with the recipe as it stands keeps to it.
    """
    named = Settings.from_dict(recipe_settings(recipe) | overrides)
    if recipe not in _ADAPTED_RECIPES or (folder and _was_started_with(folder, named)):
        return named
    suited = _suited_recipe(overrides, catalogue) if recipe == "default" else recipe
    if suited != recipe:
        _log.info("For so few labels, the recipe is `%s`.", suited)
    values = recipe_settings(suited)
    if catalogue.tree and not tree_member(values["members"]):
        values["members"] = [*values["members"], tree_member(KINDS)]
    kinds = list(map(kind_of, Settings.from_dict(values | overrides).members))
    is_fine_tuned = any(kind.fine_tunes for kind in kinds)
    if "encoder" not in overrides and any(kind.uses_encoder for kind in kinds):
        values["encoder"] = _suited_encoder(catalogue, is_fine_tuned)
    if is_fine_tuned and (catalogue.products["description"] == "").all():
        values["input_mode"] = "name"  # A pair would repeat the name, at twice the cost.
    return Settings.from_dict(values | overrides)


def _was_started_with(folder: RunDir, settings: Settings) -> bool:
    if not (folder.manifest.exists() and folder.labelled.exists()):
        return False
    started = Run(folder).settings
    chosen = operator.attrgetter("members", "encoder", "input_mode")
    return chosen(started) == chosen(settings)


def _suited_recipe(overrides: dict[str, Any], catalogue: Catalogue) -> str:
    labelled = catalogue.labelled
    if catalogue.tree and not can_hold_out(labelled) and "members" not in overrides:
        return "embedding"
    is_small = len(labelled) < _SMALL_CATALOGUE and _SMALL_SETTINGS.issuperset(overrides)
    return "small" if is_small else "default"


def _suited_encoder(catalogue: Catalogue, is_fine_tuned: bool) -> str:
    products = catalogue.products
    texts = list(products["name"] + " " + products["description"])
    paths = list(map(format_path, catalogue.tree))
    in_english = is_english(texts) and (not paths or is_english(paths))
    is_large = not is_fine_tuned and len(products) <= _MOST_PRODUCTS_FOR_A_LARGE_ENCODER
    language = "English" if in_english else "multilingual"
    size = "large" if is_large else "small"
    _log.info("For this catalogue's language and size, the encoder is %s and %s.", size, language)
    return _ENCODERS[language, size]
