"""The pages' templates and filters. The image that publishes an index has only Jinja."""

import base64

import jinja2
from markupsafe import Markup

from genesift.report import wording


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("genesift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "n": "{:,}".format,
        "g": "{:g}".format,
        "percent": lambda share: f"{100 * share:g}%",
        "p": _p_value,
        "probability": wording.probability,
        "listed": _listed,
        "address": _as_address,
    }
    environment.globals["count"] = wording.count
    return environment


def _listed(items: list[str], tag: str = "") -> Markup:
    """A, B and C, each in the `tag` if there is one."""
    pattern = Markup("<{0}>{1}</{0}>" if tag else "{1}")
    *others, last = (pattern.format(tag, item) for item in items)
    return Markup(" and ").join([Markup(", ").join(others), last]) if others else last


def _p_value(value: float) -> Markup:
    digits, _, exponent = wording.p_value(value).partition("e-")
    return Markup("{}×10<sup>−{}</sup>" if exponent else "{}").format(digits, exponent.lstrip("0"))


def _as_address(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
