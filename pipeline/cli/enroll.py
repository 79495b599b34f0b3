"""`inkaudit enroll`."""

from typing import Annotated

import typer

from ...schemas.errors import InkauditError
from .common import ModelOption, ReferencesOption, WorkersOption, console, counted, print_refusals, progress_bar


def enroll(
    specimens: Annotated[str, typer.Argument(metavar="SPECIMENS.csv", help="One specimen a row.")],
    references: ReferencesOption,
    replace: Annotated[
        bool, typer.Option("--replace", help="End each listed signer's other specimens where the new ones begin.")
    ] = False,
    model: ModelOption = None,
    workers: WorkersOption = None,
) -> None:
    """Put specimen signatures on file.

    The CSV has the columns account, signer and path, and optionally routing, group, limit, facsimile, valid_from and
    valid_to. A path is relative to the CSV, and names a cropped signature, a signature card, a signed page or a pen
    file. A signer may have several rows. The store is made if need be, and takes all usable rows or, if interrupted,
    none. Refused rows are listed; the exit status is 0 if any row worked.

    \b
    Example:
      inkaudit enroll specimens.csv --references references
    """
    from ...models.bundle import load_models
    from .. import enrollment
    from ..store import ReferenceStore

    with progress_bar("Enrolling") as progress:
        result = enrollment.enroll(
            specimens, references, model=model, workers=workers, replace=replace, progress=progress
        )
    print_refusals(result.refused)
    if not result.enrolled and not result.unchanged:
        raise InkauditError("No row could be enrolled, and the store is unchanged.")
    counts = {"already on file": result.unchanged, "replaced": result.replaced, "refused": len(result.refused)}
    others = "".join(f", {count:,} {words}" for words, count in counts.items() if count)
    console.print(
        f"Enrolled {counted(result.enrolled, 'specimen')}{others}. {references} is at version {result.version}."
    )
    if stale := ReferenceStore(references).stale(load_models(model)):
        console.print(f"Other models enrolled {counted(stale, 'image')}; `inkaudit references reembed` speeds up runs.")
