"""`inkaudit export`."""

from typing import Annotated

import typer

from .common import console, counted, errors, progress_bar
from .folder_options import Directory, End, MovedStore, PdfPasswords, Start

app = typer.Typer(help="Export what clerks decided: confirmed returns, or labelled signatures.")


@app.command()
def returns(
    directory: Directory,
    output: Annotated[str, typer.Option(metavar="FILE.csv", help="The CSV to write.")],
    start: Start = None,
    end: End = None,
) -> None:
    """Write the confirmed returns, with their X9 return codes, as a CSV."""
    from ...transforms import storage
    from ..audit_folder import AuditFolder
    from ..review.returns import confirmed_returns, returns_csv

    rows = confirmed_returns(AuditFolder(directory), start, end)
    storage.write_bytes(storage.absolute(output), returns_csv(rows), private=True)
    console.print(f"Wrote {counted(len(rows), 'return')} to {output}.")


@app.command()
def labels(
    directory: Directory,
    output: Annotated[str, typer.Option(metavar="FOLDER", help="A new folder for labels.csv and the signatures.")],
    start: Start = None,
    end: End = None,
    references: MovedStore = None,
    pdf_password: PdfPasswords = None,
) -> None:
    """Write the reviewed signatures as labelled data for `calibrate`, `evaluate` and `train`.

    A paid signature is genuine, and one returned with code L is forged.
    """
    from ..audit_folder import AuditFolder
    from ..review.labels import export_labels

    with progress_bar("Exporting") as progress:
        export = export_labels(AuditFolder(directory, references), output, start, end, pdf_password or (), progress)
    for cause, count in export.left_out.items():
        errors.print(f"Left out {counted(count, 'document')}: {cause}")
    kinds = f"{export.labels['genuine']:,} genuine, {export.labels['forged']:,} forged"
    console.print(f"Wrote {export.csv}: {kinds} and {counted(export.specimens, 'specimen')}.")
