"""Arguments of the commands that read a folder of audit tables."""

import datetime as dt
from typing import Annotated

import typer

from ...schemas.errors import UsageError


def _day(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write a date like 2027-01-31") from None


Directory = Annotated[str, typer.Argument(metavar="DIR", help="The folder of audit tables: a run's --output.")]
Start = Annotated[
    dt.date | None, typer.Option("--from", parser=_day, metavar="YYYY-MM-DD", help="The first business date.")
]
End = Annotated[dt.date | None, typer.Option("--to", parser=_day, metavar="YYYY-MM-DD", help="The last business date.")]
MovedStore = Annotated[
    str | None, typer.Option("--references", metavar="STORE", help="The reference store. Default: the runs' own.")
]
State = Annotated[
    str | None,
    typer.Option("--state", metavar="FOLDER", help="A local folder for users and the index. Default: DIR/_review."),
]
PdfPasswords = Annotated[
    list[str] | None,
    typer.Option(
        "--pdf-password", envvar="INKAUDIT_PDF_PASSWORD", metavar="TEXT", help="A password to try. May be repeated."
    ),
]


def require_review_extra() -> None:
    from importlib.util import find_spec

    if not all(map(find_spec, ("flask", "flask_wtf", "waitress"))):
        raise UsageError("The review queue needs the extra `review`: pip install '.[review]' in inkaudit's folder.")
