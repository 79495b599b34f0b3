"""A person's habits of letter form and layout, which turn text into targets for the pen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .letters import Targets, late_mark, skeleton

_UNJOINED_CAPITALS = "DFINPTVW"


def scatter(count: int, size: float, rng: np.random.Generator) -> Targets:
    return size * (rng.normal(size=count) + 1j * rng.normal(size=count))


def nudge(targets: Targets, size: float, rng: np.random.Generator) -> Targets:
    """Move each target at random; the two targets of a corner move together."""
    distinct = np.cumsum(np.diff(targets, prepend=targets[0]) != 0)
    return targets + scatter(len(targets), size, rng)[distinct]


def _advance(letter: Targets, character: str, crowding: float) -> float:
    """How far a letter moves the pen on. What follows a capital may tuck under its arm, or run into it."""
    if not character.isupper():
        return letter.real.max()
    return (1 - crowding) * max(letter.real[letter.imag <= np.median(letter.imag)].max(), 0.7 * letter.real.max())


@dataclass(frozen=True, slots=True)
class Hand:
    """Lengths are in x-heights. `decay` is how fast a word flattens into a thread, for each letter."""

    seed: int
    slant: float
    width: float
    spacing: float
    reach: float
    capitals: float
    quirk: float
    lifts: float
    decay: float = 0.0
    crowding: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        return cls(
            seed=int(rng.integers(2**32)),
            slant=rng.normal(0.3, 0.25),
            width=rng.uniform(0.8, 1.45),
            spacing=rng.uniform(0.15, 0.5),
            reach=rng.uniform(0.9, 1.5),
            capitals=rng.uniform(1.0, 1.25),
            quirk=rng.uniform(0.04, 0.09),
            lifts=rng.uniform(0, 0.3),
        )

    def lay_out(self, text: str) -> list[Targets]:
        """The strokes of a line of text, in the order they are written."""
        strokes: list[Targets] = []
        left = 0.0
        for word in text.split():
            strokes += self._word(word, left)
            left = max((stroke.real.max() for stroke in strokes), default=0.0) + 0.4 + 1.5 * self.spacing
        return [stroke + self.slant * stroke.imag for stroke in strokes]

    def _word(self, word: str, left: float) -> list[Targets]:
        strokes: list[Targets] = []
        marks: list[Targets] = []
        joined = False
        for place, character in enumerate(filter(skeleton, word)):
            habit = np.random.default_rng([self.seed, ord(character)])
            first, *rest = letter = [self._form(s, character, place, habit) + left for s in skeleton(character)]
            if joined and character.islower():
                first = np.concatenate([strokes.pop(), first])
            elif character.islower() and character not in "acdgoq":
                first = np.concatenate([[left - 0.25 + 0.2j], first])
            strokes += [first, *rest]
            if (mark := late_mark(character)) is not None:
                marks.append(self._form(mark, character, place, habit) + left)
            joined = character.isalpha() and character not in _UNJOINED_CAPITALS and habit.random() > self.lifts
            left += _advance(np.concatenate(letter) - left, character, self.crowding) + self.spacing * (1 - joined / 2)
        return strokes + marks

    def _form(self, stroke: Targets, character: str, place: int, habit: np.random.Generator) -> Targets:
        """This hand's version of one stroke of a letter."""
        if character.isupper():
            stroke = nudge(stroke, 1.8 * self.quirk, habit) * self.capitals
            return stroke.real * self.width**0.5 + 1j * (stroke.imag - 0.5 * (self.capitals - 1))
        stroke = nudge(stroke, self.quirk, habit)
        if not character.islower():
            return stroke
        body = np.clip(stroke.imag, 0, 1)
        left_of_form = np.exp(-self.decay * place)
        height = body * left_of_form + (stroke.imag - body) * self.reach * left_of_form**0.4
        forward = np.linspace(0, stroke.real.max(), len(stroke))
        return (left_of_form * stroke.real + (1 - left_of_form) * forward) * self.width + 1j * height
