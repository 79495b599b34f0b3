"""A document's vote: from its signatures' matches to one decision, with its reason."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..schemas.policy import Policy, Thresholds
from ..schemas.verdicts import PRECEDENCE, RETURN_CODES, Claim, Match, Party, Reason, Verdict
from .mandate import Candidate, Tally, best_match, count_signatures

NO_SIGNATURE = "No signature was found."


def vote(
    claim: Claim,
    matches: Sequence[Sequence[Match]],
    policy: Policy,
    *,
    presence_only: bool = False,
    problems: Mapping[Reason, str] | None = None,
) -> Verdict:
    """Decide a document.

    `matches` has one entry for each signature found: its match with every signer who was compared. `problems` holds
    what earlier stages found (`unreadable`, `poor_image`, `duplicate`), each with a sentence.
    """
    problems = problems or {}
    parties = _judge_parties(claim, matches, policy)
    findings: dict[Reason, str] = {**_signature_findings(parties, len(matches), presence_only), **problems}
    reason: Reason = min(findings, key=PRECEDENCE.index)
    if reason in ("unreadable", "poor_image"):
        # A party's signature may be on what could not be seen.
        parties = [party if party.status == "matched" else replace(party, status=reason) for party in parties]
    return Verdict(
        reason=reason,
        detail=findings[reason],
        return_code=RETURN_CODES.get(reason) if claim.kind in ("check", None) else None,
        score=min((party.score for party in parties if party.score is not None), default=None),
        parties=tuple(parties),
        matches=tuple(map(best_match, matches)),
    )


def overrule(reason: Reason, finding: Reason) -> bool:
    """Whether a later finding takes precedence over the reason given so far."""
    return PRECEDENCE.index(finding) < PRECEDENCE.index(reason)


def _signature_findings(parties: Sequence[Party], found: int, presence_only: bool) -> dict[Reason, str]:
    if not found:
        return {"unsigned": NO_SIGNATURE}
    if presence_only:
        return {"signed": "The document is signed; without references, nothing was compared."}
    if not parties:
        return {"no_reference": "The account is not known, so there is no specimen to compare with."}
    findings: dict[Reason, str] = {}
    for number, party in enumerate(parties, 1):
        reason = "mandate_not_met" if party.status == "unsigned" else party.status
        # By number, so that a sentence can be logged without an account number.
        detail = f"Party {number} of {len(parties)}: {party.detail}" if len(parties) > 1 else party.detail
        findings[reason] = f"{findings[reason]} {detail}" if reason in findings else detail
    return findings


def _judge_parties(claim: Claim, matches: Sequence[Sequence[Match]], policy: Policy) -> list[Party]:
    requirements = {account: policy.requirement_for(account, claim.routing, claim.amount) for account in claim.accounts}
    if not matches:
        return [Party(account, "unsigned", NO_SIGNATURE) for account in requirements]
    thresholds = policy.thresholds_for(claim.amount)
    tallies = count_signatures(requirements, claim.amount, matches, thresholds.accept)
    taken = {candidate.signature for tally in tallies.values() for candidate in tally.counted}
    return [_judge_party(account, tally, taken, thresholds) for account, tally in tallies.items()]


def _judge_party(account: str, tally: Tally, taken: set[int], thresholds: Thresholds) -> Party:
    if not tally.candidates:
        return Party(account, "no_reference", "The account has no specimen that is valid for this bank and date.")
    score = _weakest_required_score(tally)

    def party(status: Reason, detail: str, shown: Candidate) -> Party:
        return Party(account, status, detail, shown.signature, shown.match.signer.name, score)

    for each in tally.candidates:
        if each.match.comparison.copied and not each.match.signer.facsimile:
            return party("copied", f"A signature is a copy of the specimen of {each.match.signer.name}.", each)
    if tally.counted:
        weakest = tally.counted[-1]
        status = thresholds.reason_for(weakest.match.score)
        if status == "mismatch" or not tally.missing_signers:
            return party(status, _match_words(status, weakest, tally, thresholds), weakest)
        return party("mandate_not_met", _shortfall_words(tally), weakest)
    for each in tally.candidates:
        if each.free and each.signature not in taken:
            return party("mandate_not_met", _shortfall_words(tally), each)
    return Party(account, "unsigned", "No signature of this party was found.", score=score)


def _weakest_required_score(tally: Tally) -> float:
    """A signer who is still missing scores as the signature that came closest to one who would do."""
    closest = next((each for each in tally.candidates if tally.needs(each.match.signer)), tally.candidates[0])
    required = [*tally.counted, closest] if tally.missing_signers else tally.counted
    return min(each.match.score for each in required)


def _match_words(status: Reason, weakest: Candidate, tally: Tally, thresholds: Thresholds) -> str:
    name, score = weakest.match.signer.name, f"{weakest.match.score:.3f}"
    if status == "matched":
        return f"Signed by {' and '.join(each.match.signer.name for each in tally.counted)} (score {score})."
    if status == "mismatch":
        return f"The signature does not match {name} (score {score}, below {thresholds.reject:g})."
    return f"The signature may or may not be that of {name} (score {score}; a match needs {thresholds.accept:g})."


def _shortfall_words(tally: Tally) -> str:
    for each in tally.candidates:
        signer = each.match.signer
        if each.free and not signer.may_sign(tally.amount):
            amount = "not known" if tally.amount is None else f"{tally.amount:,.2f}"
            return f"{signer.name} may sign up to {signer.limit:,.2f}, and the amount is {amount}."
    groups = "".join(f"; none from group {group.upper()}" for group in tally.missing_groups)
    return f"Signers required: {tally.requirement.signers}, found: {len(tally.counted)}{groups}."
