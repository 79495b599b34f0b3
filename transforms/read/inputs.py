"""Turn the files, folders, globs and manifest of a call into the list of its sources."""

from collections.abc import Sequence
from pathlib import PurePath

from ...schemas.errors import UsageError
from ...schemas.manifest import ManifestEntry
from ...schemas.sources import Source
from .. import storage
from .user_csv import read_csv


def find_sources(inputs: Sequence[str], manifest: str | None = None, exclude: Sequence[str] = ()) -> list[Source]:
    """Every file once, the manifest's first; a file is there twice only if the manifest says two things of it.

    `exclude` names folders, such as the output, that may lie inside an input folder without being input.
    """
    entries = read_csv(manifest, ManifestEntry).values() if manifest else []
    sources = [Source(uri=entry.path, entry=entry) for entry in dict.fromkeys(entries)]
    taken = {uri for entry in entries for uri in (entry.path, *entry.pen)}
    if manifest:
        taken.add(storage.absolute(manifest))
    named = [storage.absolute(given) for given in inputs]
    found = dict.fromkeys(uri for given in inputs for uri in _files_of(given, exclude) if uri not in taken)
    singled_out = set(named)
    sources += [Source(uri=uri, swept=uri not in singled_out) for uri in found]
    if not sources:
        raise UsageError(f"{manifest} lists no documents." if manifest else "Give files, folders, globs or a manifest.")
    return sources


def _files_of(given: str, exclude: Sequence[str]) -> list[str]:
    if not given:
        raise UsageError("An input is an empty string.")
    try:
        files = [storage.absolute(file.uri) for file in storage.expand(given)]
    except (FileNotFoundError, PermissionError) as error:
        raise UsageError(f"Cannot list {error.filename}: {error.strerror}.") from error
    # Input that was asked for from inside an excluded folder is input all the same.
    asked = PurePath(storage.absolute(given))
    excluded = [folder for folder in map(storage.absolute, exclude) if not asked.is_relative_to(folder)]
    files = [uri for uri in files if not any(PurePath(uri).is_relative_to(folder) for folder in excluded)]
    if not files:
        raise UsageError(f"No input matches {given}.")
    return files
