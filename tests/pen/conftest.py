from types import SimpleNamespace

import numpy as np
import pytest

from inkaudit.models.bundle import SHIPPED
from inkaudit.models.pen import PenMatcher
from inkaudit.models.synthetic.writers import Writer


@pytest.fixture(scope="session")
def matcher():
    return PenMatcher(SHIPPED)


@pytest.fixture(scope="session")
def signed():
    """One signer's specimen and a second signature, a forgery, and somebody else's signature."""
    rng, writer = np.random.default_rng(0), Writer(3)
    return SimpleNamespace(
        specimen=writer.sign(rng), genuine=writer.sign(rng), forged=writer.forge(rng, 0.3), other=Writer(4).sign(rng)
    )
