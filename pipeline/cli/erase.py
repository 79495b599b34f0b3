"""`inkaudit erase`."""

from typing import Annotated

import typer

from .common import AccountOption, RoutingOption, console, counted


def erase(
    account: AccountOption,
    references: Annotated[
        str | None, typer.Option(metavar="STORE", help="The store to erase specimens and templates from.")
    ] = None,
    output: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="A run's output to erase thumbnails from. Repeatable.")
    ] = None,
    routing: RoutingOption = None,
) -> None:
    """Erase an account's specimens, templates and thumbnails.

    Its decisions are kept. This cannot be undone. It reaches every version of the store, and evidence that a run kept
    in another folder. It does not reach input files, reports, exports or backups. If interrupted, run it again.

    \b
    Example:
      inkaudit erase --account 000123 --references references --output audit
    """
    from .. import erasure

    result = erasure.erase(account, references, output or (), routing=routing)
    if references:
        console.print(f"Erased {counted(result.specimens, 'specimen')} with their templates.")
    else:
        console.print("No specimens were erased: name their store with --references.")
    if result.images_shared:
        console.print(f"Kept {counted(result.images_shared, 'image')} that the same signer uses on another account.")
    if output:
        console.print(f"Erased {counted(result.thumbnails, 'thumbnail')}. The decisions are kept.")
    else:
        console.print("No thumbnails were erased: name each run's folder with --output.")
