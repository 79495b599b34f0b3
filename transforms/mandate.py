"""Share a document's signatures out among the signers whom the mandates require."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from ..schemas.policy import Requirement
from ..schemas.specimens import name_key
from ..schemas.verdicts import Match, Signer

MORE_LIKELY_THAN_NOT = 0.5


class Candidate(NamedTuple):
    """A signature, by its index, as one signer's. `free` is false if it is more likely somebody else's."""

    signature: int
    match: Match
    free: bool


@dataclass
class Tally:
    """How far one account's mandate is met. Both lists run from the highest score down."""

    requirement: Requirement
    amount: Decimal | None
    candidates: list[Candidate] = field(default_factory=list)
    counted: list[Candidate] = field(default_factory=list)

    @property
    def missing_groups(self) -> list[str]:
        missing = list(self.requirement.groups)
        for candidate in self.counted:
            if (group := _group_of(candidate.match.signer)) in missing:
                missing.remove(group)
        return missing

    @property
    def missing_signers(self) -> int:
        return self.requirement.signers - len(self.counted)

    def needs(self, signer: Signer) -> bool:
        if not signer.may_sign(self.amount) or any(each.match.signer == signer for each in self.counted):
            return False
        groups = self.missing_groups
        return _group_of(signer) in groups or self.missing_signers > len(groups)


def _group_of(signer: Signer) -> str:
    return name_key(signer.group or "")


def best_match(matches: Sequence[Match]) -> Match | None:
    return max(matches, key=lambda match: match.score, default=None)


def count_signatures(
    requirements: Mapping[str, Requirement], amount: Decimal | None, matches: Sequence[Sequence[Match]], accept: float
) -> dict[str, Tally]:
    """Fill each account's mandate with the best matches. A signature counts once, and so does a signer."""
    tallies = {account: Tally(requirement, amount) for account, requirement in requirements.items()}
    owned_from = min(accept, MORE_LIKELY_THAN_NOT)
    candidates = [each for index, found in enumerate(matches) for each in _candidates(index, found, owned_from)]
    used = set()
    for candidate in sorted(candidates, key=lambda candidate: -candidate.match.score):
        tally = tallies[candidate.match.signer.account]
        tally.candidates.append(candidate)
        if candidate.free and candidate.signature not in used and tally.needs(candidate.match.signer):
            tally.counted.append(candidate)
            used.add(candidate.signature)
    return tallies


def _candidates(signature: int, matches: Sequence[Match], owned_from: float) -> list[Candidate]:
    """Tie a signature to the person it matches best, or one who signs twice could pass for a look-alike."""
    best = best_match(matches)
    owner = name_key(best.signer.name) if best and best.score >= owned_from else None
    return [Candidate(signature, match, owner in (None, name_key(match.signer.name))) for match in matches]
