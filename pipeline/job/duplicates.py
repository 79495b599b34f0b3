"""Find checks that were presented before. This is done while planning, so that each row is written only once."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from ...schemas.documents import Piece, Unit, document_id
from ...schemas.policy import Policy
from ...transforms.checks import KEY_BYTES, presentment_keys
from ...transforms.identify import Reading
from ...transforms.sandbox import isolated

# 52 bytes a check, so that ten million can be sorted in memory.
PRESENTMENT = np.dtype([("key", f"S{KEY_BYTES}"), ("file_id", "S32"), ("position", "<u4")])
Presentments = NDArray[np.void]


def presentments_of(units: Sequence[Unit], policy: Policy, reading: Reading, pool: Executor) -> Presentments:
    """The checks that can be told from others, in the order of presentment."""

    def of_unit(unit: Unit) -> Presentments:
        pieces = [piece for piece in unit.pieces if piece.span or (piece.source.entry and piece.source.entry.serial)]
        if not pieces:
            return np.empty(0, PRESENTMENT)
        seconds = reading.seconds_for(max(piece.size for piece in pieces))
        keys = zip(pieces, isolated(presentment_keys, pieces, policy, seconds=seconds), strict=True)
        return np.array(
            [(key, piece.file_id, position) for piece, found in keys for key, position in found], PRESENTMENT
        )

    return np.concatenate([np.empty(0, PRESENTMENT), *pool.map(of_unit, units)])


def first_presentments(checks: Presentments) -> Presentments:
    """The first check with each key, sorted by key."""
    return checks[np.unique(checks["key"], return_index=True)[1]]


def find_duplicates(checks: Presentments, earlier: Iterable[Presentments]) -> dict[str, dict[int, str]]:
    """By file and position, the document that each duplicate repeats.

    `earlier` holds the first presentments of each earlier run, newest first. A check that is judged again meets
    itself there, and is no duplicate.
    """
    firsts = first_presentments(checks)
    for run in earlier if len(checks) else ():
        places = np.searchsorted(firsts["key"], run["key"]).clip(max=len(firsts) - 1)
        again = firsts["key"][places] == run["key"]
        firsts[places[again]] = run[again]
    originals = firsts[np.searchsorted(firsts["key"], checks["key"])]
    repeated = originals != checks
    duplicates: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for (_, file_id, position), (_, first_file, first_position) in zip(
        checks[repeated].tolist(), originals[repeated].tolist(), strict=True
    ):
        duplicates[file_id.decode()][position] = document_id(first_file.decode(), first_position)
    return duplicates


def mark_duplicates(unit: Unit, duplicates: dict[str, dict[int, str]]) -> Unit:
    def marked(piece: Piece) -> Piece:
        of_file = duplicates.get(piece.file_id)
        if not of_file:
            return piece
        own = {position: of_file[position] for position in piece.positions if position in of_file}
        return piece.model_copy(update={"duplicate_of": own})

    return unit.model_copy(update={"pieces": tuple(map(marked, unit.pieces))})


def to_bytes(checks: Presentments) -> bytes:
    file = io.BytesIO()
    np.save(file, checks, allow_pickle=False)
    return file.getvalue()


def from_bytes(data: bytes) -> Presentments:
    return np.load(io.BytesIO(data), allow_pickle=False)
