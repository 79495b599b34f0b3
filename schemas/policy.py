"""The bank's rules: thresholds, amount bands, mandates and On-Us patterns. `Policy()` is the default."""

import difflib
import hashlib
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from .errors import UsageError
from .manifest import normalise_account
from .records import Methods
from .specimens import name_key

DEFAULT_ACCEPT = 0.80
DEFAULT_REJECT = 0.01


def _on_us_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    if "account" not in groups or set(groups) - {"account", "serial"}:
        raise ValueError("the pattern needs a group (?P<account>...), and may have (?P<serial>...) but no other")
    return pattern


def _routing(text: str) -> str:
    if not re.fullmatch("[0-9]{9}", text):
        raise ValueError("a routing number has nine digits")
    return text


Score = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[Decimal, Field(ge=0, max_digits=18, decimal_places=2), AfterValidator(lambda value: round(value, 2))]
Routing = Annotated[str, AfterValidator(_routing)]
Account = Annotated[str, Field(pattern=r"\w"), AfterValidator(normalise_account)]
Group = Annotated[str, Field(pattern=r"\S"), AfterValidator(name_key)]


class Section(BaseModel):
    """A mistyped key must not fall back silently on a laxer default."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key!r}; {hint}")
        return given


class Thresholds(Section):
    """A score from `accept` up is a match, one below `reject` a mismatch, and one between them inconclusive."""

    accept: Annotated[Score, Field(gt=0)] = DEFAULT_ACCEPT
    reject: Score = DEFAULT_REJECT

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.reject > self.accept:
            raise ValueError(f"reject ({self.reject}) is above accept ({self.accept})")
        return self

    def reason_for(self, score: float) -> Literal["matched", "inconclusive", "mismatch"]:
        if score >= self.accept:
            return "matched"
        return "mismatch" if score < self.reject else "inconclusive"


class Band(Section):
    """Stricter thresholds from an amount up. One left out stays as in the band below."""

    from_amount: Amount
    accept: Score | None = None
    reject: Score | None = None

    def over(self, below: Thresholds) -> Thresholds:
        accept = below.accept if self.accept is None else self.accept
        reject = below.reject if self.reject is None else self.reject
        if accept < below.accept or reject < below.reject:
            raise ValueError(f"the band from {self.from_amount} is laxer than the thresholds for smaller amounts")
        if reject > accept:
            raise ValueError(f"in the band from {self.from_amount}, reject ({reject}) is above accept ({accept})")
        return Thresholds(accept=accept, reject=reject)


class Requirement(NamedTuple):
    """So many different signers, among them one for each entry of `groups`."""

    signers: int = 1
    groups: tuple[str, ...] = ()

    def together_with(self, other: "Requirement") -> "Requirement":
        groups = tuple((Counter(self.groups) | Counter(other.groups)).elements())
        return Requirement(max(self.signers, other.signers, len(groups)), groups)


class Mandate(Section):
    """Who must sign from an amount up: on the listed accounts, or else on all."""

    accounts: Annotated[tuple[Account, ...], Field(min_length=1)] | None = None
    routing: Routing | None = None
    from_amount: Amount = Decimal("0.00")
    signers: Annotated[int, Field(ge=1, le=20)] | None = None
    groups: tuple[Group, ...] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.signers is None and not self.groups:
            raise ValueError("a mandate needs `signers`, `groups` or both")
        if self.signers is not None and self.signers < len(self.groups):
            raise ValueError(f"{len(self.groups)} groups need at least as many signers, not {self.signers}")
        return self

    @property
    def requirement(self) -> Requirement:
        return Requirement(self.signers or len(self.groups), self.groups)


class Policy(Section):
    format: Literal[1] = 1
    thresholds: Thresholds = Thresholds()
    bands: tuple[Band, ...] = ()
    mandates: tuple[Mandate, ...] = ()
    on_us: dict[Routing, Annotated[str, AfterValidator(_on_us_pattern)]] = Field(default_factory=dict)
    pen_matcher: str | None = None
    feature_classifier: Literal["forest", "svm"] = "forest"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for (lower, _), (upper, _) in pairwise(self._ladder[1:]):
            if lower == upper:
                raise ValueError(f"two bands start at {lower}")
        for mandates in self._mandates_by_account.values():
            [((_, amount), count)] = Counter((each.routing, each.from_amount) for each in mandates).most_common(1)
            if count > 1:
                raise ValueError(f"two mandates for the same account start at {amount}")
        return self

    @cached_property
    def _ladder(self) -> list[tuple[Decimal, Thresholds]]:
        ladder = [(Decimal("-Infinity"), self.thresholds)]
        for band in sorted(self.bands, key=lambda band: band.from_amount):
            ladder.append((band.from_amount, band.over(ladder[-1][1])))
        return ladder

    @cached_property
    def _mandates_by_account(self) -> dict[str | None, list[Mandate]]:
        index = defaultdict(list)
        for mandate in self.mandates:
            for account in set(mandate.accounts or (None,)):
                index[account].append(mandate)
        return dict(index)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def methods(self) -> Methods:
        return Methods(self.pen_matcher, self.feature_classifier)

    def thresholds_for(self, amount: Decimal | None) -> Thresholds:
        """An unknown amount takes the top band, which is the strictest."""
        return next(found for start, found in reversed(self._ladder) if amount is None or amount >= start)

    def requirement_for(self, account: str, routing: str | None, amount: Decimal | None) -> Requirement:
        """What is unknown could be anything, so then every mandate that could apply must be met."""
        mandates = [*self._mandates_by_account.get(account, ()), *self._mandates_by_account.get(None, ())]
        routings = {routing} if routing else {None, *(mandate.routing for mandate in mandates)}
        amounts = {amount} if amount is not None else {mandate.from_amount for mandate in mandates}
        requirement = Requirement()
        for bank in routings:
            for value in amounts:
                requirement = requirement.together_with(_governing(mandates, bank, value))
        return requirement

    def on_us_pattern(self, routing: str | None) -> str | None:
        return self.on_us.get(routing or "")


def _governing(mandates: Sequence[Mandate], routing: str | None, amount: Decimal) -> Requirement:
    """An account's own mandate comes before its bank's, and that before the general one."""
    reached = [each for each in mandates if each.routing in (None, routing) and amount >= each.from_amount]
    if not reached:
        return Requirement()
    return max(reached, key=lambda each: (bool(each.accounts), bool(each.routing), each.from_amount)).requirement


def parse_policy(text: str, name: str = "The policy") -> Policy:
    try:
        return Policy.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}") from error
    except ValidationError as error:
        faults = "; ".join(_fault_words(fault["loc"], fault["type"], fault["msg"]) for fault in error.errors()[:5])
        raise UsageError(f"{name} is not a valid policy: {faults}") from None


def _fault_words(place: tuple[int | str, ...], kind: str, message: str) -> str:
    where = " ".join(f"#{step + 1}" if isinstance(step, int) else step for step in place if step != "[key]")
    plainer = {
        "string_type": "write it in quotes, so that leading zeros count",
        "tuple_type": "write a list in [brackets], and a band or mandate under [[double brackets]]",
    }
    words = plainer.get(kind, message.removeprefix("Value error, "))
    return f"{where}: {words}" if where else words
