"""Changes to specimens that are already enrolled."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike

from ..models.bundle import load_models
from ..schemas.errors import InkauditError, UsageError
from ..schemas.manifest import normalise_account
from ..schemas.specimens import ALWAYS, Specimen, name_key
from .admission import end_from
from .describing import FILES_PER_TASK, pack
from .store import ReferenceStore
from .store.catalogue import INK, Draft
from .store.history import commit
from .store.packs import PackWriter
from .workers import Progress, batches, map_on_cores, no_progress


def revoke(
    references: str | PathLike[str],
    account: str,
    signer: str | None = None,
    reference_id: str | None = None,
    start: dt.date | None = None,
    routing: str | None = None,
) -> int:
    """Revoke an account's specimens, or a signer's, or one, for documents from `start` on, or else of any date.

    Return how many changed. They stay in the store, for the record.
    """

    def edit(draft: Draft) -> int:
        chosen = _choose(draft, account, signer, reference_id, routing)
        return sum(end_from(draft, specimen, start or ALWAYS) for specimen in chosen)

    return commit(ReferenceStore(references).uri, "revoke", edit)[0]


def reinstate(
    references: str | PathLike[str],
    account: str,
    signer: str | None = None,
    reference_id: str | None = None,
    routing: str | None = None,
) -> int:
    """Undo a revocation or a replacement. Return how many specimens changed."""

    def edit(draft: Draft) -> int:
        revoked = [each for each in _choose(draft, account, signer, reference_id, routing) if each.revoked_from]
        for specimen in revoked:
            owner = draft.owner(specimen.image_id)
            if owner and name_key(owner) != name_key(specimen.signer):
                raise UsageError(f"The image of {specimen.reference_id} is now enrolled for another signer, {owner}.")
            draft.change(specimen, replace(specimen, revoked_from=None))
        return len(revoked)

    return commit(ReferenceStore(references).uri, "reinstate", edit)[0]


def _choose(
    draft: Draft, account: str, signer: str | None, reference_id: str | None, routing: str | None
) -> list[Specimen]:
    chosen = [
        specimen
        for specimen in draft.specimens(normalise_account(account))
        if (signer is None or name_key(signer) == name_key(specimen.signer))
        and reference_id in (None, specimen.reference_id)
        and (routing is None or specimen.routing in (None, routing))
    ]
    if not chosen:
        raise UsageError("No specimen fits that description. `inkaudit references list` shows what there is.")
    return chosen


def reembed(
    references: str | PathLike[str],
    *,
    model: str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> int:
    """Store these models' templates for the images that lack them, beside the others. Return how many."""
    store, model_digest = ReferenceStore(references), load_models(model).digest
    stale = store.catalogue.images_without(model_digest)
    packs, extents = PackWriter(store.uri), {}
    for templates in map_on_cores(partial(_embed, store=store, model=model), batches(stale, FILES_PER_TASK), workers):
        extents |= {image_id: packs.add(template) for image_id, template in templates.items()}
        progress(len(extents), len(stale))
    packs.flush()

    def edit(draft: Draft) -> int:
        if draft.discarded().intersection(packs.written) or not all(draft.extent(each, INK) for each in extents):
            raise InkauditError("An erasure swept the store meanwhile. Run the same command again.")
        for image_id, extent in extents.items():
            draft.place(image_id, model_digest, extent)
        draft.changed = bool(extents)
        return len(extents)

    return commit(store.uri, "reembed", edit)[0]


def _embed(image_ids: Sequence[str], store: ReferenceStore, model: str | None) -> dict[str, bytes]:
    inks = {image_id: ink for image_id in image_ids if (ink := store.image(image_id))}
    packed = pack(list(inks.values()), load_models(model), reference=True)
    return {image_id: each.template for image_id, each in zip(inks, packed, strict=True)}
