"""Recipes: flag files that ship with prodcls, and the flags that they may set."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl import flags

from prodcls.config import Options, Resources, Settings
from prodcls.errors import UserError

_PACKAGE = Path(__file__).parent
# A wheel carries flags/ inside the package; a checkout has it alongside.
_FOLDER = _PACKAGE / "flags" if (_PACKAGE / "flags").is_dir() else _PACKAGE.parent / "flags"
_DEFINERS: dict[type, Any] = {
    str: flags.DEFINE_string,
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    list: flags.DEFINE_list,
}


def recipe_names(for_study: bool = False) -> list[str]:
    """Returns the names of the shipped recipes, for `study` or for the other commands."""
    names = sorted(path.stem for path in _FOLDER.glob("*.flags"))
    return [name for name in names if name.startswith("study_") == for_study]


def recipe_flags(name: str, for_study: bool = False) -> list[str]:
    """Returns a recipe's flags, after those of the recipe that it builds on."""
    words: list[str] = []
    chain: list[Path] = []
    path = _find_recipe(name, for_study)
    while path not in chain:
        chain.append(path)
        own, base = _read_recipe(path)
        words = own + words
        # A recipe states its own name, so that it also serves as a --flagfile.
        if base and (base != path.stem or base in recipe_names(for_study)):
            path = _find_recipe(base, for_study, named_in=path)
    if path != chain[-1]:
        raise UserError(f"The recipes {chain[-1]} and {path} build on each other. Mend one.")
    return words


def _find_recipe(name: str, for_study: bool, named_in: Path | None = None) -> Path:
    if name in (names := recipe_names(for_study)):
        return (_FOLDER / f"{name}.flags").resolve()
    for folder in (named_in.parent if named_in else Path(), Path()):
        if (path := folder / Path(name).expanduser()).is_file():
            return path.resolve()
    place = f"{named_in}: " if named_in else ""
    raise UserError(
        f"{place}There is no recipe {name!r} for this. Choose from: {', '.join(names)}."
    )


def _read_recipe(path: Path) -> tuple[list[str], str]:
    """A flag file's flags but for --recipe, and the value of that."""
    values = flags.FlagValues()
    define_flag(values, "recipe", "", "The recipe that this one builds on.")
    try:
        others = values(["prodcls", f"--flagfile={path}"], known_only=True)
    except flags.Error as error:
        raise UserError(f"{path}: {error}") from error
    return others[1:], values.recipe


def define_flag(values: flags.FlagValues, name: str, default: Any, meaning: str) -> None:
    """Defines a flag of the default's type, leaving absl's global flags alone."""
    default = list(default) if isinstance(default, tuple) else default
    _DEFINERS[type(default)](name, default, meaning, flag_values=values, module_name=__name__)


def define_options(
    values: flags.FlagValues, options: type[Options], only: Sequence[str] = ()
) -> list[str]:
    """Defines a flag for each field of a group of options, and returns their names."""
    fields = [field for field in dataclasses.fields(options) if not only or field.name in only]
    for field in fields:
        define_flag(values, field.name, field.default, field.metadata["help"])
    return [field.name for field in fields]


def given_options(values: flags.FlagValues, options: type[Options]) -> dict[str, Any]:
    """Returns the values of those flags of a group of options that were set."""
    names = [field.name for field in dataclasses.fields(options) if field.name in values]
    return {name: values[name].value for name in names if values[name].present}


def parse_settings(words: Sequence[str], source: str) -> dict[str, Any]:
    """Returns the settings that these flags set. Messages name `source`."""
    values = flags.FlagValues()
    define_options(values, Settings)
    define_options(values, Resources)
    try:
        values(["prodcls", *words])
    except flags.Error as error:
        raise UserError(f"{source}: {error}") from error
    return given_options(values, Settings)


def recipe_settings(name: str) -> dict[str, Any]:
    """Returns the settings that a shipped recipe or a flag file sets."""
    return parse_settings(recipe_flags(name), f"The recipe {name}")
