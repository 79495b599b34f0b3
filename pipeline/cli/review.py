"""`inkaudit review`."""

import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas.errors import UsageError
from .common import console, progress_bar
from .folder_options import Directory, MovedStore, PdfPasswords, Start, State, require_review_extra
from .users import COMMAND_LINE, ask_password

if TYPE_CHECKING:
    from ..review.staff import Staff


def review(
    directory: Directory,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8400,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="What clerks on other machines type: your HTTPS proxy's address.")
    ] = None,
    start: Start = None,
    references: MovedStore = None,
    state: State = None,
    pdf_password: PdfPasswords = None,
) -> None:
    """Serve the queue in which clerks pay, return or escalate.

    The first start asks for an administrator's name and password. New runs join the queue by themselves.
    """
    require_review_extra()
    from ..review.office import Office
    from ..review.server import serving

    office = Office(directory, references=references, state=state, start=start, passwords=pdf_password or ())
    if not office.staff.users():
        _add_first_administrator(office.staff)
    with progress_bar("Indexing") as progress:
        office.index.sync(progress)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(office, host, port, public_url) as address:
        console.print(f"The review queue is at {address} (Ctrl+C stops it).")
        threading.Event().wait()


def _add_first_administrator(staff: "Staff") -> None:
    if not sys.stdin.isatty():
        raise UsageError("Nobody can sign in yet. First run: inkaudit users add DIR NAME --role administrator")
    console.print("Nobody can sign in yet, so name the first administrator.")
    staff.add(typer.prompt("User name"), ask_password(), "administrator", COMMAND_LINE)
