"""Types for the cells of a user's CSV, as spreadsheets write them in any locale. What is ambiguous is refused."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo

_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹]|[A-Z]{3}|kr\.?|zł|Kč|Fr\.)?"
_MONEY = re.compile(rf"{_CURRENCY}\+?([\d.,]+){_CURRENCY}")
_TIME_OF_DAY = re.compile(r"[T, ]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([AP]M)?\s*(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_MONTH_NAMED = [form.format(m, y) for form in ("%d {} {}", "{} %d {}") for m in ("%b", "%B") for y in ("%Y", "%y")]
_YES = {"1", "x", "y", "yes", "t", "true", "ja", "wahr", "waar", "oui", "vrai", "si", "sí", "verdadero", "vero"}
_NO = {"0", "n", "no", "f", "false", "nein", "falsch", "nee", "onwaar", "non", "faux", "falso"}


@dataclass(frozen=True, slots=True)
class Habits:
    """How one CSV writes things, as far as its own cells show. It is the validation context of each row."""

    decimal_mark: str | None = "."
    day_first: bool | None = None
    resolve: Callable[[str], str] = str


def normalise_account(text: str) -> str:
    """Leading zeros count; spaces and dashes do not."""
    return re.sub(r"[\s\-‐-―−]", "", text)


def decimal_mark_of(amounts: Iterable[str], otherwise: str | None) -> str | None:
    """The mark that stands before the cents, if all amounts with cents agree."""
    marks = {match[1] for text in amounts if (match := re.search(r"([.,])\d\d?\D*$", text))}
    return otherwise if not marks else marks.pop() if len(marks) == 1 else None


def day_first_in(dates: Iterable[str]) -> bool | None:
    """Whether 01/02/2027 starts with the day, if other dates settle it."""
    matches = [match for text in dates if (match := _YEAR_LAST.match(text))]
    day_first, month_first = (any(int(match[group]) > 12 for match in matches) for group in (1, 3))
    return day_first if day_first != month_first else None


def _account(text: str, habits: Habits) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.I):
        raise ValueError("a spreadsheet has rounded this number; format the column as text and enter it again")
    if not (account := normalise_account(unicodedata.normalize("NFKC", text).removeprefix("'"))):
        raise ValueError("has nothing but spaces and dashes")
    return account


def _routing(text: str, habits: Habits) -> str:
    """A spreadsheet drops leading zeros. They are put back where the check digit confirms them."""
    digits = _account(text, habits)
    if re.fullmatch(r"[0-9]{7,9}", digits):
        whole = digits.zfill(9)
        if whole == digits or sum(int(d) * w for d, w in zip(whole, (3, 7, 1) * 3, strict=True)) % 10 == 0:
            return whole
    raise ValueError("a routing number has nine digits")


def _name(text: str, habits: Habits) -> str:
    """Two spellings that look alike must not make two signers, who could then meet a mandate for two."""
    visible = re.sub("[\0-\x08\x0e-\x1b\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
    if not (name := " ".join(visible.split())):
        raise ValueError("has nothing visible")
    return name


def _amount(text: str, habits: Habits) -> Decimal:
    text = unicodedata.normalize("NFKC", text)
    if scientific := re.fullmatch(r"\d[.,]?(\d*)E\+?(\d\d?)", text, re.I):
        if len(scientific[1]) < int(scientific[2]) + 2:
            raise ValueError("a spreadsheet may have rounded this number; write it like 1234.50")
        return Decimal(text.replace(",", "."))
    if not (match := _MONEY.fullmatch(re.sub(r"[\s'’]", "", text))):
        raise ValueError("is not an amount of zero or more; write it like 1234.50")
    readings = {mark: value for mark in ".," if (value := _with_decimal_mark(match[1], mark)) is not None}
    if len(set(readings.values())) > 1:
        if habits.decimal_mark is None:
            raise ValueError("the mark may stand for thousands or for decimals; write it like 1234.50")
        readings = {habits.decimal_mark: readings[habits.decimal_mark]}
    if not readings:
        raise ValueError("is not an amount; write it like 1234.50")
    return readings.popitem()[1]


def _with_decimal_mark(number: str, mark: str) -> Decimal | None:
    grouping = "," if mark == "." else "."
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{grouping}]\d{{2,3}})*[{grouping}]\d{{3}}"
    if re.fullmatch(rf"(?=.*\d)(?:{whole})(?:[{mark}]\d*)?", number):
        return Decimal(number.replace(grouping, "").replace(mark, "."))
    return None


def _day(text: str, habits: Habits) -> datetime.date:
    text = _TIME_OF_DAY.sub("", text)
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(group) for group in match.groups() if group)
        return datetime.date(year, month, day)
    if match := _YEAR_LAST.fullmatch(text):
        return _year_last(match, habits)
    words = " ".join(re.findall(r"\d+|[^\W\d]{3,}", text))
    for form in _MONTH_NAMED:
        with suppress(ValueError):
            return datetime.datetime.strptime(words, form).date()
    raise ValueError("is not a date; write it like 2027-01-31")


def _year_last(match: re.Match[str], habits: Habits) -> datetime.date:
    first, second = int(match[1]), int(match[3])
    year = datetime.datetime.strptime(match[4], "%Y" if len(match[4]) == 4 else "%y").year
    day_first = habits.day_first
    if first == second or max(first, second) > 12:
        day_first = first > 12
    elif day_first is None and match[2] == ".":
        day_first = True
    if day_first is None:
        raise ValueError("may start with the day or with the month; write it like 2027-01-31")
    return datetime.date(year, second, first) if day_first else datetime.date(year, first, second)


def _flag(text: str, habits: Habits) -> bool:
    if text.casefold() not in _YES | _NO:
        raise ValueError("must be yes or no")
    return text.casefold() in _YES


def _from_text(parse: Callable[[str, Habits], Any]) -> BeforeValidator:
    """Parse text; a value that Python code passes in its own type goes on as it is."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        habits = info.context if isinstance(info.context, Habits) else Habits()
        return parse(value.strip(), habits) if isinstance(value, str) else value

    return BeforeValidator(validate)


Account = Annotated[str, _from_text(_account)]
Name = Annotated[str, _from_text(_name)]
Routing = Annotated[str, _from_text(_routing)]
Amount = Annotated[Decimal, Field(ge=0, max_digits=18, decimal_places=2), _from_text(_amount)]
Day = Annotated[datetime.date, _from_text(_day)]
Flag = Annotated[bool, _from_text(_flag)]
FilePath = Annotated[str, _from_text(lambda text, habits: habits.resolve(text))]
AnyCase = _from_text(lambda text, habits: text.casefold())
Joined = _from_text(lambda text, habits: [part for part in text.split(";") if part.strip()])
