"""The rows of the CSV files that users supply. An empty cell takes the default."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, model_validator

from .cells import Account, Amount, AnyCase, Day, FilePath, Flag, Joined, Name, Routing, normalise_account
from .records import Kind

__all__ = [
    "Account",
    "Amount",
    "Day",
    "FilePath",
    "Flag",
    "LabelEntry",
    "ManifestEntry",
    "PairEntry",
    "Routing",
    "SpecimenEntry",
    "normalise_account",
]

_Distinct = AfterValidator(lambda values: tuple(dict.fromkeys(values)))


class ManifestEntry(BaseModel, frozen=True):
    """What is known about one document. All `parties` must have signed; `pen` files were captured for it."""

    path: FilePath
    routing: Routing | None = None
    account: Account | None = None
    serial: Account | None = None
    amount: Amount | None = None
    date: Day | None = None
    kind: Annotated[Kind, AnyCase] | None = None
    parties: Annotated[tuple[Account, ...], Joined, _Distinct] = ()
    pen: Annotated[tuple[FilePath, ...], Joined, _Distinct] = ()


class SpecimenEntry(BaseModel, frozen=True):
    """One specimen to enroll."""

    account: Account
    signer: Name
    path: FilePath
    routing: Routing | None = None
    group: Name | None = None
    limit: Amount | None = None
    facsimile: Flag = False
    valid_from: Day | None = None
    valid_to: Day | None = None

    @model_validator(mode="after")
    def _valid_on_some_day(self) -> Self:
        if self.valid_from and self.valid_to and self.valid_to < self.valid_from:
            raise ValueError("valid_to is before valid_from")
        return self


class PairEntry(BaseModel, frozen=True):
    """Two signatures to compare."""

    reference: FilePath
    questioned: FilePath


class LabelEntry(BaseModel, frozen=True):
    """A signature whose truth is known. A forgery's `writer` is the person imitated."""

    path: FilePath
    writer: Name
    label: Annotated[Literal["genuine", "forged"], AnyCase]
    dataset: Name | None = None
    split: Annotated[str, AnyCase] | None = None
