"""The templates that ship with ifonly."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from ifonly.reports.audits import layout
from ifonly.reports.wording import counted, sentence_case


@cache
def template_text(name: str) -> str:
    return (files("ifonly.reports") / "templates" / name).read_text(encoding="utf-8")


def _script_hash(name: str) -> str:
    """Lets the page's content security policy admit our script and no other."""
    return b64encode(sha256(template_text(name).encode()).digest()).decode()


@cache
def environment() -> Environment:
    pages = Environment(
        loader=FunctionLoader(template_text),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(layout=layout, counted=counted, asset=template_text, hash=_script_hash)
    pages.filters.update(
        sentence_case=sentence_case,
        thousands="{:,}".format,
        width=lambda fraction: f"{100 * (fraction or 0):.1f}%",
    )
    return pages


@cache
def macros() -> Any:
    return environment().get_template("result.html").module
