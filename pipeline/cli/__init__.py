"""The command line. Each command lives in the module of its name, and imports what is heavy only when it runs."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from ...schemas.errors import InkauditError
from .common import errors

COMMANDS = (
    "demo",
    "enroll",
    "run",
    "compare",
    "report",
    "review",
    "query",
    "export",
    "references",
    "erase",
    "users",
    "evaluate",
    "calibrate",
    "train",
    "casework",
)
PASSES_OPTIONS_TO_BEAM = {"allow_extra_args": True, "ignore_unknown_options": True}


def show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"inkaudit {version('inkaudit')}")
        raise typer.Exit


def root(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Verify the signatures on scanned checks and contracts, in batch, with an audit trail.

    Start with `inkaudit demo`. For real work, `enroll` the specimens, `run` the documents, then `report` or `review`.
    """


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    # Plain help starts faster than Rich's, and plain tracebacks show no account numbers held in variables.
    app = typer.Typer(
        name="inkaudit",
        callback=root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in commands:
        module = import_module(f".{name}", __name__)
        if group := getattr(module, "app", None):
            app.add_typer(group, name=name, no_args_is_help=True)
        else:
            app.command(name, context_settings=PASSES_OPTIONS_TO_BEAM if name == "run" else None)(getattr(module, name))
    return app


def main() -> None:
    called = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        build_app(called or COMMANDS)(prog_name="inkaudit")
    except (InkauditError, OSError) as error:
        errors.print(f"Error: {error}")
        sys.exit(error.exit_status if isinstance(error, InkauditError) else 1)
