"""From a file that holds one signature to its ink and templates, for enrolling and comparing."""

from collections.abc import Sequence
from typing import NamedTuple

from ..models.bundle import Models
from ..models.ink_codec import decode_ink, encode_ink
from ..schemas.errors import UnreadableError
from ..schemas.records import Ink
from ..transforms import storage
from ..transforms.denoise import specimen_signatures
from ..transforms.read import read_parts
from ..transforms.read.limits import require_within
from ..transforms.verify import Template, compare_templates, describe

MAX_FILE_BYTES = 256 * 2**20
FILES_PER_TASK = 16
# As a share of the clearest signature's. Notes in a margin mostly fall below it.
RIVAL_CONFIDENCE = 0.85
LEAST_ALIKE = 0.03  # nine in ten other people score less


class Packed(NamedTuple):
    """A template and its ink as bytes: small to keep, and to send to another process."""

    ink: bytes
    template: bytes

    def unpack(self) -> Template:
        return Template.from_bytes(self.template, decode_ink(self.ink))


def pack(inks: Sequence[Ink], models: Models, reference: bool) -> list[Packed]:
    templates = describe(inks, models, reference=reference)
    return [Packed(encode_ink(ink), template.to_bytes()) for ink, template in zip(inks, templates, strict=True)]


def read_file(uri: str) -> bytes:
    try:
        require_within(storage.size_of(uri), MAX_FILE_BYTES, "bytes")
        return storage.read_bytes(uri)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UnreadableError(f"{error.strerror}.") from error


def sole_ink(data: bytes, models: Models) -> Ink:
    """The signature in a crop, card, signed page or pen file. Of one person's several, the clearest."""
    found = [signature for part in read_parts(data) for signature in specimen_signatures(part, models)]
    if not found:
        raise UnreadableError("No signature was found: the image is blank or holds only print.")
    found.sort(key=lambda signature: -signature.confidence)
    best, *others = (each.ink for each in found if each.confidence >= RIVAL_CONFIDENCE * found[0].confidence)
    if others:
        specimen = describe([best], models, reference=True)
        questions = [(other, specimen) for other in describe(others, models)]
        if any(each.score < LEAST_ALIKE for each in compare_templates(questions, models, explain=False)):
            raise UnreadableError(f"It has {len(others) + 1} signatures that are not alike. Crop it to the one meant.")
    return best
