"""HTML from templates, with everything escaped unless a template says otherwise."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

NOTICE = "casewise supports a clinician's decision and is not a certified medical device."

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals["notice"] = NOTICE


def render(template: str, **values: Any) -> str:
    """Fill a template, named by its path within the package."""
    return _ENVIRONMENT.get_template(template).render(values)
