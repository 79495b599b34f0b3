"""Fill the templates. Whatever users wrote is escaped, and a name that is missing is an error."""

import datetime as dt
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...schemas.reviews import RETURN_REASONS
from ...schemas.verdicts import RETURN_CODES, decision_for
from ...transforms import storage
from . import words
from .pictures import data_uri

TEMPLATES = Path(__file__).parent / "templates"


def furnish(environment: Environment) -> Environment:
    """Give an environment what the shared macros use."""
    environment.trim_blocks = environment.lstrip_blocks = True
    for function in (words.money, words.number, words.score, words.share, words.moment, words.file_name, data_uri):
        environment.filters[function.__name__] = function
    terms = {name: getattr(words, name) for name in ("DECISIONS", "REASONS", "OUTCOMES", "UNKNOWN")}
    environment.globals.update(
        terms, RETURN_CODES=RETURN_CODES, RETURN_REASONS=RETURN_REASONS, decision_for=decision_for
    )
    return environment


def render(template: str, **values: Any) -> str:
    environment = furnish(Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined))
    stamp = {"made_at": dt.datetime.now(dt.UTC), "release": version("inkaudit")}
    return environment.get_template(template).render(values | stamp)


def save(html: str, page: str) -> None:
    """A page holds specimens, so it is for its owner only until they share it."""
    storage.write_bytes(storage.absolute(str(html)), page.encode(errors="replace"), private=True)
