"""The flags of one command."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from absl import flags

from prodcls import recipes
from prodcls.config import Options, Resources, Settings, StudyDesign, trial_setting_names
from prodcls.errors import UserError

_Options = TypeVar("_Options", bound=Options)
_HELP_WIDTH = 100
_HELP_INDENT = 26
_COMMON_FLAGS = {
    "flagfile": "Read more flags from this file, one on each line.",
    "undefok": "Ignore the flags with these names, if the command lacks them.",
    "help": "List the command's own flags. So does --helpshort.",
    "helpfull": "List every flag.",
}


class Arguments:
    """Defines flags, parses them over a recipe, and hands them out as values and dataclasses."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._values = flags.FlagValues()
        self._required: list[str] = []
        self._names: list[str] = []
        self._for_study = False
        self.overrides: dict[str, Any] = {}  # The settings on the command line itself.
        self.word_limit = 0
        self.words: list[str] = []

    def add(self, name: str, default: Any, meaning: str, required: bool = False) -> None:
        """Defines a flag, of the type of its default."""
        recipes.define_flag(self._values, name, default, meaning)
        self._names.append(name)
        if required:
            self._required.append(name)

    def add_options(self, options: type[Options], only: Sequence[str] = ()) -> None:
        """Defines a flag for each field of a group of options, or for those in `only`."""
        self._names += recipes.define_options(self._values, options, only)

    def add_recipe(self, default: str, resources: Sequence[str], for_study: bool = False) -> None:
        """Defines --recipe and all that it may set. Of the `Resources`, help lists only these."""
        self._for_study = for_study
        names = ", ".join(recipes.recipe_names(for_study))
        self.add("recipe", default, f"Sets the flags below: {names}, or a flag file.")
        if for_study:
            self.add_options(StudyDesign)
        self.add_options(Settings, trial_setting_names() if for_study else ())
        recipes.define_options(self._values, Resources)
        self._names += resources

    def parse(self, words: Sequence[str]) -> None:
        """Reads the command line. Its flags override those of the recipe."""
        try:
            self.words = self._values([self._command, *words])[1:]
            if "recipe" in self._values and self["recipe"]:
                self.overrides = self.given_options(Settings)
                recipe = recipes.recipe_flags(self["recipe"], self._for_study)
                self._values([self._command, *recipe, *words])
        except flags.Error as error:
            raise self.error(str(error).rstrip(" .?")) from error
        if len(self.words) > self.word_limit:
            raise self.error(f"{self.words[-1]!r} is not a flag; write flags as --name=value")
        for name in self._required:
            if not self.given(name) or self[name] in ("", []):
                raise self.error(f"--{name} is required")

    def error(self, problem: str) -> UserError:
        """Returns the error for a mistake in the flags, which points to the command's help."""
        return UserError(f"{problem}. See `prodcls {self._command} --help`.")

    def __getitem__(self, name: str) -> Any:
        return self._values[name].value

    def given(self, name: str) -> bool:
        """Returns whether the command line or the recipe set this flag."""
        return bool(self._values[name].present)

    def path(self, name: str) -> Path:
        """Returns a flag's value as a path."""
        return Path(self[name]).expanduser()  # A shell leaves the ~ in --flag=~/file alone.

    def paths(self, name: str) -> list[Path]:
        """Returns a list flag's values as paths."""
        return [Path(item).expanduser() for item in self[name]]

    def given_options(self, options: type[Options]) -> dict[str, Any]:
        """Returns the fields of a group of options that were set, by name."""
        return recipes.given_options(self._values, options)

    def options(self, options: type[_Options]) -> _Options:
        """Returns a group of options, with defaults for the fields that were not set."""
        return options.from_dict(self.given_options(options))

    def help(self, full: bool = False) -> str:
        """Lists the flags, with the defaults that the command's default recipe sets.

        Args:
            full: Also list those that a recipe may set but the command ignores, and absl's own.
        """
        required = self._required
        self._required = []
        self.parse([])
        lines = []
        for name in dict.fromkeys([*self._names, *self._values]) if full else self._names:
            value = ",".join(self[name]) if isinstance(self[name], list) else self[name]
            note = " Required." if name in required else f" Default: {value}" if value != "" else ""
            lines += _help_lines(name, f"{self._values[name].help}{note}")
        for name, meaning in _COMMON_FLAGS.items() if full else ():
            lines += _help_lines(name, meaning)
        return "\n".join(lines)


def _help_lines(name: str, text: str) -> list[str]:
    start = f"  --{name} ".ljust(_HELP_INDENT)
    return textwrap.wrap(
        text, _HELP_WIDTH, initial_indent=start, subsequent_indent=" " * _HELP_INDENT
    )
