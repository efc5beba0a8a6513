"""What the self-contained HTML pages share."""

import base64
from importlib.resources import files

import jinja2


def template(name: str) -> jinja2.Template:
    loader = jinja2.FunctionLoader(lambda each: files("edgeiris.views").joinpath(each).read_text("utf-8"))
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined).get_template(name)


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
