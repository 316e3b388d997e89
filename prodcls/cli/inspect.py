"""Shows what is read from a catalogue, and what in it would hurt training."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions
from prodcls.data.reader import ProductReader
from prodcls.data.summary import RARE_BELOW, summarise
from prodcls.plurals import counted

_EXAMPLES = 5
# For each count in the summary: its singular, its plural, and the rest of the line.
_FINDINGS = {
    "joined_rows": (
        "further row belongs",
        "further rows belong",
        "to these products (variants, images or repeats)",
    ),
    "in_several_categories": (
        "product is",
        "products are",
        "in several categories; the main one is learned, and any counts as right",
    ),
    "without_description": ("product has", "products have", "no description"),
    "without_text": ("product has", "products have", "no text at all"),
    "last_step_repeats_name": (
        "path ends",
        "paths end",
        "in a step that repeats the product's name; cut such steps with --max_depth",
    ),
    "copies": ("product repeats", "products repeat", "another's text"),
    "conflicting_copies": ("text has", "texts have", "copies with conflicting labels, such as:"),
}


def define(arguments: Arguments) -> None:
    arguments.add("input", "", "The catalogue.", required=True)
    arguments.add("json", False, "Print JSON, with the whole tree.")
    arguments.add("tree_lines", 80, "About how many lines of the tree to print.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    reader = ProductReader.open(arguments.path("input"), arguments.options(ReadOptions))
    summary = summarise(reader)
    if arguments["json"]:
        print(json.dumps(summary, indent=1))
        return
    kind = [summary["format"], reader.table.details.get("encoding"), summary["layout"]]
    print(f"{reader.source} ({', '.join(filter(None, kind))})")
    lines = [*_overview(summary), *_tree(summary, arguments["tree_lines"]), *_findings(summary)]
    if not summary["columns"]["category"]:
        lines += ["", str(reader.finder.error("no categories were found", "category_columns"))]
    print(printable("\n".join(lines)))


def _overview(summary: dict[str, Any]) -> Iterator[str]:
    yield f"{counted(summary['products'], 'product')}, {summary['labelled']:,} labelled"
    for role, found in summary["columns"].items():
        names = found if isinstance(found, str) else ", ".join(found)
        if names or role != "extra":
            yield f"  {role + ':':13}{names or ('(row numbers)' if role == 'id' else '(none)')}"
    if summary["labelled"]:
        yield f"Categories at each level: {', '.join(map(str, summary['categories_per_level']))}"
    if other := summary["other_category_column"]:
        yield f"{other!r} holds categories too; to learn those, pass --category_columns={other!r}"


def _tree(summary: dict[str, Any], most_lines: int) -> Iterator[str]:
    """As many whole levels as fit."""
    sizes = Counter(len(node["path"]) for node in summary["tree"])
    totals = itertools.accumulate(sizes[depth] for depth in sorted(sizes))
    depth = max(1, sum(total <= most_lines for total in totals))
    shown = [node for node in summary["tree"] if len(node["path"]) <= depth][:most_lines]
    if shown:
        yield ""
    for node in shown:
        yield f"{node['products']:9,}  {'  ' * (len(node['path']) - 1)}{node['path'][-1]}"
    if hidden := len(summary["tree"]) - len(shown):
        yield f"           ... and {hidden:,} more; raise --tree_lines to see them"


def _findings(summary: dict[str, Any]) -> Iterator[str]:
    yield ""
    for key, (one, several, meaning) in _FINDINGS.items():
        if summary[key]:
            yield f"{counted(summary[key], one, several)} {meaning}"
    for conflict in summary["conflict_examples"][:_EXAMPLES]:
        yield f"  {conflict['name'][:90]}"
        yield from (f"    id {id}: {label}" for id, label in conflict["labels"].items())
    if rare := summary["rare_categories"]:
        categories = counted(len(rare), "rare category has", "rare categories have")
        yield f"{categories} fewer than {RARE_BELOW} products, such as:"
        yield from (f"  {path} ({count})" for path, count in list(rare.items())[:_EXAMPLES])
