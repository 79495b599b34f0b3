"""Compare each signature with each signer of the accounts that its document names, and with nobody else."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from ..models.bundle import Models
from ..schemas.policy import Policy
from ..schemas.records import Ink, Methods
from ..schemas.specimens import Specimen, name_key
from ..schemas.verdicts import Claim, Match, Signer, Verdict
from .mandate import best_match
from .verify import Template, compare_templates, describe
from .vote import vote

__all__ = ["References", "best_match", "judge", "match_signatures"]


class References(Protocol):
    """Where specimens come from. `inkaudit.pipeline.ReferenceStore` is one."""

    def specimens(self, account: str, routing: str | None, on: dt.date) -> list[Specimen]: ...

    def templates(self, specimens: Sequence[Specimen], models: Models) -> list[Template]: ...


def match_signatures(
    batch: Sequence[tuple[Claim, Sequence[Template]]],
    references: References,
    models: Models,
    methods: Methods | None = None,
) -> list[list[list[Match]]]:
    """Return the matches by document, then signature, then signer."""
    signers = [_signers_of(claim, references) if signatures else [] for claim, signatures in batch]
    wanted = [specimen for document in signers for _, specimens in document for specimen in specimens]
    templates = dict(zip(wanted, references.templates(wanted, models), strict=True))
    questions = [
        (signature, [templates[specimen] for specimen in specimens])
        for (_, signatures), document in zip(batch, signers, strict=True)
        for signature in signatures
        for _, specimens in document
    ]
    answers = iter(compare_templates(questions, models, methods=methods or Methods()))

    def next_match(signer: Signer, specimens: Sequence[Specimen]) -> Match:
        comparison = next(answers)
        return Match(signer, specimens[comparison.specimen].reference_id, comparison)

    return [
        [[next_match(signer, specimens) for signer, specimens in document] for _ in signatures]
        for (_, signatures), document in zip(batch, signers, strict=True)
    ]


def judge(claim: Claim, inks: Sequence[Ink], references: References, policy: Policy, models: Models) -> Verdict:
    """Describe, match and vote on the signatures of one document."""
    [matches] = match_signatures([(claim, describe(inks, models))], references, models, policy.methods)
    return vote(claim, matches, policy)


def _signers_of(claim: Claim, references: References) -> list[tuple[Signer, list[Specimen]]]:
    by_signer = defaultdict(list)
    for account in dict.fromkeys(claim.accounts):
        for specimen in references.specimens(account, claim.routing, claim.date):
            by_signer[account, name_key(specimen.signer)].append(specimen)
    return [(_terms_of(specimens), specimens) for specimens in by_signer.values()]


def _terms_of(specimens: Sequence[Specimen]) -> Signer:
    """Where one signer's specimens disagree, the lowest limit and the group enrolled last hold."""
    return Signer(
        account=specimens[-1].account,
        name=specimens[-1].signer,
        group=next((specimen.group for specimen in reversed(specimens) if specimen.group), None),
        limit=min((specimen.limit for specimen in specimens if specimen.limit is not None), default=None),
        facsimile=any(specimen.facsimile for specimen in specimens),
    )
