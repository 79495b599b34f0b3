"""Reading the store: one version of it, an account at a time."""

import datetime as dt
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from os import PathLike, fspath
from typing import Any

from ...models.bundle import Models
from ...models.ink_codec import decode_ink
from ...schemas.errors import InkauditError, UsageError
from ...schemas.manifest import normalise_account
from ...schemas.records import Ink
from ...schemas.specimens import Specimen, name_key
from ...transforms import storage
from ...transforms.verify import Template, describe
from .catalogue import INK, Catalogue
from .history import newest_number, open_catalogue, read_version
from .packs import Extent, read_extents

CACHED_TEMPLATES = 256
PARALLEL_REQUESTS = 8


class ReferenceStore:
    """A reference store, pinned to one version: the newest, unless another is named.

        store = ReferenceStore("references")
        for specimen in store.listing(account="000123"):
            print(specimen.signer, specimen.valid_from)

    It pickles as its address and version. Memory does not grow with the number of accounts.
    """

    def __init__(self, uri: str | PathLike[str], version: int | None = None) -> None:
        self.uri = storage.absolute(fspath(uri))
        self.version = version or newest_number(self.uri)
        if not self.version:
            raise UsageError(f"There is no reference store at {uri}. `inkaudit enroll` makes one.")
        self.digest = read_version(self.uri, self.version).sha256

    def __getstate__(self) -> dict[str, Any]:
        return {"uri": self.uri, "version": self.version, "digest": self.digest}

    @cached_property
    def catalogue(self) -> Catalogue:
        return open_catalogue(self.uri, self.version)

    def specimens(self, account: str, routing: str | None, on: dt.date) -> list[Specimen]:
        """The specimens by which a document of that bank and day is judged."""
        return [specimen for specimen in self.catalogue.specimens(account) if specimen.serves(routing, on)]

    def listing(self, account: str | None = None, signer: str | None = None) -> Iterator[Specimen]:
        """Specimens by account, revoked and expired ones too."""
        for each in self._accounts() if account is None else [normalise_account(account)]:
            for specimen in self.catalogue.specimens(each):
                if signer is None or name_key(signer) == name_key(specimen.signer):
                    yield specimen

    def _accounts(self) -> Iterator[str]:
        last = ""
        while page := self.catalogue.accounts_after(last, 1000):
            yield from page
            last = page[-1]

    def specimen(self, reference_id: str) -> Specimen | None:
        return self.catalogue.specimen(reference_id)

    def ink(self, reference_id: str) -> Ink | None:
        """The specimen itself; None if it is unknown or erased."""
        specimen = self.specimen(reference_id)
        return self.image(specimen.image_id) if specimen else None

    def image(self, image_id: str) -> Ink | None:
        stored = self._read(image_id, INK)
        return decode_ink(stored[0]) if stored else None

    def stale(self, models: Models) -> int:
        """How many images have no template from these models, and so are embedded afresh when they are needed."""
        return self.catalogue.count_images_without(models.digest)

    def templates(self, specimens: Sequence[Specimen], models: Models) -> list[Template]:
        """Each specimen's template under these models. One made by other models is never used."""
        images = {specimen.image_id for specimen in specimens}
        found = {image: template for image in images if (template := _recent.get((self.digest, image, models.digest)))}
        missing = list(images - found.keys())
        for image, stored in zip(missing, self._read_all(missing, models.digest), strict=True):
            found[image] = _template_of(stored, models)
            _recent.put((self.digest, image, models.digest), found[image])
        return [found[specimen.image_id] for specimen in specimens]

    def _read_all(self, images: Sequence[str], model: str) -> list[list[bytes]]:
        if len(images) < 2 or not storage.is_remote(self.uri):
            return [self._read(image, INK, model) for image in images]
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(lambda image: self._read(image, INK, model), images))

    def _read(self, image_id: str, *contents: str) -> list[bytes]:
        """Those of the contents that the store has."""
        extents = self._extents(image_id, contents)
        try:
            return read_extents(self.uri, *extents) if extents else []
        except FileNotFoundError:
            # An erasure moves what it keeps to new packs, and the newest catalogue knows where.
            self.catalogue = open_catalogue(self.uri, self.version)
            if self._extents(image_id, contents) == extents:
                raise
            return self._read(image_id, *contents)

    def _extents(self, image_id: str, contents: Sequence[str]) -> list[Extent]:
        return [extent for content in contents if (extent := self.catalogue.extent(image_id, content))]


def _template_of(stored: Sequence[bytes], models: Models) -> Template:
    if not stored:
        raise InkauditError("A specimen was erased while it was in use. Run the same command again.")
    ink = decode_ink(stored[0])
    return Template.from_bytes(stored[1], ink) if len(stored) > 1 else describe([ink], models, reference=True)[0]


class RecentTemplates:
    """The templates used last, since a business's checks come in runs."""

    def __init__(self) -> None:
        self._templates: OrderedDict[tuple[str, ...], Template] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: tuple[str, ...]) -> Template | None:
        with self._lock:
            if key in self._templates:
                self._templates.move_to_end(key)
            return self._templates.get(key)

    def put(self, key: tuple[str, ...], template: Template) -> None:
        with self._lock:
            self._templates[key] = template
            if len(self._templates) > CACHED_TEMPLATES:
                self._templates.popitem(last=False)


_recent = RecentTemplates()
