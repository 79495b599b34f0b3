"""`inkaudit references`."""

import datetime as dt
import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas.errors import UsageError
from .common import (
    AccountOption,
    ModelOption,
    ReferencesOption,
    RoutingOption,
    WorkersOption,
    console,
    counted,
    print_table,
    progress_bar,
)

if TYPE_CHECKING:
    from ...schemas.specimens import Specimen

app = typer.Typer(help="List, show, revoke and re-embed the specimens on file.")

ROWS_SHOWN = 200
ROWS_PER_WRITE = 10_000
COLUMNS = (
    *("reference_id", "account", "signer", "status", "routing", "group", "limit", "facsimile"),
    *("valid_from", "valid_to", "revoked_from"),
)
SignerOption = Annotated[str | None, typer.Option("--signer", metavar="NAME", help="Only this signer's specimens.")]
IdOption = Annotated[str | None, typer.Option("--id", metavar="REFERENCE_ID", help="Only this specimen.")]
VersionOption = Annotated[
    int | None, typer.Option("--version", min=1, metavar="N", help="As the store was at this version.")
]


@app.command("list")
def list_specimens(
    references: ReferencesOption,
    account: Annotated[str | None, typer.Option("--account", metavar="ACCOUNT", help="Only this account.")] = None,
    signer: SignerOption = None,
    version: VersionOption = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
) -> None:
    """List specimens with their terms and their status today."""
    from ..store import ReferenceStore

    store = ReferenceStore(references, version)
    rows = map(_cells, store.listing(account, signer))
    if csv:
        _print_csv(rows)
        return
    shown = list(islice(rows, ROWS_SHOWN))
    used = [index for index in range(len(COLUMNS)) if any(row[index] is not None for row in shown)]
    if shown:
        print_table(None, [COLUMNS[index] for index in used], ([row[index] for index in used] for row in shown))
    more = "; there are more, so use --account or --csv" if next(rows, None) else ""
    console.print(f"{counted(len(shown), 'specimen')} shown from version {store.version}{more}.")


@app.command()
def show(
    reference_id: Annotated[str, typer.Argument(metavar="REFERENCE_ID", help="From `list` or the signatures table.")],
    references: ReferencesOption,
    png: Annotated[str | None, typer.Option(metavar="FILE", help="Also save the ink as a picture.")] = None,
    version: VersionOption = None,
) -> None:
    """Show one specimen: its terms and its ink."""
    from ...transforms import storage
    from ..report.exhibit import ink_png
    from ..store import ReferenceStore
    from .sketch import sketch

    store = ReferenceStore(references, version)
    specimen, ink = store.specimen(reference_id), store.ink(reference_id)
    if specimen is None or ink is None:
        raise UsageError(f"The store has no specimen {reference_id}. It may have been erased.")
    cells = {**dict(zip(COLUMNS, _cells(specimen), strict=True)), "source": "pen file" if ink.trace else "scan"}
    for name, cell in cells.items():
        if cell is not None:
            console.print(f"{name:<14}{cell}")
    if console.is_terminal and console.encoding.startswith("utf"):
        console.print(sketch(ink, min(console.width, 80)))
    if png:
        storage.write_bytes(png, ink_png(ink), private=True)
        console.print(f"Wrote {png}.")


@app.command()
def revoke(
    references: ReferencesOption,
    account: AccountOption,
    signer: SignerOption = None,
    reference_id: IdOption = None,
    routing: RoutingOption = None,
    start: Annotated[
        dt.datetime | None,
        typer.Option("--from", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Spare documents dated earlier."),
    ] = None,
) -> None:
    """Stop using an account's specimens, a signer's, or one.

    Without --from they count for no document of any date. They stay in the store, for the record.
    """
    from .. import upkeep

    count = upkeep.revoke(references, account, signer, reference_id, start and start.date(), routing)
    console.print(
        f"Revoked {counted(count, 'specimen')} for documents {f'from {start:%F}' if start else 'of any date'}."
    )


@app.command()
def reinstate(
    references: ReferencesOption,
    account: AccountOption,
    signer: SignerOption = None,
    reference_id: IdOption = None,
    routing: RoutingOption = None,
) -> None:
    """Undo a revocation or a replacement."""
    from .. import upkeep

    count = upkeep.reinstate(references, account, signer, reference_id, routing)
    console.print(f"Reinstated {counted(count, 'specimen')}.")


@app.command()
def reembed(references: ReferencesOption, model: ModelOption = None, workers: WorkersOption = None) -> None:
    """Store templates for new models, so that runs need not make them."""
    from .. import upkeep

    with progress_bar("Embedding") as progress:
        count = upkeep.reembed(references, model=model, workers=workers, progress=progress)
    console.print(f"Embedded {counted(count, 'image')}; the store is up to date for these models.")


@app.command()
def history(references: ReferencesOption) -> None:
    """List the store's versions."""
    from ..store import ReferenceStore
    from ..store.history import read_version

    store = ReferenceStore(references)
    versions = (read_version(store.uri, number) for number in range(1, store.version + 1))
    rows = ((each.number, f"{each.committed_at:%F %T}", each.action, each.sha256[:16]) for each in versions)
    print_table(None, ("version", "committed (UTC)", "action", "digest"), rows)


def _cells(specimen: "Specimen") -> list[object]:
    from ...schemas.specimens import ALWAYS

    special = {
        "status": specimen.status(dt.date.today()),
        "facsimile": "yes" if specimen.facsimile else None,
        "revoked_from": "any date" if specimen.revoked_from == ALWAYS else specimen.revoked_from,
    }
    return [special[name] if name in special else getattr(specimen, name) for name in COLUMNS]


def _print_csv(rows: Iterator[list[object]]) -> None:
    from ...transforms.read.user_csv import csv_bytes

    sys.stdout.buffer.write(csv_bytes(COLUMNS, ()))
    while chunk := list(islice(rows, ROWS_PER_WRITE)):
        sys.stdout.buffer.write(csv_bytes(COLUMNS, chunk).partition(b"\n")[2])
