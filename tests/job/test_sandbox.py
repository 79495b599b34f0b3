import os
import pickle
import signal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.records import Page
from inkaudit.transforms.page_transfer import reduce_page
from inkaudit.transforms.sandbox import MEMORY_BYTES, isolated

pytestmark = pytest.mark.usefixtures("warm_sandboxes")


def call(function, *arguments):
    [result] = isolated(map, function, *([each] for each in arguments), seconds=60)
    return result


def test_a_decoder_killed_from_outside_costs_nothing():
    process = call(eval, "__import__('os').getpid()")
    pieces = isolated(map, bytes, [2**21, 2**21 + 1, 2**21 + 2], seconds=60)  # each overfills the pipe
    first = next(pieces)
    os.kill(process, signal.SIGKILL)
    assert [len(piece) - 2**21 for piece in (first, *pieces)] == [0, 1, 2]


def test_a_caller_who_stops_halfway_leaves_nothing_for_the_next():
    next(isolated(range, 5, seconds=60))
    assert list(isolated(range, 7, 9, seconds=60)) == [7, 8]


def test_storage_faults_stay_apart_from_bad_content(tmp_path):
    with pytest.raises(FileNotFoundError):
        call(os.stat, tmp_path / "absent")
    with pytest.raises(UnreadableError, match="ValueError"):
        call(int, "no number")


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux enforces the cap")
def test_memory_is_capped():
    with pytest.raises(UnreadableError, match="GB of memory"):
        call(bytearray, MEMORY_BYTES)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 255, 255, 0, 1, 254])))
def test_a_page_crosses_unchanged(pixels):
    build, arguments = pickle.loads(pickle.dumps(reduce_page(Page(3, pixels.T))))
    page = build(*arguments)
    assert page.number == 3 and page.pixels.dtype == np.uint8 and np.array_equal(page.pixels, pixels.T)
