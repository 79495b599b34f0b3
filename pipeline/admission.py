"""Which specimens a store admits, and what becomes of those it already has."""

import datetime as dt
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..schemas.manifest import SpecimenEntry
from ..schemas.specimens import ALWAYS, Specimen, name_key
from .store.catalogue import Draft

MOST_COMPARED = 200
# Whether two images in the store, by their identifiers, show the very same signature.
Alike = Callable[[str, str], bool]


class Refusal(NamedTuple):
    """A row that could not be used, by its line in the CSV."""

    line: int
    cause: str


class Applicant(NamedTuple):
    line: int
    specimen: Specimen


@dataclass
class Enrollment:
    """What an enrollment did, in rows. `replaced` counts earlier specimens; `version` is the store's afterwards."""

    enrolled: int = 0
    unchanged: int = 0
    replaced: int = 0
    refused: list[Refusal] = field(default_factory=list)
    version: int = 0


def specimen_of(entry: SpecimenEntry, image_id: str) -> Specimen:
    identity = json.dumps([entry.routing, entry.account, name_key(entry.signer), image_id])
    return Specimen(
        reference_id=hashlib.sha256(identity.encode()).hexdigest()[:20],
        account=entry.account,
        signer=entry.signer,
        image_id=image_id,
        routing=entry.routing,
        group=entry.group,
        limit=entry.limit,
        facsimile=entry.facsimile,
        valid_from=entry.valid_from,
        valid_to=entry.valid_to,
    )


def admit(draft: Draft, applicants: Sequence[Applicant], replacing: bool, alike: Alike) -> Enrollment:
    outcome = Enrollment()
    disputed = _disputed_images(draft, applicants)
    by_account: defaultdict[str, list[Applicant]] = defaultdict(list)
    for applicant in applicants:
        if cause := disputed.get(applicant.line):
            outcome.refused.append(Refusal(applicant.line, cause))
        else:
            by_account[applicant.specimen.account].append(applicant)
    for account, rows in by_account.items():
        held = draft.specimens(account)
        copies = _copies_among_cosigners(held, rows, alike)
        outcome.refused += map(Refusal._make, copies.items())
        admitted = _admit_to_account(draft, held, [row for row in rows if row.line not in copies], outcome)
        if replacing:
            outcome.replaced += _retire_others(draft, account, admitted)
    return outcome


def _disputed_images(draft: Draft, applicants: Iterable[Applicant]) -> dict[int, str]:
    """Refuse an image under a second name. If the store has neither yet, nothing says which is right: both go."""
    by_image: defaultdict[str, list[Applicant]] = defaultdict(list)
    for applicant in applicants:
        by_image[applicant.specimen.image_id].append(applicant)
    causes = {}
    for image_id, rows in by_image.items():
        owner = draft.owner(image_id)
        first_line_of = {name_key(specimen.signer): line for line, specimen in reversed(rows)}
        for line, specimen in rows:
            name = name_key(specimen.signer)
            if owner and name != name_key(owner):
                causes[line] = f"The same image is already enrolled for another signer, {owner}."
            elif not owner and len(first_line_of) > 1:
                other = next(found for key, found in first_line_of.items() if key != name)
                causes[line] = f"The same image is given for another signer on line {other}."
    return causes


def _copies_among_cosigners(held: Sequence[Specimen], rows: Sequence[Applicant], alike: Alike) -> dict[int, str]:
    """Within an account, look for rescaled copies too: with one, a single person could meet a mandate for two."""
    others = [*(each for each in held if each.revoked_from != ALWAYS), *(row.specimen for row in rows)]
    if not 1 < len(others) <= MOST_COMPARED:
        return {}
    on_file = {each.reference_id for each in held}
    return {
        line: f"The image is a copy of the one given for another signer, {other.signer}."
        for line, specimen in rows
        if specimen.reference_id not in on_file
        for other in others
        if name_key(other.signer) != name_key(specimen.signer) and alike(*sorted((specimen.image_id, other.image_id)))
    }


def _admit_to_account(
    draft: Draft, held: Sequence[Specimen], rows: Sequence[Applicant], outcome: Enrollment
) -> list[Specimen]:
    """Enrolling an image again changes its terms for the dates given, but never undoes its revocation."""
    revoked = {specimen.reference_id for specimen in held if specimen.revoked_from}
    known, admitted = set(held), []
    for line, specimen in rows:
        if specimen.reference_id in revoked:
            cause = "This specimen was revoked or replaced. `inkaudit references reinstate` undoes that."
            outcome.refused.append(Refusal(line, cause))
            continue
        if specimen in known:
            outcome.unchanged += 1
        else:
            draft.add(specimen)
            outcome.enrolled += 1
        known.add(specimen)
        admitted.append(specimen)
    for old in set(held).difference(admitted):
        if any(new.reference_id == old.reference_id and _overlap(old, new) for new in admitted):
            draft.remove(old)
    return admitted


def _overlap(one: Specimen, other: Specimen) -> bool:
    start = max(each.valid_from or dt.date.min for each in (one, other))
    return start <= min(each.valid_to or dt.date.max for each in (one, other))


def _retire_others(draft: Draft, account: str, admitted: Sequence[Specimen]) -> int:
    """End a signer's other specimens on the day the new ones begin, so that older documents keep theirs."""
    retired = 0
    for old in draft.specimens(account):
        successors = [
            new
            for new in admitted
            if name_key(new.signer) == name_key(old.signer)
            and (None in (old.routing, new.routing) or old.routing == new.routing)
        ]
        if successors and all(new.reference_id != old.reference_id for new in successors):
            retired += end_from(draft, old, min(new.valid_from or dt.date.today() for new in successors))
    return retired


def end_from(draft: Draft, specimen: Specimen, day: dt.date) -> bool:
    """Revoke from that day, unless it is revoked by then already."""
    if specimen.revoked_from and specimen.revoked_from <= day:
        return False
    draft.change(specimen, replace(specimen, revoked_from=day))
    return True
