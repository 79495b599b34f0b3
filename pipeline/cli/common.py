"""What the commands share: consoles, a progress bar, tables and options."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console

# Without markup and emoji codes, a file or signer name is printed as it is.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="DIR", help="A model folder from `inkaudit train`. Default: the shipped models."),
]
PolicyOption = Annotated[
    str | None, typer.Option("--policy", metavar="P.toml", help="Thresholds, amount bands and mandates.")
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", min=1, metavar="N", help="Worker processes. Default: one for each core.")
]
ReferencesOption = Annotated[
    str, typer.Option("--references", metavar="STORE", help="The reference store: a folder or a gs:// URI.")
]
AccountOption = Annotated[str, typer.Option("--account", metavar="ACCOUNT", help="Leading zeros count.")]
RoutingOption = Annotated[
    str | None, typer.Option("--routing", metavar="NUMBER", help="Leave out other banks' accounts of that number.")
]


@contextmanager
def progress_bar(title: str) -> Generator[Callable[[int, int], None]]:
    """Yield `progress(done, total)`, which draws a bar on a terminal and nothing elsewhere."""
    from rich import progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(title: str | None, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), title=title, title_justify="left")
    table.box, table.show_edge = box.SIMPLE_HEAD, False
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    # A log file has no right margin, so nothing in it need be folded.
    wide = console if console.is_terminal else Console(markup=False, emoji=False, highlight=False, width=240)
    wide.print(table, soft_wrap=False)


def print_refusals(refusals: Iterable[tuple[int, str]]) -> None:
    for line, cause in refusals:
        errors.print(f"Refused line {line}: {cause}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
