"""The Jinja environment, and the frame that every page shares."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tensorgrade.outputs.pages import text

TEMPLATES = Path(__file__).with_name("templates")

environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.filters.update(number=text.number, count=text.count, prose=text.prose, gist=text.gist, moment=text.moment)
environment.globals.update(verdict=text.verdict)


@cache
def stylesheet(*names: str) -> Markup:
    """The named style sheets as one, without comments or indentation: a copy goes into every page."""
    css = "".join((TEMPLATES / f"{name}.css").read_text(encoding="utf-8") for name in names)
    return Markup(re.sub(r"/\*.*?\*/|\n\s*", "", css, flags=re.DOTALL))


@cache
def _allow(inline: str) -> Markup:
    """The source expression that lets this inline style or script take effect, and no other."""
    return Markup(f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'")


def page(template: str, styles: tuple[str, ...], *, script: str = "", **values: object) -> str:
    """A template that extends page.html, rendered under a policy that allows its own style and script only."""
    style = stylesheet("base", "page", *styles)
    frame = {"style": style, "script": Markup(script), "allow": _allow}
    return environment.get_template(template).render(frame | values)
