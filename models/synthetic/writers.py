"""Synthetic people who sign, initial and write, and the skilled forgers who copy them.

>>> signer, rng = Writer(seed=7), np.random.default_rng(0)
>>> specimen, genuine, forged = signer.sign(rng), signer.sign(rng), signer.forge(rng)
"""

from dataclasses import replace

import numpy as np

from ...schemas.records import PenTrace
from .hand import Hand, nudge, scatter
from .letters import Targets
from .motor import Motor, perform

_ONSETS = "b br c ch d f g gr h j k l m n p r s sh st t th v w z".split()  # noqa: SIM905
_VOWELS = "a a e e i o o u ie ea y".split()  # noqa: SIM905
_ENDINGS = "n r s l ll tt rd ng ck son man ley er ez ski ton".split()  # noqa: SIM905

# Targets in fractions of the name's width (real) and in x-heights, and whether the pen is lifted first.
_FLOURISHES = (
    ([1.05 + 0.3j, 1.25 + 0.9j], False),
    ([1.1 + 0.5j, 1.08 - 0.9j, 0.5 - 0.6j, 0.0 - 1.3j], False),
    ([1.08 + 0.2j, 0.6 - 0.7j, 0.05 - 0.9j, 0.05 - 0.9j, 0.6 - 1.1j, 1.1 - 1.2j], False),
    ([1.15 + 1.0j, 0.9 + 4.2j, -0.1 + 3.8j, -0.2 - 1.4j, 0.5 - 1.8j, 1.1 - 0.6j], False),
    ([1.08 + 1.8j, 0.9 + 2.0j, 0.2 + 1.0j, 0.1 + 0.6j, 1.2 + 1.2j], False),
    ([1.03 + 1.5j, 1.04 - 2.6j, 0.85 - 2.6j, 0.95 - 0.5j, 1.2 + 0.6j], False),
    ([0.0 - 1.1j, 0.5 - 0.6j, 1.1 - 0.7j], True),
    ([0.1 - 0.8j, 0.9 - 0.6j, 0.9 - 0.6j, 0.3 - 1.3j, 0.3 - 1.3j, 0.75 - 1.4j], True),
)


def _made_up_word(rng: np.random.Generator) -> str:
    syllables = [rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(rng.integers(1, 3))]
    return ("".join(syllables) + rng.choice(_ENDINGS)).capitalize()


def _signed_form(first: str, last: str, rng: np.random.Generator) -> str:
    middle = rng.choice(list("ABCDEGHJKLMRST"))
    forms = [f"{first} {last}", f"{first} {middle}. {last}", f"{first[0]}. {last}", first[0] + last, last]
    return str(rng.choice([*forms, first[0] + last[:4]], p=[0.33, 0.12, 0.17, 0.15, 0.11, 0.12]))


def _add_flourish(strokes: list[Targets], rng: np.random.Generator) -> list[Targets]:
    shape, lifted = _FLOURISHES[rng.integers(len(_FLOURISHES))]
    width = max(stroke.real.max() for stroke in strokes)
    flourish = nudge(np.real(shape) * width + 1j * np.imag(shape), 0.25, rng)
    if lifted:
        return [*strokes, flourish]
    last = max(range(len(strokes)), key=lambda i: strokes[i][-1].real if len(strokes[i]) > 2 else -np.inf)
    return [np.concatenate([stroke, flourish]) if i == last else stroke for i, stroke in enumerate(strokes)]


def _vary(strokes: list[Targets], amount: float, rng: np.random.Generator) -> list[Targets]:
    """Misjudge proportions, slant, the place of each stroke and each target. Real signers vary by about 2."""
    waves, phases = rng.uniform(0.2, 1.2, 3), rng.uniform(0, 2 * np.pi, 3)
    drift, swell = scatter(3, 0.06 * amount, rng), rng.normal(0, 0.04 * amount, 3)
    stretch, shear, turn = rng.normal(0, [0.04 * amount, 0.035 * amount, 0.02])
    varied = []
    for stroke in strokes:
        ripple = np.sin(stroke.real[:, None] * waves + phases)
        moved = stroke + ripple @ drift + 1j * stroke.imag * (ripple @ swell) + scatter(1, 0.05 * amount, rng)
        moved = nudge(moved, 0.04 * amount, rng)
        varied.append((moved + stretch * moved.real + shear * moved.imag) * np.exp(1j * turn))
    return varied


def _hesitate(strokes: list[Targets], rng: np.random.Generator) -> list[Targets]:
    """Lift the pen here and there to look at the model, and put it down not quite in the same place."""
    pieces = []
    for stroke in strokes:
        cuts = [i for i in range(3, len(stroke) - 3) if rng.random() < 0.04]
        for start, end in zip([0, *cuts], [*cuts, len(stroke)], strict=True):
            pieces.append(stroke[start : end + 1] + scatter(1, 0.06, rng))
    return pieces


class Writer:
    """One person, the same for the same seed. Each call gives a new sample, in millimetres, timed, with pressure."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        first, last = _made_up_word(rng), _made_up_word(rng)
        self._hand = Hand.random(rng)
        self._initials = first[0] + last[0]
        self._unsteadiness = rng.uniform(1.7, 2.2)
        haste = rng.random()
        self._motor = Motor(
            beat_ms=rng.uniform(55, 80) - 20 * haste,
            overlap=0.42 + 0.26 * haste,
            bend=rng.normal(0.05, 0.12),
            pressure=rng.uniform(0.45, 0.75),
            taper_ms=rng.uniform(40, 90),
            tremor=rng.uniform(0.001, 0.005),
        )
        self.name = _signed_form(first, last, rng)
        self._signature = self._design(self.name, haste, rng)

    def sign(self, rng: np.random.Generator) -> PenTrace:
        """A genuine signature, with this person's natural variation."""
        return self._perform(self._signature, self._motor, rng)

    def forge(self, rng: np.random.Generator, skill: float | None = None) -> PenTrace:
        """Someone else's practised copy: slower, shakier, blunt-ended, with extra lifts.

        A `skill` from 0 to 1 keeps the letter forms, almost as a tracing does. Below 0 it is a rough copy from memory.
        """
        clumsiness = 1 - (rng.random() if skill is None else skill)
        motor = Motor(
            beat_ms=self._motor.beat_ms * rng.uniform(1.2, 1.8) * (1 + clumsiness),
            overlap=self._motor.overlap * rng.uniform(0.8, 1.05),
            bend=self._motor.bend + rng.normal(0, 0.12),
            pressure=rng.uniform(0.5, 0.85),
            taper_ms=rng.uniform(5, 30),
            tremor=0.006 + 0.016 * clumsiness,
        )
        return perform(_hesitate(_vary(self._signature, 3.5 + 1.4 * clumsiness, rng), rng), motor, rng)

    def initials(self, rng: np.random.Generator) -> PenTrace:
        return self.write(self._initials, rng)

    def write(self, text: str, rng: np.random.Generator) -> PenTrace:
        """Words, dates and amounts in the everyday hand. Characters without a letter form are left out."""
        strokes = self._hand.lay_out(text)
        if not strokes:
            raise ValueError(f"nothing in {text!r} can be written: use Latin letters, digits or / - . , ' $ &")
        return self._perform(strokes, replace(self._motor, overlap=0.42), rng)

    def _perform(self, strokes: list[Targets], motor: Motor, rng: np.random.Generator) -> PenTrace:
        today = replace(motor, beat_ms=motor.beat_ms * rng.lognormal(0, 0.06))
        return perform(_vary(strokes, self._unsteadiness, rng), today, rng)

    def _design(self, name: str, haste: float, rng: np.random.Generator) -> list[Targets]:
        """A signature is the everyday hand exaggerated: larger capitals, worn-down letters, a flourish, a rise."""
        hand = replace(
            self._hand,
            capitals=rng.uniform(1.15, 1.7) + 0.6 * haste,
            reach=self._hand.reach * rng.uniform(1, 1.4),
            quirk=self._hand.quirk + 0.16 * haste**2,
            lifts=self._hand.lifts * (1 - haste),
            crowding=rng.uniform(0.2, 0.7) * haste,
            decay=0.3 * haste**2,
        )
        strokes = hand.lay_out(name)
        if rng.random() < 0.35 + 0.5 * haste:
            strokes = _add_flourish(strokes, rng)
        rise = np.exp(1j * rng.normal(0.05, 0.06))
        return [stroke * rise for stroke in strokes]
