"""The manual names only commands, flags and places that exist."""

import functools
import importlib
import re

import pytest

from prodcls.cli.arguments import Arguments
from prodcls.cli.main import COMMANDS
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def flags_of(command):
    arguments = Arguments(command)
    importlib.import_module(f"prodcls.cli.{command}").define(arguments)
    return {"help", *re.findall(r"^  --(\w+)", arguments.help(), re.MULTILINE)}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_each_command_has_the_flags_that_it_is_shown_with(page):
    text = page.read_text().replace("\\\n", "").replace("./run_cv.sh", "prodcls run_cv")
    shown = rf"(?:prodcls |`)({'|'.join(COMMANDS)}) ([^`\n]*)"
    for command, rest in re.findall(shown, text):
        assert set(re.findall(r"--(\w+)", rest)) <= flags_of(command), (command, rest)


@each_page
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_every_command_is_in_the_manual():
    text = (ROOT / "docs/commands.md").read_text()
    assert [c for c in COMMANDS if not re.search(rf"(`|prodcls ){c}\b", text)] == []
