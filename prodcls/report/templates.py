"""Fills the HTML templates. Jinja escapes every text."""

import math
from importlib import resources
from typing import Any

import jinja2

from prodcls.taxonomy import format_path


def read_part(name: str) -> str:
    """Returns the text of one of this folder's templates, styles or scripts."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _percent(share: float | None) -> str:
    return "–" if share is None or math.isnan(share) else f"{100 * share:.1f}"


def _figure(value: float, form: str) -> str:
    return "–" if math.isnan(value) else format(value, form)


def render_page(kind: str, **values: Any) -> str:
    """Fills `prodcls/KIND/KIND.html`, which may include this folder's templates."""
    loaders = [jinja2.PackageLoader(package, ".") for package in (f"prodcls.{kind}", __package__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": _percent,
        "figure": _figure,
        "count": "{:,}".format,
        "path": format_path,
    }
    environment.tests["nan"] = math.isnan
    page = environment.get_template(f"{kind}.html")
    return page.render(values, kind=kind, style=read_part("report.css"))
