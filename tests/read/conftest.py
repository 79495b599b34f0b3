import pytest
from support.gcs import gcs_bucket, gcs_emulator  # noqa: F401

from inkaudit.schemas.sources import Source
from inkaudit.transforms import storage


@pytest.fixture(params=["disk", "gcs"])
def place(request, tmp_path):
    """An empty folder, once on each kind of storage."""
    return str(tmp_path) if request.param == "disk" else request.getfixturevalue("gcs_bucket") + "/night"


@pytest.fixture
def put(tmp_path):
    """Save bytes, and give their source."""

    def save(data, name="input", folder=str(tmp_path)):
        storage.write_bytes(storage.join(folder, name), data)
        return Source(uri=storage.join(folder, name))

    return save


@pytest.fixture(scope="session")
def formats(shared_data):
    return shared_data / "formats"
