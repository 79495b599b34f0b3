"""Enroll specimens: describe each file once, on every core, then commit all rows as one version of the store."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from os import PathLike, fspath
from pathlib import PurePath
from typing import NamedTuple

from ..models.bundle import load_models
from ..models.ink_codec import decode_ink
from ..schemas.errors import InkauditError, UnreadableError, UsageError
from ..schemas.manifest import SpecimenEntry
from ..schemas.records import Ink
from ..transforms import storage
from ..transforms.read.user_csv import read_csv
from ..transforms.verify import same_image
from .admission import MOST_COMPARED, Alike, Applicant, Enrollment, Refusal, admit, specimen_of
from .describing import FILES_PER_TASK, Packed, pack, read_file, sole_ink
from .store import ReferenceStore
from .store.catalogue import INK, Draft
from .store.history import commit, newest_number
from .store.packs import Extent, PackWriter, digest_of, pack_uri, read_extents
from .workers import Progress, batches, map_on_cores, no_progress

SHORTEST_MASKED = 4


class Image(NamedTuple):
    """A specimen file by its digest, and where its ink and template went. None if the store had it already."""

    file_id: str
    extents: tuple[Extent, Extent] | None


def enroll(
    specimens: str | PathLike[str],
    references: str | PathLike[str],
    *,
    model: str | None = None,
    workers: int | None = None,
    replace: bool = False,
    progress: Progress = no_progress,
) -> Enrollment:
    """Enroll the rows of a CSV, making the store if need be. Rows that cannot be used are returned in `refused`.

        result = enroll("specimens.csv", "references")

    With `replace`, a signer's earlier specimens end where the new ones begin; without it, they all count.
    """
    entries, refused = {}, []
    for row in read_csv(fspath(specimens), SpecimenEntry).rows:
        if row.value:
            entries[row.line] = row.value
        else:
            refused.append(Refusal(row.line, f"{row.problem}."))
    if not entries and not refused:
        raise UsageError(f"{specimens} has no rows below its header.")
    outcome = _enroll_lines(entries, fspath(references), model, workers, replace, progress)
    outcome.refused = sorted(outcome.refused + refused)
    return outcome


def enroll_rows(
    rows: Iterable[SpecimenEntry],
    references: str | PathLike[str],
    *,
    model: str | None = None,
    workers: int | None = None,
    replace: bool = False,
    progress: Progress = no_progress,
) -> Enrollment:
    """Like `enroll`, for rows in memory. They are numbered from 1."""
    return _enroll_lines(dict(enumerate(rows, 1)), fspath(references), model, workers, replace, progress)


def _enroll_lines(
    entries: Mapping[int, SpecimenEntry],
    references: str,
    model: str | None,
    workers: int | None,
    replace: bool,
    progress: Progress,
) -> Enrollment:
    if not references or ("://" in references and not storage.is_remote(references)):
        raise UsageError(f"A store is a local folder or a gs:// URI, and {references!r} is neither.")
    store, model_digest = storage.absolute(references), load_models(model).digest
    packs = PackWriter(store)
    paths = list(dict.fromkeys(entry.path for entry in entries.values()))
    images, faults = _store_files(paths, packs, model, workers, progress)

    def edit(draft: Draft) -> tuple[Enrollment, set[str]]:
        if draft.discarded().intersection(packs.written):
            raise _erased_meanwhile()
        image_ids = {path: _catalogued(draft, image, model_digest) for path, image in images.items()}
        readable = ((line, entry) for line, entry in entries.items() if entry.path in image_ids)
        applicants = [Applicant(line, specimen_of(entry, image_ids[entry.path])) for line, entry in readable]
        outcome = admit(draft, applicants, replace, _copy_finder(store, draft))
        draft.drop_unused_images()
        return outcome, set(packs.written).difference(draft.live_bytes())

    (outcome, unused), version = commit(store, "enroll", edit)
    for name in unused:
        storage.delete(pack_uri(store, name))
    outcome.version = version
    unreadable = [Refusal(line, faults[entry.path]) for line, entry in entries.items() if entry.path in faults]
    outcome.refused = [_named(refusal, entries[refusal.line]) for refusal in sorted(outcome.refused + unreadable)]
    return outcome


def _named(refusal: Refusal, entry: SpecimenEntry) -> Refusal:
    """Add the signer and the file. This goes to a log, and files are often named after the account: mask that."""
    words = f"{entry.signer}, {PurePath(entry.path).name}: {refusal.cause}"
    if len(entry.account) >= SHORTEST_MASKED:
        words = re.sub(r"[\s_-]?".join(map(re.escape, entry.account)), "<account>", words)
    return Refusal(refusal.line, words)


def _store_files(
    paths: Sequence[str], packs: PackWriter, model: str | None, workers: int | None, progress: Progress
) -> tuple[dict[str, Image], dict[str, str]]:
    """Write each new file's ink and template to packs. Return the images, and the faults of the rest, by path."""
    known = ReferenceStore(packs.store) if newest_number(packs.store) else None
    task = partial(_describe_files, known=known, model=model)
    images: dict[str, Image] = {}
    faults: dict[str, str] = {}
    for described, failed in map_on_cores(task, batches(paths, FILES_PER_TASK), workers):
        for path, (file_id, packed) in described.items():
            images[path] = Image(file_id, packed and (packs.add(packed.ink), packs.add(packed.template)))
        faults |= failed
        progress(len(images) + len(faults), len(paths))
    packs.flush()
    return images, faults


def _describe_files(
    paths: Sequence[str], known: ReferenceStore | None, model: str | None
) -> tuple[dict[str, tuple[str, Packed | None]], dict[str, str]]:
    models, file_ids, inks, faults = load_models(model), {}, {}, {}
    for path in paths:
        try:
            data = read_file(path)
            file_id = digest_of(data)
            if not (known and known.catalogue.extent(file_id, INK)):
                inks[path] = sole_ink(data, models)
            file_ids[path] = file_id
        except UnreadableError as error:
            faults[path] = str(error)
    packed = dict(zip(inks, pack(list(inks.values()), models, reference=True), strict=True))
    return {path: (file_id, packed.get(path)) for path, file_id in file_ids.items()}, faults


def _catalogued(draft: Draft, image: Image, model_digest: str) -> str:
    """The image's name in the store. The same ink saved in another file is the same image."""
    if draft.extent(image.file_id, INK):
        return image.file_id
    if image.extents is None:
        raise _erased_meanwhile()
    ink, template = image.extents
    if twin := draft.image_with_ink(ink.digest):
        return twin
    draft.place(image.file_id, INK, ink)
    draft.place(image.file_id, model_digest, template)
    return image.file_id


def _copy_finder(store: str, draft: Draft) -> Alike:
    @lru_cache(maxsize=MOST_COMPARED)
    def ink(image_id: str) -> Ink:
        extent = draft.extent(image_id, INK)
        assert extent
        return decode_ink(*read_extents(store, extent))

    @lru_cache(maxsize=MOST_COMPARED**2)
    def alike(first: str, second: str) -> bool:
        (height, width), (other_height, other_width) = ink(first).strokes.shape, ink(second).strokes.shape
        # Scaling keeps the proportions, and comparing those first spares most pairs the alignment.
        proportionate = math.isclose(width * other_height, height * other_width, rel_tol=0.1)
        return proportionate and same_image(ink(first), ink(second))

    return alike


def _erased_meanwhile() -> InkauditError:
    return InkauditError("An erasure swept the store meanwhile, so nothing was enrolled. Run the same command again.")
