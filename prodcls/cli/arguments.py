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


class Arguments:
    """Defines flags, parses them over a recipe, and hands them out as values and dataclasses."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._values = flags.FlagValues()
        self._required: list[str] = []
        self._names: list[str] = []
        self._for_study = False
        self.word_limit = 0
        self.words: list[str] = []

    def add(self, name: str, default: Any, meaning: str, required: bool = False) -> None:
        recipes.define_flag(self._values, name, default, meaning)
        self._names.append(name)
        if required:
            self._required.append(name)

    def add_options(self, options: type[Options], only: Sequence[str] = ()) -> None:
        self._names += recipes.define_options(self._values, options, only)

    def add_recipe(self, default: str, resources: Sequence[str], for_study: bool = False) -> None:
        """A recipe may set any of the `Resources`, but help lists only the command's own."""
        self._for_study = for_study
        names = ", ".join(recipes.recipe_names(for_study))
        self.add("recipe", default, f"Sets the flags below: {names}, or a flag file.")
        if for_study:
            self.add_options(StudyDesign)
        self.add_options(Settings, trial_setting_names() if for_study else ())
        recipes.define_options(self._values, Resources)
        self._names += resources

    def parse(self, words: Sequence[str]) -> None:
        try:
            self.words = self._values([self._command, *words])[1:]
            if "recipe" in self._values and self["recipe"]:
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
        return UserError(f"{problem}. See `prodcls {self._command} --help`.")

    def __getitem__(self, name: str) -> Any:
        return self._values[name].value

    def given(self, name: str) -> bool:
        return bool(self._values[name].present)

    def path(self, name: str) -> Path:
        return Path(self[name]).expanduser()  # A shell leaves the ~ in --flag=~/file alone.

    def paths(self, name: str) -> list[Path]:
        return [Path(item).expanduser() for item in self[name]]

    def given_options(self, options: type[Options]) -> dict[str, Any]:
        return recipes.given_options(self._values, options)

    def options(self, options: type[_Options]) -> _Options:
        return options.from_dict(self.given_options(options))

    def help(self) -> str:
        """Shows the defaults as the command's default recipe sets them."""
        self._required, required = [], self._required
        self.parse([])
        lines = []
        for name in self._names:
            value = ",".join(self[name]) if isinstance(self[name], list) else self[name]
            note = " Required." if name in required else f" Default: {value}" if value != "" else ""
            start = f"  --{name}".ljust(26)
            text = f"{self._values[name].help}{note}"
            lines += textwrap.wrap(
                text, _HELP_WIDTH, initial_indent=start, subsequent_indent=" " * 26
            )
        return "\n".join(lines)
