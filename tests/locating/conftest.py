import numpy as np
import pytest

from inkaudit.models.synthetic.checks import draw_check
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.writers import Writer


@pytest.fixture(scope="session")
def sign():
    return lambda writer: Writer(writer).sign(np.random.default_rng(writer))


@pytest.fixture(scope="session")
def check(sign):
    return draw_check([sign(0)], design=0)


@pytest.fixture(scope="session")
def contract(sign):
    """Two pages: the first only initialled, the second signed and dated by two of three parties."""
    return draw_contract([sign(1), None, sign(2)], design=3, pages=2)
