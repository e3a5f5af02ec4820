"""The page for trying a text. It holds nothing of the model's or a user's: its script fills those in as text."""

from importlib.resources import files

from jinja2 import Template
from markupsafe import Markup

from textward.report.pages import inline_source
from textward.serving.limits import Limits


def trial_page(limits: Limits, keyed: bool) -> tuple[str, dict[str, str]]:
    """The page and its headers."""
    style, script = _asset("report", "page.css") + _asset("serving", "trial.css"), _asset("serving", "trial.js")
    policy = (
        f"default-src 'none'; style-src {inline_source(style)}; script-src {inline_source(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    template = Template(str(_asset("serving", "trial.html")), autoescape=True)
    html = template.render(style=style, script=script, limits=limits, keyed=keyed)
    return html, {"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"}


def _asset(package: str, name: str) -> Markup:
    return Markup((files(f"textward.{package}") / "templates" / name).read_text(encoding="utf-8"))
