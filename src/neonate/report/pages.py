"""Rendering the HTML templates. Everything put into one is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from neonate.text import percent


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("neonate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    return environment.get_template(template).render(**values)
