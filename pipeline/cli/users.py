"""`inkaudit users`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .common import console, print_table
from .folder_options import Directory, State, require_review_extra

if TYPE_CHECKING:
    from ..review.staff import Staff

app = typer.Typer(help="Manage who can sign in to the review queue.")

COMMAND_LINE = "(command line)"
Name = Annotated[str, typer.Argument(metavar="NAME", help="The user name.")]


@app.command()
def add(
    directory: Directory,
    name: Name,
    role: Annotated[Literal["reviewer", "administrator"], typer.Option(help="What the user may do.")] = "reviewer",
    state: State = None,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    _staff(directory, state).add(name, ask_password(), role, COMMAND_LINE)
    console.print(f"Added {name} as {role}.")


@app.command("list")
def list_users(directory: Directory, state: State = None) -> None:
    """List the users."""
    users = _staff(directory, state).users()
    print_table(
        None, ("name", "role", ""), ((each.name, each.role, "" if each.active else "disabled") for each in users)
    )


@app.command()
def password(directory: Directory, name: Name, state: State = None) -> None:
    """Set a user's password, which also lifts a lock."""
    _staff(directory, state).set_password(name, ask_password(), COMMAND_LINE)
    console.print(f"Set the password of {name}.")


@app.command()
def disable(directory: Directory, name: Name, state: State = None) -> None:
    """Sign a user out, and keep them from signing in."""
    _staff(directory, state).set_active(name, False, COMMAND_LINE)
    console.print(f"Disabled {name}.")


@app.command()
def enable(directory: Directory, name: Name, state: State = None) -> None:
    """Let a disabled user sign in again."""
    _staff(directory, state).set_active(name, True, COMMAND_LINE)
    console.print(f"Enabled {name}.")


def ask_password() -> str:
    """Never an option, which other users of the machine could read in the list of processes."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    from ..review.staff import SHORTEST_PASSWORD

    return typer.prompt(f"Password ({SHORTEST_PASSWORD} characters or more)", hide_input=True, confirmation_prompt=True)


def _staff(directory: str, state: str | None) -> "Staff":
    require_review_extra()
    from ..audit_folder import AuditFolder
    from ..review.database import state_folder
    from ..review.staff import Staff

    return Staff(state_folder(AuditFolder(directory), state))
