"""Take an account out of the store so that no byte of it is left, in any version or leftover."""

from ...schemas.errors import UsageError
from ...transforms import storage
from .catalogue import Draft
from .history import commit, delete_superseded, read_version
from .packs import PackWriter, pack_sizes, pack_uri, read_extents


def purge_account(store: str, account: str, routing: str | None) -> tuple[int, int]:
    """Return how many specimens went, and how many of their images stay because other accounts use them."""

    def edit(draft: Draft) -> tuple[int, int, set[str]]:
        doomed = _doomed(draft, account, routing)
        draft.erase(doomed)
        shared = sum(draft.is_used(image_id) for image_id in set(doomed.values()))
        return len(doomed), shared, _compact(store, draft)

    (erased, shared, discarded), version = commit(store, "erase", edit)
    for pack in discarded:
        storage.delete(pack_uri(store, pack))
    delete_superseded(store, read_version(store, version))
    for folder in ("packs", "catalogues"):
        storage.delete_unfinished(storage.join(store, folder))
    return erased, shared


def _doomed(draft: Draft, account: str, routing: str | None) -> dict[str, str]:
    """The image of each specimen that the account has or ever had."""
    found = draft.specimens_ever(account)
    if routing is None and len({specimen.routing for specimen in found} - {None}) > 1:
        raise UsageError("Several banks have an account with that number. Say which with --routing.")
    return {each.reference_id: each.image_id for each in found if routing is None or each.routing in (None, routing)}


def _compact(store: str, draft: Draft) -> set[str]:
    """Move what is live out of every pack that also holds something dead, and return those packs.

    That takes in the packs of a killed enrollment. One still at work finds its packs discarded, and does not commit.
    """
    live = draft.live_bytes()
    stale = {pack for pack, size in pack_sizes(store).items() if size > live.get(pack, 0)}
    packs = PackWriter(store)
    for image_id, content, extent in draft.extents_in(stale):
        draft.place(image_id, content, packs.add(*read_extents(store, extent)))
    packs.flush()
    draft.discard(stale)
    return stale
