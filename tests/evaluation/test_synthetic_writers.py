import string

import numpy as np
import pytest

from inkaudit.models.synthetic.writers import Writer


def distance(first, second):
    """Mean distance, in millimetres, between points equally far along two centred traces."""
    paths = []
    for trace in (first, second):
        points = trace.x + 1j * trace.y
        along = np.cumsum(np.abs(np.diff(points, prepend=points[0])))
        even = np.interp(np.linspace(0, along[-1], 200), along, points)
        paths.append(even - even.mean())
    return np.abs(paths[0] - paths[1]).mean()


def test_the_same_seeds_give_the_same_signature():
    first, second = (Writer(3).sign(np.random.default_rng(1)) for _ in range(2))
    assert np.array_equal(first.x, second.x)


@pytest.mark.parametrize("action", [Writer.sign, Writer.forge, Writer.initials])
def test_traces_are_well_formed(action):
    for seed in range(60):
        trace = action(Writer(seed), np.random.default_rng(seed))
        assert len({len(channel) for channel in (trace.x, trace.y, trace.stroke, trace.time_ms, trace.pressure)}) == 1
        assert (np.diff(trace.time_ms) > 0).all()
        assert 3 < np.ptp(trace.x) < 200
        assert 0 < trace.pressure.min() <= trace.pressure.max() <= 1


def test_a_forgery_lies_between_the_genuine_and_a_stranger():
    rng, distances = np.random.default_rng(0), []
    for seed in range(30):
        writer = Writer(seed)
        questioned = writer.sign(rng), writer.forge(rng), Writer(seed + 100).sign(rng)
        distances.append([distance(writer.sign(rng), each) for each in questioned])
    genuine, forged, stranger = np.median(distances, axis=0)
    assert 0 < 1.5 * genuine < forged < stranger / 1.5


def test_forgers_are_slower_lift_the_pen_more_and_start_blunt():
    rng = np.random.default_rng(0)
    pairs = [(Writer(seed).sign(rng), Writer(seed).forge(rng)) for seed in range(30)]
    assert all(forged.time_ms[-1] > genuine.time_ms[-1] for genuine, forged in pairs)
    assert np.mean([forged.stroke[-1] - genuine.stroke[-1] for genuine, forged in pairs]) > 1
    assert np.mean([forged.pressure[0] / genuine.pressure[0] for genuine, forged in pairs]) > 1.3


def test_every_letter_and_digit_can_be_written_and_nothing_else():
    writer, rng = Writer(0), np.random.default_rng(0)
    for character in string.ascii_letters + string.digits + "/-.,'$&":
        assert len(writer.write(character, rng).x) > 3
    with pytest.raises(ValueError, match="nothing in"):
        writer.write("§ §", rng)
