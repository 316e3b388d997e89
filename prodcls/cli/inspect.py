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

_EXAMPLES = 5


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
    yield f"{summary['products']:,} products, {summary['labelled']:,} labelled"
    for role, found in summary["columns"].items():
        names = found if isinstance(found, str) else ", ".join(found)
        if names or role != "extra":
            yield f"  {role + ':':13}{names or ('(row numbers)' if role == 'id' else '(none)')}"
    if summary["labelled"]:
        yield f"Categories at each level: {', '.join(map(str, summary['categories_per_level']))}"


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
    for key, meaning in {
        "joined_rows": "further rows belong to these products (variants, images or repeats)",
        "in_several_categories": "products are in several categories; the deepest, then the "
        "first, is taken",
        "without_description": "products have no description",
        "without_text": "products have no text at all",
        "last_step_repeats_name": "paths end in a step that repeats the product's name; cut them "
        "with --max_depth",
        "copies": "products repeat another's text",
        "conflicting_copies": "texts have copies with conflicting labels, such as:",
    }.items():
        if summary[key]:
            yield f"{summary[key]:,} {meaning}"
    for conflict in summary["conflict_examples"][:_EXAMPLES]:
        yield f"  {conflict['name'][:90]}"
        yield from (f"    id {id}: {label}" for id, label in conflict["labels"].items())
    if rare := summary["rare_categories"]:
        yield f"{len(rare):,} rare categories have fewer than {RARE_BELOW} products, such as:"
        yield from (f"  {path} ({count})" for path, count in list(rare.items())[:_EXAMPLES])
