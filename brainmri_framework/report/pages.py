"""Fills the HTML templates."""

from __future__ import annotations

import functools
from pathlib import Path

import jinja2

from brainmri_framework.report.text import shown


def write_page(template: str, path: Path, **context: object) -> None:
    """Render a template that extends `base.html`, which needs `title` and `kind`."""
    path.write_text(_environment().get_template(template).render(context), encoding="utf-8")


@functools.cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: shown(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
